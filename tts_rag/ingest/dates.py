"""Dates as people write them, in many languages and calendars."""

from __future__ import annotations

import datetime
import functools
import re
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import regex
from babel import Locale, UnknownLocaleError

from tts_rag.errors import InputError
from tts_rag.records import Source
from tts_rag.text.languages import base_language, detect_language

# The year before each era's first.
JAPANESE_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867}
_ERAS = {**JAPANESE_ERAS, "民國": 1911, "民国": 1911}
_ERAS |= {"R": _ERAS["令和"], "H": _ERAS["平成"]}
_BUDDHIST_ERA = 543
_COMMON_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
_TELLS_ITS_LANGUAGE = 40  # characters
_ODD_SPACE = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_YEAR = r"(?P<year>[12]\d{3})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|°|o)?"
_MONTH = r"(?P<month>\d\d?)"
_NAME = r"(?P<name>\p{L}[\p{L}\p{M}]{2,})\.?"
_OF = r"(?:[ -](?:of|del?|พ\.ศ\.))?"
_ERA = rf"(?!(?<=[A-Za-z])[A-Z])(?P<era>{'|'.join(_ERAS)}) ?(?P<year>\d{{1,3}}|元)"
# Seconds or milliseconds since 1970, as pandas and many APIs write a date.
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?(?:\.\d+)?")
_FORMS = [
    regex.compile(rf"(?<!\d)(?:{form})(?!\d)")
    for form in (  # the more exact first
        rf"(?:{_ERA}|{_YEAR}) ?[年년]度?(?: ?\([^()]{{2,8}}\))?"
        rf"(?: ?{_MONTH} ?[月월](?: ?{_DAY} ?[日일])?)?",
        rf"(?:{_ERA}|{_YEAR})(?P<mark>[-/._]) ?{_MONTH}(?P=mark) ?{_DAY}",
        rf"{_DAY} tháng {_MONTH} năm {_YEAR}",
        rf"(?P<one>\d\d?)(?P<mark>[-/._]) ?(?P<other>\d\d?)(?P=mark) ?{_YEAR}",
        r"(?<!\d\.)(?P<one>\d\d)(?P<mark>[./])(?P<other>\d\d)(?P=mark)(?P<year>\d\d)(?!\.\d)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_DAY}\.?{_OF}[ _-]?{_NAME},?{_OF}[ _-]?{_YEAR}",
        rf"(?<!\p{{L}}){_NAME}[ _-]{_DAY}(?:, ?|[ _-]){_YEAR}",
        rf"{_YEAR}\.? {_NAME} {_DAY}",
        rf"(?<!\p{{L}}){_NAME},?{_OF}[ _-]?{_YEAR}",
        rf"{_YEAR}[-/._](?P<month>\d\d)(?![-/._]\d)",
        rf"(?<![\p{{L}}\d][./]?)(?:(?P<month>\d\d)[./]|(?P<month>\d)/){_YEAR}",
        _YEAR,
    )
]


@dataclass(frozen=True, slots=True)
class WrittenDate:
    start: int
    end: int
    iso: str  # "2024-03-01", "2024-03" or "2024"
    unclear: bool = False  # day and month may be swapped, so `iso` is only the year


def read_date(written: str, language: str | None = None, context: str = "") -> str | None:
    """Read a field that is a date, if it has one reading: 01/02/2024 has two in English."""
    # One in the future is likelier a date with its hour, as 1999123110 is.
    if (stamp := _UNIX_TIME.fullmatch(written)) and int(stamp[1]) <= time.time():
        return datetime.datetime.fromtimestamp(int(stamp[1]), datetime.UTC).date().isoformat()
    written = re.sub(r"^(\d{4})\.0$", r"\1", written)  # a year, in a table with gaps
    try:
        Source("date", "", date=written)
    except InputError:
        pass
    else:
        return written
    written = normalise(written[:200])
    found = find_dates(written, language or language_of(context))
    if len(found) == 1 and not found[0].unclear:
        rest = written[: found[0].start] + written[found[0].end :]
        if len(found[0].iso) == 10 or not regex.search(r"[\p{L}\d]", rest):
            return found[0].iso
    return _in_any_language(written)


def normalise(text: str) -> str:
    """Wide digits and unusual spaces become plain ones."""
    return _ODD_SPACE.sub(" ", unicodedata.normalize("NFKC", text))


def language_of(text: str) -> str:
    return detect_language(text) if len(text.strip()) >= _TELLS_ITS_LANGUAGE else "en"


def find_dates(text: str, language: str) -> list[WrittenDate]:
    """Return the dates and years of a normalised text, in order."""
    found: list[WrittenDate] = []
    for form in _FORMS:
        for match in form.finditer(text):
            if any(match.start() < date.end and date.start < match.end() for date in found):
                continue
            readings = set(_readings(match.groupdict(), language))
            if readings:
                unclear = len(readings) > 1
                found.append(
                    WrittenDate(*match.span(), min(readings)[: 4 if unclear else 10], unclear)
                )
    return sorted(found, key=lambda date: date.start)


def _readings(parts: dict[str, str | None], language: str) -> Iterator[str]:
    written = str(parts["year"])
    year = 1 if written == "元" else int(written)
    if era := parts.get("era"):
        year += _ERAS[era]
    elif len(written) == 2:
        year += 2000 if year < 70 else 1900
    elif year > 2400 and base_language(language) == "th":
        year -= _BUDDHIST_ERA
    month, day = (int(part) if part else None for part in (parts.get("month"), parts.get("day")))
    name = parts.get("name")
    if name and (month := _months(base_language(language)).get(name.casefold())) is None:
        return
    if not parts.get("one"):
        yield from _valid(year, month, day)
        return
    one, other = int(str(parts["one"])), int(str(parts["other"]))
    day_first, month_first = _valid(year, other, one), _valid(year, one, other)
    order = "dmy" if parts["mark"] == "." else _order(language)
    if order == "ymd" and len(written) == 2:
        yield from _valid(2000 + one, other, int(written))
    elif order == "dmy":
        yield from day_first or month_first
    elif order == "mdy":
        yield from month_first or day_first
    else:
        yield from day_first + month_first


def _valid(year: int, month: int | None, day: int | None) -> list[str]:
    try:
        date = datetime.date(year, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        return []
    return [date.isoformat()[: 4 if month is None else 7 if day is None else 10]]


@functools.lru_cache(256)
def _order(language: str) -> str | None:
    """English has no order of its own, unless its country is given."""
    locale = _locale(language)
    if locale is None or (locale.language == "en" and not locale.territory):
        return None
    return "".join(
        dict.fromkeys(regex.findall("[dmy]", locale.date_formats["short"].pattern.lower()))
    )


@functools.lru_cache(256)
def _months(language: str) -> dict[str, int]:
    names = {"sept": 9, "jänner": 1, "maerz": 3, "mrz": 3}
    for locale in filter(None, map(_locale, (*reversed(_COMMON_LANGUAGES), language))):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                for number, name in locale.months[context][width].items():
                    names[normalise(name).casefold().rstrip(".")] = number
    return names


def _locale(language: str) -> Locale | None:
    try:
        return Locale.parse(language.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return None


@functools.lru_cache(4096)
def _in_any_language(written: str) -> str | None:
    """Slow, and so the last resort: a month's name in another language than the text's."""
    if not regex.search(r"(?<!\d)\d{4}(?!\d)", written) or not regex.search(r"\p{L}{3}", written):
        return None

    import dateparser

    strict = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    orders = ("DMY", "MDY")
    readings = [dateparser.parse(written, settings={**strict, "DATE_ORDER": o}) for o in orders]
    days: set[datetime.date] = {reading.date() for reading in readings if reading}
    return days.pop().isoformat() if len(days) == 1 else None
