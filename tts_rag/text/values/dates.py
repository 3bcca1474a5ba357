"""Dates as people write them, in many languages and calendars, whole or in part."""

from __future__ import annotations

import datetime
import functools
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import regex
from babel import Locale, UnknownLocaleError

from tts_rag.text.languages import base_language
from tts_rag.text.values.months import LONG_STEM, month_names, month_names_anywhere, month_stems
from tts_rag.text.values.numbers import JAPANESE_ERAS, fold_in_place

_ERAS = {**JAPANESE_ERAS, "民國": 1911, "民国": 1911}
_ERAS |= {"r": _ERAS["令和"], "h": _ERAS["平成"]}
_BUDDHIST_ERA, _FIRST_BUDDHIST_YEAR = 543, 2400
_PIVOT = 70  # a two-digit year below this is in the 2000s
_LEAP_YEAR = 2000  # stands in for a missing year, so that 29 February is a date
_COMMON_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
_ABBREVIATION = 3  # letters

_YEAR = r"(?P<year>[12]\d{3})"
_DAY = r"(?P<day>3[01]|[0-2]?\d)(?:st|nd|rd|th|er|°|o)?"
_MONTH = r"(?P<month>\d\d?)"
_NAME = (
    r"(?<![\p{L}\p{M}])ב?"  # Hebrew joins "in" to the name
    r"(?:(?P<name>\L<names>)|(?P<name>\L<stems>)(?P<ending>\p{L}{1,3}))"
    r"(?![\p{L}\p{M}])"
)
_OF = r"(?:[ -](?:of|del?|พ\.ศ\.)| d')?"
_ERA = rf"(?P<era>{'|'.join(e if len(e) > 1 else f'(?<![a-z]){e}' for e in _ERAS)})"
_ERA_OR_YEAR = rf"(?:{_ERA} ?(?P<year>\d{{1,3}}|元)|{_YEAR})"
_HAN = "[〇一二三四五六七八九十]"
_HAN_YEAR = rf"(?:{_ERA_OR_YEAR}|(?P<year>[一二][〇零一二三四五六七八九]{{3}})) ?[年년]度?"
_HAN_MONTH = (
    rf"(?P<month>\d\d?|(?<!{_HAN}){_HAN}{{1,2}}) ?[月월]"
    rf"(?: ?(?P<day>\d\d?|{_HAN}{{1,3}}) ?[日일号])?"
)


class Context(Enum):
    """Where a text stands decides what in it may be a date."""

    PROSE = auto()  # "29 July" is one, but "20240301" and "2011-12" are numbers
    LABEL = auto()  # a field, a dateline or a file's name: terse forms count, and need a year
    FOREIGN_LABEL = auto()  # the same in an unknown language, which is slow to set up


_ANYWHERE, _LABELS, _PROSE = set(Context), set(Context) - {Context.PROSE}, {Context.PROSE}
_FORMS = (  # the more exact first
    (_ANYWHERE, rf"{_HAN_YEAR}(?: ?\([^()]{{2,8}}\))?(?: ?{_HAN_MONTH})?"),
    (_ANYWHERE, rf"{_ERA_OR_YEAR}(?P<mark>[-/._]) ?{_MONTH}(?P=mark) ?{_DAY}"),
    (_ANYWHERE, rf"(?:{_DAY} )?(?:thang|thg) {_MONTH},? (?:nam )?{_YEAR}"),
    (_ANYWHERE, rf"(?P<one>\d\d?)(?P<mark>[-/._]) ?(?P<other>\d\d?)(?P=mark) ?{_YEAR}"),
    (
        _ANYWHERE,
        r"(?<!\d\.)(?P<one>\d\d)(?P<mark>[./])(?P<other>\d\d)(?P=mark)(?P<year>\d\d)(?!\.\d)",
    ),
    (_LABELS, r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"),
    (_ANYWHERE, rf"{_DAY}\.?{_OF}[ _/-]?{_NAME}\.?,?{_OF}[ _/-]?{_YEAR}"),
    (_ANYWHERE, rf"{_NAME}\.?(?: the)?[ _/-]{_DAY}(?: ?, ?|\. |[ _/-]){_YEAR}"),
    (_LABELS, rf"{_NAME} {_DAY},? \d\d?:\d\d(?::\d\d)?(?: [a-z]{{2,4}}| [+-]\d{{4}})? {_YEAR}"),
    (_LABELS, rf"{_YEAR}(?:, |[_/-]){_NAME}[ _/-]{_DAY}"),
    (_ANYWHERE, rf"{_YEAR}\.?(?: m\.| gada)? (?:{_NAME}\.? {_DAY}|{_DAY}\. {_NAME})"),
    (_ANYWHERE, rf"{_NAME}\.?,?{_OF}[ _-]?{_YEAR}"),
    (_LABELS, rf"{_YEAR}[-/._](?P<month>\d\d)(?![-/._]\d)"),
    (_LABELS, rf"(?<![\p{{L}}\d][./]?)(?:(?P<month>\d\d)[./]|(?P<month>\d)/){_YEAR}"),
    (_LABELS, _YEAR),
    (_PROSE, _HAN_MONTH),
    (_PROSE, rf"{_DAY}\.?{_OF} ?{_NAME}|{_NAME}\.? {_DAY}\b(?![:.,]\d)"),
    (_PROSE, _NAME),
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


@dataclass(frozen=True, slots=True)
class WrittenDate:
    start: int
    end: int
    readings: tuple[PartialDate, ...]  # the likelier first

    @property
    def unclear(self) -> bool:
        """Whether day and month may be swapped, as in English "01/02/2024"."""
        return len(self.readings) > 1

    @property
    def iso(self) -> str:
        """As much as is sure of a date with a year: "2024-03-01", "2024-03" or "2024"."""
        date = self.readings[0]
        parts = (date.year,) if self.unclear else (date.year, date.month, date.day)
        return "-".join(f"{part:02}" for part in parts if part)


def find_dates(text: str, language: str, context: Context = Context.PROSE) -> list[WrittenDate]:
    """Return the text's dates in order. The language may name a country, as "en-GB" does."""
    rest = fold_in_place(text)
    forms, months = _forms(base_language(language), context)
    found = []
    for form in forms:
        for match in form.finditer(rest):
            if _is_doubtful(match, text, language, context):
                continue
            if readings := tuple(dict.fromkeys(_readings(match.groupdict(), months, language))):
                start, end = match.span()
                found.append(WrittenDate(start, end, readings))
                rest = rest[:start] + "\0" * (end - start) + rest[end:]
    return sorted(found, key=lambda date: date.start)


@functools.lru_cache(256)
def _forms(language: str, context: Context) -> tuple[list[regex.Pattern[str]], dict[str, int]]:
    # In prose, other languages' abbreviations are words: "set", "out", "ago".
    others = ("en",) if context is Context.PROSE else _COMMON_LANGUAGES
    names, stems = month_names((language, *others)), month_stems(language)
    if context is Context.FOREIGN_LABEL:
        names = month_names_anywhere() | names
    edge = r"(?<!\d[.,]?)" if context is Context.PROSE else r"(?<!\d)"
    forms = [
        regex.compile(
            rf"(?:(?!\d)|{edge})(?:{form})(?!(?<=\d)\d)",
            ignore_unused=True,
            names=list(names),
            stems=list(stems) or ["\1"],
        )
        for contexts, form in _FORMS
        if context in contexts
    ]
    return forms, stems | names


def _is_doubtful(match: regex.Match[str], text: str, language: str, context: Context) -> bool:
    parts = match.groupdict()
    if parts.get("era") in ("r", "h"):
        return context is Context.PROSE or text[match.start("era")].islower()
    if parts.get("ending"):
        return not parts.get("year") or (
            len(parts["ending"]) > 1 and len(parts["name"]) < LONG_STEM
        )
    if parts.get("name") and not (parts.get("day") or parts.get("year")):
        # Alone, "may" and "Jan" are more often something else than a month.
        name = text[match.start() : match.end()]
        is_own = parts["name"] in month_names((base_language(language),))
        is_word = base_language(language) == "en" and not name.istitle()
        return len(name) <= _ABBREVIATION or is_word or not is_own
    # "2500年" may be a number of years.
    is_bare = not any(parts.get(part) for part in ("era", "month", "name", "one"))
    return context is Context.PROSE and is_bare and parts["year"].isdigit()


def _readings(
    parts: dict[str, str | None], months: dict[str, int], language: str
) -> Iterator[PartialDate]:
    year, month, day, one, other = (
        _number(written) if (written := parts.get(part)) else None
        for part in ("year", "month", "day", "one", "other")
    )
    if name := parts.get("name"):
        month = months[name]
    short_year = year if len(parts.get("year") or "") == 2 else None
    if year is not None:
        if era := parts.get("era"):
            year += _ERAS[era]
        elif short_year is not None:
            year += 2000 if year < _PIVOT else 1900
        elif year > _FIRST_BUDDHIST_YEAR and base_language(language) == "th":
            year -= _BUDDHIST_ERA
    if one is None:
        yield from _valid(year, month, day)
        return
    day_first, month_first = _valid(year, other, one), _valid(year, one, other)
    order = "dmy" if parts["mark"] == "." else _order(language)
    if order == "ymd" and short_year is not None:
        yield from _valid(2000 + one, other, short_year)
    elif order == "dmy":
        yield from day_first or month_first
    elif order == "mdy":
        yield from month_first or day_first
    else:
        yield from month_first + day_first


def _number(written: str) -> int:
    """Read "12", "十二", "二〇一八" or 元, the first year of an era."""
    tens, ten, units = written.replace("元", "1").partition("十")
    if ten:
        return 10 * _number(tens or "1") + _number(units or "0")
    return int("".join(f"{unicodedata.numeric(digit):.0f}" for digit in tens))


def _valid(year: int | None, month: int | None, day: int | None) -> list[PartialDate]:
    try:
        datetime.date(year or _LEAP_YEAR, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        return []
    return [PartialDate(year, month, day)]


@functools.lru_cache(256)
def _order(language: str) -> str | None:
    """English has no order of its own, unless its country is given."""
    try:
        locale = Locale.parse(language.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return None
    if locale.language == "en" and not locale.territory:
        return None
    pattern = locale.date_formats["short"].pattern.lower()
    return "".join(dict.fromkeys(regex.findall("[dmy]", pattern)))
