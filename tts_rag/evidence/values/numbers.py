"""Numbers in digits or words, in any language that CLDR describes."""

from __future__ import annotations

import contextlib
import functools
import unicodedata
from dataclasses import dataclass

import regex
from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol

from tts_rag.text.words import fold, word_spans

_DIGITS = regex.compile(
    r"(?:(?<![\w.)]|\d )[-−–])?"  # a sign, but not the dash of a range
    r"(?:(?:\d{1,3}(?:[ '٬]\d{3})+(?!\d)|\d+)(?:[.,٫]\d+)*|(?<![\w.])\.\d+)"
)
_FRACTION = regex.compile(r"(\d*) ?([¼-¾⅐-⅞])")
_HAN_DIGITS = regex.compile(r"[〇零一二三四五六七八九]{3,}")
_SPELLED = [*range(100), *(digit * 10**power for digit in range(1, 10) for power in (2, 3, 4))]
_LONGEST_SPELLING = 3  # words


@dataclass(frozen=True, slots=True)
class Number:
    value: float
    step: float  # what one unit of its last digit is worth: 100,000 in "1.5 million"
    before: str  # the text up to it and after it, where a unit may stand
    after: str


@functools.cache
def locale_of(language: str) -> Locale:
    try:
        return Locale.parse(language)
    except (UnknownLocaleError, ValueError):
        return Locale("en")


def read_numbers(text: str, language: str) -> list[Number]:
    text = _FRACTION.sub(lambda m: f" {float(m[1] or 0) + unicodedata.numeric(m[2]):.2f}", text)
    text = _HAN_DIGITS.sub(lambda m: "".join(f"{unicodedata.numeric(c):.0f}" for c in m[0]), text)
    text = fold(text)
    if not _DIGITS.search(text):
        text = _spell_in_digits(text, language)
    numbers = []
    for match in _DIGITS.finditer(text):
        is_money = bool(regex.match(r"\p{Sc}", text[match.start() - 1 : match.start()]))
        scale, after = _take_scale(text[match.end() :], language, is_money)
        for value, step in _parse(match[0], language):
            numbers.append(Number(value * scale, step * scale, text[: match.start()], after))
    return numbers


def _parse(digits: str, language: str) -> list[tuple[float, float]]:
    """Read "1.000,50" and "1,000.50" alike. Only "1.000" needs the language to decide."""
    digits = regex.sub(r"[ '٬]", "", digits).replace("٫", ".")
    digits = regex.sub(r"(?<!\d)\.", "0.", regex.sub("[−–]", "-", digits))
    digits = "".join(str(unicodedata.digit(c)) if c.isdigit() else c for c in digits)
    groups, marks = regex.split(r"[.,]", digits), regex.findall(r"[.,]", digits)
    if len(marks) > 1 and len(set(marks)) == 1 and len(groups[-1]) != 3:
        return [(float(group), 1.0) for group in groups]  # a version or a date
    decimal = get_decimal_symbol(locale_of(language))
    has_fraction = marks and (
        len(groups[-1]) != 3
        or len(set(marks)) > 1
        or (len(marks) == 1 and (marks[0] == decimal or int(groups[0][-4:]) == 0))
    )
    step = 10.0 ** -len(groups[-1]) if has_fraction else 1.0
    return [(float("".join(groups)) * step, step)]


def _take_scale(after: str, language: str, is_money: bool) -> tuple[float, str]:
    rest = after.lstrip()
    for word, scale in _scale_words(language):
        # "5 m" is a length, but "$5m" and "5k" are amounts.
        unclear = len(word) == 1 and word.isascii() and not (is_money or after[:1] == word == "k")
        if not unclear and begins_with(rest, word):
            return scale, rest[len(word) :].lstrip(". ")
    return 1.0, rest


def begins_with(text: str, word: str) -> bool:
    """Whether the text begins with the whole word, where its script marks word ends."""
    ends_inside = regex.match(r"[\p{Latin}\p{Cyrillic}\p{Greek}]{2}", text[len(word) - 1 :])
    return text.startswith(word) and not ends_inside


@functools.cache
def _scale_words(language: str) -> list[tuple[str, float]]:
    """Words such as "million", "mio" and "万", longest first."""
    scales = {}
    locales = map(locale_of, ("en_GB", language) if language == "en" else (language,))
    for by_plural in (f for locale in locales for f in locale.compact_decimal_formats.values()):
        for by_size in by_plural.values():
            for size, form in by_size.items():
                word = fold(form.pattern).replace("'", "").strip("0. ")
                if word:
                    scales[word] = int(size) / 10 ** max(form.pattern.count("0") - 1, 0)
    return sorted(scales.items(), key=lambda item: -len(item[0]))


def _spell_in_digits(text: str, language: str) -> str:
    from text_to_num import alpha2digit

    with contextlib.suppress(ValueError):  # it composes any number, but knows few languages
        if (composed := alpha2digit(text, language, threshold=0)) != text:
            return composed
    spellings, spans = _spellings(language), word_spans(text)
    for first, (start, _) in enumerate(spans):
        for _, end in reversed(spans[first : first + _LONGEST_SPELLING]):
            if text[start:end] in spellings:
                return f"{text[:start]}{spellings[text[start:end]]}{text[end:]}"
    return text


@functools.cache
def _spellings(language: str) -> dict[str, int]:
    from unicode_rbnf import RbnfEngine

    if language not in RbnfEngine.get_supported_languages():
        return {}
    engine = RbnfEngine.for_language(language)
    return {
        fold(regex.sub(r"\p{Cf}", "", spelling)): number
        for number in _SPELLED
        for spelling in engine.format_number(number).text_by_ruleset.values()
    }
