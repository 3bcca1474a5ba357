"""The figures, dates, times and addresses in a sentence, each with its place."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from tts_rag.text.values import moments
from tts_rag.text.values.dates import PartialDate, find_dates
from tts_rag.text.values.numbers import (
    DIGITS,
    FRACTION,
    HAN_SUM,
    fold_in_place,
    read_numbers,
    scale_after,
    spellings,
)
from tts_rag.text.values.quantities import Quantity, unit_after, unit_before
from tts_rag.text.words import SPACELESS, fold, word_spans

DATE, TIME, WEEKDAY, CODE, COUNT = "date", "time", "weekday", "code", ""

_ADDRESSES = {
    "email": regex.compile(r"(?<![\w.+-])[\w.+-]++@[a-z\d-]+(?:\.[a-z\d-]+)+", regex.A),
    "link": regex.compile(
        r"https?://[!-~]*[\w/]|(?<![\w.-])(?:[a-z][a-z\d-]*+\.){2,}[a-z]{2,}(?:/[\w/-]*)?"
        r"|(?<![\d.])\d{1,3}(?:\.(?!000)\d{1,3}){3}(?![\d,]|\.\d)",
        regex.A,
    ),
    "phone": regex.compile(
        r"(?<![\w.,-])(?:\+\d|\(?0\d)(?:[ ()/-]{0,2}\d){7,13}(?![\d:])", regex.A
    ),
}
# "XJ-9000", "B12" and "v2.1" name something; "30-day" and "5km" measure it.
_CODE = regex.compile(
    r"(?<![a-z\d-])(?:[a-z]++-)*[a-z]++-?\d[a-z\d]*(?:[-./]\d[a-z\d]*)*"
    r"|\b[a-z]\.\d+|(?<![\d.])\d+(?:\.\d{1,2}){2,}(?!\d)|(?:§ ?|第)\d+[条章項]?"
)
_COMPOUND = regex.compile(f"{HAN_SUM.pattern}|{FRACTION.pattern}")
_WORD = regex.compile(r"[\p{L}--\p{Han}]+(?:-\p{L}+)?|[〇一二三四五六七八九十百千]+", regex.V1)
_NEXT_WORD = regex.compile(r"\G \p{L}+")
_MOST_WORDS = 4  # after the first of a number
RANGE = regex.compile(r" ?(?:[-–—~〜]|\p{L}{1,3} ) ?")  # "3–5 days", "3 to 5 days"
_AFTER_DIGIT = regex.compile(r"(?<=\d ?)")  # there "mil" is a scale
_YEARS = range(1000, 2101)
_REACH = 40  # characters on either side of a number that may hold its unit
_MOST_DIGITS = 30


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    kind: str  # as `Quantity.kind`, a constant above, or a kind of address
    value: Quantity | PartialDate | str

    def equals(self, other: Mention) -> bool:
        own, theirs = self.value, other.value
        if isinstance(own, Quantity) and isinstance(theirs, Quantity):
            return own.equals(theirs) or _loosely_equal(own, theirs)
        if isinstance(own, PartialDate) and isinstance(theirs, PartialDate):
            return own.agrees_with(theirs)
        if isinstance(own, str) and isinstance(theirs, str):
            short, long = sorted((own, theirs), key=len)  # "030 1234567" is "+49 30 1234567"
            return long.endswith(short) if self.kind == other.kind == "phone" else own == theirs
        # A lone number can pass for a year, a day of the month or an hour.
        fits = self._may_be(other) and other._may_be(self)
        return fits and not self.numbers.isdisjoint(other.numbers)

    def is_like(self, other: Mention) -> bool:
        """Whether both could fill one blank in a sentence."""
        own, theirs = self.value, other.value
        if isinstance(own, PartialDate) and isinstance(theirs, PartialDate):
            return bool((own.year and theirs.year) or (own.month and theirs.month))
        if isinstance(own, Quantity) and isinstance(theirs, Quantity):
            return self.kind == other.kind or COUNT in (self.kind, other.kind)
        return self.kind == other.kind

    @property
    def numbers(self) -> set[float]:
        """The plain numbers by which it could be given."""
        if isinstance(self.value, Quantity):
            return {self.value.value}
        if isinstance(self.value, PartialDate):
            return {part for part in (self.value.year, self.value.day) if part}
        if self.kind == TIME:
            hour = int(self.value.partition(":")[0])
            return {hour, hour % 12} if self.value.endswith(":00") else {hour}
        figures = regex.findall(r"\d+", self.value) + regex.findall(r"\d+\.\d+", self.value)
        return set(map(float, figures)) if self.kind == CODE else set()

    def _may_be(self, other: Mention) -> bool:
        """A time may be "17 h" and a date "1932 года", but neither is "5 km"."""
        unit = self.value.unit if isinstance(self.value, Quantity) else None
        if other.kind == TIME:
            return self.kind == COUNT or unit == "hour"
        if isinstance(other.value, PartialDate) and other.value.month:
            is_its_year = unit == "year" and other.value.year in self.numbers
            return self.kind in (COUNT, CODE) or is_its_year
        return True


@functools.lru_cache(maxsize=16384)
def find_mentions(text: str, language: str, answer: bool = False) -> tuple[Mention, ...]:
    """Return the values that the text mentions, in order.

    In a short `answer`, words such as "one" and "三千" are numbers even without a unit.
    """
    rest = fold_in_place(text)
    found = []
    quantities = functools.partial(_quantities, answer=answer)
    for finder in (_addresses, _dates, _times, _codes, quantities):
        for mention in list(finder(text, rest, language)):
            if "\0" not in rest[mention.start : mention.end]:
                found.append(mention)
                taken = "\0" * (mention.end - mention.start)
                rest = rest[: mention.start] + taken + rest[mention.end :]
    return tuple(sorted(found, key=lambda mention: mention.start))


def _addresses(_text: str, rest: str, language: str) -> Iterator[Mention]:
    for kind, pattern in _ADDRESSES.items():
        for match in pattern.finditer(rest):
            if kind != "phone":
                yield Mention(*match.span(), kind, regex.sub(r"^https?://|www\.|/$", "", match[0]))
            elif not any(date.start == 0 for date in find_dates(match[0], language)):
                digits = regex.sub(r"\(0\)|\D", "", match[0]).lstrip("0")
                yield Mention(*match.span(), kind, digits)


def _dates(text: str, rest: str, language: str) -> Iterator[Mention]:
    for date in find_dates(text, language):
        yield Mention(date.start, date.end, DATE, date.readings[0])
    for span, weekday in moments.weekdays(rest, language):
        yield Mention(*span, WEEKDAY, str(weekday))


def _times(_text: str, rest: str, language: str) -> Iterator[Mention]:
    for span, time in moments.times(rest, language):
        yield Mention(*span, TIME, time)


def _codes(_text: str, rest: str, language: str) -> Iterator[Mention]:
    for match in _CODE.finditer(rest):
        letters = regex.match(r"[a-z]*", match[0])
        if not (letters and unit_before(letters[0], language)[0]):  # "EUR150"
            # A whole word may be translated: "oxygen-18", "Sauerstoff-18".
            code = regex.sub(r"^[a-z]{6,}-", "", match[0])
            yield Mention(*match.span(), CODE, code.replace("-", ""))


def _quantities(text: str, rest: str, language: str, answer: bool) -> Iterator[Mention]:
    # Beside digits, even an answer's "one" or "ein" is seldom a figure.
    whole_words = word_spans(text) if answer and not DIGITS.search(text) else []
    numerals = list(_numerals(rest, language))
    if whole_words and not numerals:
        numerals = list(_ordinals(rest, language))
    later: Mention | None = None
    later_scale = 1.0
    for start, end, spelled in sorted(numerals, reverse=True):
        numbers = read_numbers(rest[start:end] if spelled is None else f"{spelled:.0f}", language)
        if len(numbers) != 1:
            continue
        scale, taken = scale_after(rest[end : end + _REACH], language, rest[start - 1 : start])
        scaled = end + taken + (taken > 0 and rest[end + taken : end + taken + 2] == ". ")
        unit, before = unit_before(rest[max(start - _REACH, 0) : start], language)
        after = 0
        if not unit:
            unit, after = _unit_after(rest[scaled : scaled + _REACH], language)
        if spelled == 1 and " " in rest[scaled : scaled + after].strip():
            continue  # "ein paar Jahre"
        if (
            spelled is not None
            and not (unit or taken or (start, end) in whole_words)
            and (spelled < 2 or SPACELESS.match(rest, start))
        ):
            continue  # an article, or part of a word
        value = numbers[0].value * scale
        is_year = rest[start:scaled].isdigit() and value in _YEARS
        if is_year and (not unit or (unit == "year" and SPACELESS.match(rest, end))):
            yield Mention(start, end + after, DATE, PartialDate(int(value), None, None))
            continue
        if not unit and later and RANGE.fullmatch(rest, scaled, later.start):
            # The start of a range borrows from its end: "30 to 50 thousand people".
            unit = later.value.unit if isinstance(later.value, Quantity) else None
            scale = scale if taken or value >= 1000 else later_scale
        later_scale = scale
        quantity = Quantity(numbers[0].value * scale, numbers[0].step * scale, unit)
        later = Mention(start - before, scaled + after, quantity.kind, quantity)
        yield later


def _unit_after(text: str, language: str) -> tuple[str | None, int]:
    """Folding in place left "ß" and vowel signs, which units' names do not have."""
    unit, folded = unit_after(fold(text), language)
    return unit, next(end for end in range(len(text) + 1) if len(fold(text[:end])) >= folded)


def _numerals(rest: str, language: str) -> Iterator[tuple[int, int, float | None]]:
    """Each numeral's place and, if it is spelled out, its value."""
    sums = list(_COMPOUND.finditer(rest))
    for match in (*sums, *DIGITS.finditer(_COMPOUND.sub(lambda m: "\0" * len(m[0]), rest))):
        if len(match[0]) <= _MOST_DIGITS:
            yield match.start(), match.end(), None
    spelled, taken = spellings(language), 0
    for match in _WORD.finditer(rest):
        word = match[0] if fold(match[0]) in spelled else match[0].partition("-")[0]
        start, end = match.start(), match.start() + len(word)
        if start < taken or fold(word) not in spelled or _AFTER_DIGIT.match(rest, start):
            continue
        if rest.startswith("'", end):  # "one's"
            continue
        value: float = spelled[fold(word)]
        for more in list(_NEXT_WORD.finditer(rest, end))[:_MOST_WORDS] if value > 1 else ():
            numbers = read_numbers(rest[start : more.end()], language)
            # "two hundred", "treinta y siete"
            if len(numbers) == 1 and not (numbers[0].before or numbers[0].after):
                value, end = numbers[0].value, more.end()
        taken = end
        yield start, end, value


def _ordinals(rest: str, language: str) -> Iterator[tuple[int, int, float | None]]:
    for match in _WORD.finditer(rest):
        if numbers := read_numbers(match[0], language):
            yield match.start(), match.end(), numbers[0].value


def _loosely_equal(one: Quantity, other: Quantity) -> bool:
    """Days may be working days, of which a week has five, and "tons" may be tonnes."""
    by_unit = {quantity.unit: quantity.value for quantity in (one, other)}
    if by_unit.keys() == {"day", "week"}:
        return by_unit["day"] == 5 * by_unit["week"]
    return one.value == other.value and by_unit.keys() == {"ton", "tonne"}
