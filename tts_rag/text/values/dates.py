"""Dates of which only some parts may be given, such as "May 1932" or "29 July"."""

from __future__ import annotations

import datetime
import functools
import unicodedata
from dataclasses import dataclass
from typing import Any

import regex
from babel.dates import format_skeleton

from tts_rag.text.values.numbers import locale_of, western_years
from tts_rag.text.words import word_spans

# A part that the text lacks is taken from the base, so it differs between these two.
_BASES = (datetime.datetime(1004, 1, 1), datetime.datetime(1008, 3, 2))
_NUMERIC_DATE = regex.compile(
    r"\d+([-/.])\d+\1\d+|\d+\s*\p{Han}\s*\d+\s*\p{Han}|\d+[년월]\s*\d+[월일]"
)


@dataclass(frozen=True, slots=True)
class PartialDate:
    year: int | None
    month: int | None
    day: int | None

    def agrees_with(self, other: PartialDate) -> bool:
        pairs = ((self.year, other.year), (self.month, other.month), (self.day, other.day))
        shared = [own == theirs for own, theirs in pairs if own and theirs]
        return bool(shared) and all(shared)


def read_date(text: str, language: str) -> PartialDate | None:
    """Read a text that is a date with a month, give or take a word at either end."""
    text = western_years(unicodedata.normalize("NFKC", text))
    spans = word_spans(text)
    if not regex.search(r"\d", text) or len(spans) > 9:
        return None
    for first, last in ((0, 1), (1, 1), (0, 2), (1, 2)):
        part = text[spans[first][0] : spans[-last][1]] if first + last <= len(spans) else ""
        could_name_month = _NUMERIC_DATE.search(part) or regex.search(r"[\p{L}\p{M}]{2}", part)
        if could_name_month and regex.findall(r"\d+", part) == regex.findall(r"\d+", text):
            date = _parse(part, language)
            if date and date.month:
                return date
    return None


def _parse(text: str, language: str) -> PartialDate | None:
    found = []
    for base in _BASES:
        parser = _parser(language, base)
        year = format_skeleton("y", base, locale=locale_of(language))  # "5月12日" needs one
        date = parser.get_date_data(text).date_obj
        if date is None and not year.isdigit():
            date = parser.get_date_data(year + text).date_obj
        if date is None:
            return None
        found.append((date.year, date.month, date.day))
    return PartialDate(*(one if one == other else None for one, other in zip(*found, strict=True)))


@functools.cache
def _parser(language: str, base: datetime.datetime) -> Any:
    from dateparser.data.languages_info import language_order
    from dateparser.date import DateDataParser

    return DateDataParser(
        languages=[code for code in dict.fromkeys((language, "en")) if code in language_order],
        use_given_order=True,
        settings={"RELATIVE_BASE": base, "PARSERS": ["absolute-time"]},
    )
