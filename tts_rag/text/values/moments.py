"""Finding dates, weekdays and times of day in a folded sentence."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import regex

from tts_rag.text.sentences import Span
from tts_rag.text.values.dates import PartialDate, read_date
from tts_rag.text.values.numbers import ERA_YEAR, locale_of, western_years
from tts_rag.text.words import SPACELESS, fold

NUMERIC_DATE = regex.compile(
    r"(?<![\d.])(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d([/.])\d\d\3\d\d)(?!\d)"
)
_HAN_DATE = regex.compile(
    rf"(?<!\d)(?:(?P<year>{ERA_YEAR.pattern}|\d{{4}}) ?[年년] ?)?"
    r"(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일])?"
    rf"|(?P<year>{ERA_YEAR.pattern}) ?年"
)
_HAN_HALF = r"(?:(?P<half>午前|午後|上午|下午) ?)?"
_HALF = r" ?(?P<half>[ap])\.?m\b\.?"
_CLOCK = r"(?<![\d.,:])(?P<hour>[01]?\d|2[0-4])"
_MINUTE = r"(?P<minute>[0-5]\d)"
_TIMES = (
    rf"{_CLOCK}(?:[:.]{_MINUTE})?(?: ?uhr\b| o'clock)",
    rf"{_HAN_HALF}{_CLOCK}[時点시](?![間间간])(?:{_MINUTE}[分분]|(?P<past>半))?",
    rf"{_HAN_HALF}{_CLOCK}[:h]{_MINUTE}(?![\d:])",
)


def dates(text: str, folded: str, language: str) -> Iterator[tuple[Span, PartialDate]]:
    for match in NUMERIC_DATE.finditer(folded):
        if date := _numeric_date(match[0], language):
            yield match.span(), date
    for match in _HAN_DATE.finditer(folded):
        year = match["year"] and western_years(match["year"] + "年")[:-1]
        parts = (year, match["month"], match["day"])
        yield match.span(), PartialDate(*(int(part) if part else None for part in parts))
    pattern, months = _named_dates(language)
    for match in pattern.finditer(folded):
        day, year = (int(match[part]) if match[part] else None for part in ("day", "year"))
        name = text[slice(*match.span("month"))]
        # Alone, "may" and "Jan" are more often something else than a month.
        if day or year or (len(name) > 3 and (name.istitle() or language != "en")):
            yield match.span(), PartialDate(year, months[match["month"]], day)


def weekdays(folded: str, language: str) -> Iterator[tuple[Span, int]]:
    pattern, days = _weekdays(language)
    for match in pattern.finditer(folded):
        yield match.span(), days[match["day"]]


def times(folded: str, language: str) -> Iterator[tuple[Span, str]]:
    """Each time of day as "17:30"."""
    for pattern in _times(language):
        for match in pattern.finditer(folded):
            parts = match.groupdict()
            hour = int(parts["hour"])
            if parts.get("half"):
                hour = hour % 12 + 12 * (parts["half"] in ("p", "午後", "下午"))
            yield match.span(), f"{hour}:{parts['minute'] or ('30' if parts.get('past') else '00')}"


@functools.lru_cache(maxsize=4096)
def _numeric_date(written: str, language: str) -> PartialDate | None:
    first, second, third = map(int, regex.split(r"\D", written))
    if first > 31:
        return PartialDate(first, second, third) if second <= 12 and third <= 31 else None
    # With dots the day comes first, whatever the language.
    return read_date(written, "de" if "." in written else language)


@functools.cache
def _named_dates(language: str) -> tuple[regex.Pattern[str], dict[str, int]]:
    locale = locale_of(language)
    months = {
        fold(name).rstrip("."): number
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in locale.months[context][width].items()
        if not regex.search(r"\d", name)
    }
    day = r"(?<![\d.,])(?P<day>[0-2]?\d|3[01])(?:st|nd|rd|th|er)?"
    month = r"\b(?P<month>\L<months>)\b"
    year = r"(?:\.?,? (?:del? )?(?P<year>[12]\d{3})(?!\d))?"
    pattern = rf"{day}\.? (?:of |de )?{month}{year}|{month}(?:\.? {day}\b(?![:.,]\d))?{year}"
    return regex.compile(pattern, months=list(months) or ["\1"]), months


@functools.cache
def _weekdays(language: str) -> tuple[regex.Pattern[str], dict[str, int]]:
    days = {fold(name): n for n, name in locale_of(language).days["format"]["wide"].items()}
    edge = "" if SPACELESS.search("".join(days)) else r"\b"
    return regex.compile(rf"{edge}(?P<day>\L<days>)s?{edge}", days=list(days)), days


@functools.cache
def _times(language: str) -> list[regex.Pattern[str]]:
    with_half = [] if language == "de" else [rf"{_CLOCK}(?:[:.]{_MINUTE})?{_HALF}"]
    return [regex.compile(pattern) for pattern in (*with_half, *_TIMES)]
