"""One comparison over all kinds of value."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from tts_rag.text.values.dates import PartialDate
from tts_rag.text.values.mentions import CODE, TIME, WEEKDAY, Mention, find_mentions
from tts_rag.text.values.names import is_short_form, name_words, sound_alike
from tts_rag.text.values.quantities import Quantity
from tts_rag.text.words import content_words

_DIGIT = regex.compile(r"\d")
_LONGEST_FIGURE = 120  # characters; a longer answer is compared by its words
_LARGE_FIGURE = 100


@dataclass(frozen=True, slots=True)
class Value:
    text: str
    language: str
    words: tuple[str, ...]
    mentions: tuple[Mention, ...]

    @property
    def is_day(self) -> bool:
        """Whether it has a date that is more exact than a year."""
        return any(isinstance(m.value, PartialDate) and m.value.month for m in self.mentions)


@functools.lru_cache(maxsize=16384)
def read_value(text: str, language: str) -> Value:
    mentions = find_mentions(text, language, answer=True) if len(text) <= _LONGEST_FIGURE else ()
    return Value(text, language, name_words(text, language), mentions)


def compatible(one: Value, other: Value) -> bool:
    """Whether both name the same thing, though one may be more exact: "1932" and "May 1932"."""
    if one.mentions and other.mentions:
        return same_figures(one, other) and _same_subject(one, other)
    short, full = _by_length(one.words, other.words)
    return is_short_form(short, full) or (
        one.language != other.language and sound_alike(short, full)
    )


def same_kind(one: Value, other: Value) -> bool:
    """False only for measures that no unit relates, such as metres and minutes."""
    pairs = [(own, theirs) for own in _quantities(one) for theirs in _quantities(other)]
    return not pairs or any(own.same_kind(theirs) for own, theirs in pairs)


def same_figures(one: Value, other: Value) -> bool:
    """Whether the value with more figures has all those of the other, in their order."""
    few, many = sorted((one.mentions, other.mentions), key=len)
    # A time of day or a weekday may stand on either side of its date.
    return _in_order(few, many) or _in_order(_times_last(few), _times_last(many))


def gives_figures(text: str, language: str, claim: str, claim_language: str) -> bool:
    """Whether each figure of three digits or more in the claim stands in the text, in some form.

    Smaller ones are often spelled out, or are a month in one language and a name in another.
    """
    wanted = [
        (mention, large)
        for mention in find_mentions(claim, claim_language)
        if (large := {number for number in mention.numbers if abs(number) >= _LARGE_FIGURE})
    ]
    given = find_mentions(text, language) if wanted else ()
    return all(
        any(
            large <= own.numbers or (own.kind == mention.kind and own.equals(mention))
            for own in given
        )
        for mention, large in wanted
    )


def _in_order(few: Sequence[Mention], many: Sequence[Mention]) -> bool:
    remaining = iter(many)  # consumed as it is searched
    return all(any(mention.equals(match) for match in remaining) for mention in few)


def _times_last(mentions: Sequence[Mention]) -> list[Mention]:
    return sorted(mentions, key=lambda mention: (mention.kind == TIME, mention.kind == WEEKDAY))


def _quantities(value: Value) -> list[Quantity]:
    return [mention.value for mention in value.mentions if isinstance(mention.value, Quantity)]


def _same_subject(one: Value, other: Value) -> bool:
    """Apollo 11 is not Soyuz 11: where words go with both figures, they must agree too."""
    if one.language != other.language:
        return True
    sides = [(_lead(one), _lead(other))]
    if _may_be_name(one) and _may_be_name(other):
        sides.append((one.text[one.mentions[-1].end :], other.text[other.mentions[-1].end :]))
    pairs = ([content_words(text, one.language) for text in side] for side in sides)
    ordered = (_by_length(*pair) for pair in pairs if all(pair))
    return all(is_short_form(short, full) for short, full in ordered)


def _lead(value: Value) -> str:
    """The words before the first figure. Those before a day only say what happened on it."""
    first = value.mentions[0]
    digit = _DIGIT.search(value.text, first.start, first.end)
    if digit and isinstance(first.value, PartialDate) and first.value.month:
        return ""
    return value.text[: digit.start() if digit and first.kind == CODE else first.start]


def _may_be_name(value: Value) -> bool:
    """As "August Wilson", "Three Gorges" and "ein Hund" are, unlike "three people"."""
    counts = any(quantity.unit or quantity.value > 1 for quantity in _quantities(value))
    return not _DIGIT.search(value.text) and (value.text.istitle() or not counts)


def _by_length(*names: Sequence[str]) -> list[Sequence[str]]:
    return sorted(names, key=lambda words: len("".join(words)))
