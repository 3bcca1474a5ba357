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

# The year before each era's first.
JAPANESE_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867}
DIGITS = regex.compile(
    r"(?:(?<![\w.)]|\d )[-−–])?"  # a sign, but not the dash of a range
    r"(?:(?:\d{1,3}(?:[ '٬]\d{3})+(?!\d)|\d+)(?:[.,٫]\d+)*|(?<![\w.])\.\d+)"
)
FRACTION = regex.compile(r"(?:(\d+) ?)?([¼-¾⅐-⅞])")
_HAN_DIGITS = regex.compile(r"[〇零一二三四五六七八九]{3,}")
_HAN_SCALES = {"百": 1e2, "千": 1e3, "万": 1e4, "萬": 1e4, "億": 1e8, "亿": 1e8, "兆": 1e12}
# "1万5000" and "3千", but not "150万", which is rounded, nor "3千米", which is in kilometres.
HAN_SUM = regex.compile(
    r"(?<![\d.,])(?:(?:\d[\d,]*[百千万萬億亿兆]+)+\d[\d,]*(?<!,)[百千万萬億亿]*"
    r"|\d[\d,]*[百千](?![米克瓦卡帕分])[万萬億亿]?)"
)
ERA_YEAR = regex.compile(rf"({'|'.join(JAPANESE_ERAS)}) ?(\d{{1,2}}|元)(?= ?年)")
_SPELLED = [*range(100), *(digit * 10**power for digit in range(1, 10) for power in (2, 3, 4))]
_LONGEST_SPELLING = 3  # words
_INSIDE_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]{2}")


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


def fold_in_place(text: str) -> str:
    """Fold, but keep the length, so that places in the folded text are places in the text."""
    return text.lower() if text.isascii() else "".join(map(_fold_character, text))


@functools.cache
def _fold_character(character: str) -> str:
    if character.isdecimal():
        return str(unicodedata.digit(character))
    folded = fold(character)
    return folded if len(folded) == 1 and not character.isdigit() else character.lower()[0]


def read_numbers(text: str, language: str) -> list[Number]:
    text = FRACTION.sub(lambda m: f" {float(m[1] or 0) + unicodedata.numeric(m[2]):.2f}", text)
    text = _HAN_DIGITS.sub(lambda m: "".join(f"{unicodedata.numeric(c):.0f}" for c in m[0]), text)
    text = HAN_SUM.sub(lambda m: _add_up(m[0]), western_years(fold(text)))
    if not DIGITS.search(text):
        text = _spell_in_digits(text, language)
    numbers = []
    for match in DIGITS.finditer(text):
        scale, taken = scale_after(text[match.end() :], language, text[: match.start()])
        after = text[match.end() + taken :].lstrip(". " if taken else None)
        for value, step in _parse(match[0], language):
            numbers.append(Number(value * scale, step * scale, text[: match.start()], after))
    return numbers


def western_years(text: str) -> str:
    """Write Japanese era years as common ones: 令和6年 is 2024年."""
    return ERA_YEAR.sub(lambda m: str(JAPANESE_ERAS[m[1]] + int(m[2].replace("元", "1"))), text)


def _add_up(written: str) -> str:
    """Hundreds and thousands add up within a group; a larger scale multiplies the whole group."""
    total = group = last = 0.0
    for piece in regex.findall(r"\d+|\D", written.replace(",", "")):
        scale = _HAN_SCALES.get(piece)
        if scale is None:
            last = float(piece)
        elif scale < 1e4:
            group, last = group + last * scale, 0.0
        else:
            total, group, last = total + (group + last) * scale, 0.0, 0.0
    return f"{total + group + last:.0f}"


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


def scale_after(after: str, language: str, before: str) -> tuple[float, int]:
    """The worth of a word such as "million" that follows a number, and the characters it takes."""
    rest = after.lstrip()
    is_money = bool(regex.match(r"\p{Sc}", before[-1:]))
    for word, scale in _scale_words(language):
        # "5 m" is a length, but "$5m" and "5k" are amounts.
        unclear = len(word) == 1 and word.isascii() and not (is_money or after[:1] == word == "k")
        if not unclear and begins_with(rest, word):
            return scale, len(after) - len(rest) + len(word)
    return 1.0, 0


def begins_with(text: str, word: str) -> bool:
    """Whether the text begins with the whole word, where its script marks word ends."""
    return text.startswith(word) and not _INSIDE_WORD.match(text, len(word) - 1)


@functools.cache
def _scale_words(language: str) -> list[tuple[str, float]]:
    """Words such as "million", "mio" and "万", longest first."""
    scales = {"mln": 1e6, "bln": 1e9}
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
    spelled, spans = spellings(language), word_spans(text)
    for first, (start, _) in enumerate(spans):
        for _, end in reversed(spans[first : first + _LONGEST_SPELLING]):
            if text[start:end] in spelled:
                return f"{text[:start]}{spelled[text[start:end]]}{text[end:]}"
    return text


@functools.cache
def spellings(language: str) -> dict[str, int]:
    """Folded number words and their values."""
    from unicode_rbnf import RbnfEngine

    if language not in RbnfEngine.get_supported_languages():
        return {}
    engine = RbnfEngine.for_language(language)
    return {
        fold(regex.sub(r"\p{Cf}", "", spelling)): number
        for number in _SPELLED
        for spelling in engine.format_number(number).text_by_ruleset.values()
    }
