"""Seasons and quarters, which are scopes, and the years that a text names."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator

import regex

from tts_rag.filing.countries import Found
from tts_rag.filing.scope import PERIOD, Tag
from tts_rag.text.values.numbers import ERA_YEAR, western_years

_ORDINALS = ("first|erste.?", "second|zweite.?", "third|dritte.?", "fourth|vierte.?")
_WORDINGS = {
    "summer": r"\b(?:summer|sommer|verano|d'été)|夏",
    "winter": r"\b(?:winter|invierno|hiver)|冬",
} | {
    # "Q1." and "Q1:" number the questions of an FAQ.
    f"q{n}": rf"(?<![\p{{Latin}}\d])Q{n}(?![\d.:：．)])|\b(?:{n}\.|{nth}) quart(?:er|al)\b"
    rf"|第{n}(?:四半期|季度)"
    for n, nth in enumerate(_ORDINALS, start=1)
}
_PERIOD = regex.compile("|".join(f"(?P<{k}>{way})" for k, way in _WORDINGS.items()), regex.I)
_YEAR = regex.compile(r"(?<![\d$€£¥-]|\d[.,])(?:19|20)\d\d(?![\d円]|[.,]\d)")
_YEAR_PHRASE = regex.compile(
    rf"(?: (?:back )?(?:in|for|during|im Jahre?|für|en))? ?(?:{_YEAR.pattern}|{ERA_YEAR.pattern})"
    r"(?:年?度?(?:当時|時点)?[のにはで、]*)"
)


def find_periods(text: str) -> Iterator[Found]:
    for match in _PERIOD.finditer(text):
        yield Tag(PERIOD, str(match.lastgroup), match[0]), match.span()


def years_in(text: str) -> set[int]:
    return set(map(int, _YEAR.findall(western_years(unicodedata.normalize("NFKC", text)))))


def without_years(text: str) -> str:
    return _YEAR_PHRASE.sub("", text)
