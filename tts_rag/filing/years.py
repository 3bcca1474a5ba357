"""The years that a text names."""

from __future__ import annotations

import unicodedata

import regex

from tts_rag.text.values.numbers import ERA_YEAR, western_years

_YEAR = regex.compile(r"(?<![\d$€£¥-]|\d[.,])(?:19|20)\d\d(?![\d円]|[.,]\d)")
_YEAR_PHRASE = regex.compile(
    rf"(?: (?:back )?(?:in|for|during|im Jahre?|für|en))? ?(?:{_YEAR.pattern}|{ERA_YEAR.pattern})"
    r"(?:年?度?(?:当時|時点)?[のにはで、]*)"
)


def years_in(text: str) -> set[int]:
    return set(map(int, _YEAR.findall(western_years(unicodedata.normalize("NFKC", text)))))


def without_years(text: str) -> str:
    return _YEAR_PHRASE.sub("", text)
