"""One comparison over all kinds of value."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import regex

from tts_rag.text.values.dates import PartialDate, read_date
from tts_rag.text.values.names import is_short_form, name_words, sound_alike
from tts_rag.text.values.quantities import Quantity, read_quantities
from tts_rag.text.words import content_words

_LEAD = regex.compile(r"\D+(?=\d)")
_LONGEST_FIGURE = 120  # characters; a longer answer is compared by its words


@dataclass(frozen=True, slots=True)
class Value:
    text: str
    language: str
    words: tuple[str, ...]
    quantities: tuple[Quantity, ...]
    date: PartialDate | None


@functools.lru_cache(maxsize=16384)
def read_value(text: str, language: str) -> Value:
    words = name_words(text, language)
    if len(text) > _LONGEST_FIGURE:
        return Value(text, language, words, (), None)
    quantities = read_quantities(text, language)
    measured = len(quantities) == 1 and quantities[0].unit  # "2 years" is not February
    return Value(text, language, words, quantities, None if measured else read_date(text, language))


def compatible(one: Value, other: Value) -> bool:
    """Whether both name the same thing, though one may be more exact: "1932" and "May 1932"."""
    if one.date and other.date:
        return one.date.agrees_with(other.date)
    for dated, plain in ((one, other), (other, one)):
        if dated.date and len(plain.quantities) == 1:
            return plain.quantities[0].value == dated.date.year
    if one.quantities and other.quantities:
        return same_figures(one, other) and _same_lead(one, other)
    short, full = sorted((one.words, other.words), key=lambda words: len("".join(words)))
    return is_short_form(short, full) or (
        one.language != other.language and sound_alike(short, full)
    )


def same_kind(one: Value, other: Value) -> bool:
    """False only for measures that no unit relates, such as metres and minutes."""
    pairs = [(own, theirs) for own in one.quantities for theirs in other.quantities]
    return not pairs or any(own.same_kind(theirs) for own, theirs in pairs)


def same_figures(one: Value, other: Value) -> bool:
    few, many = sorted((one.quantities, other.quantities), key=len)
    remaining = iter(many)  # consumed as it is searched, so that order counts
    return all(any(quantity.equals(match) for match in remaining) for quantity in few)


def _same_lead(one: Value, other: Value) -> bool:
    """Apollo 11 is not Soyuz 11: where words lead up to both figures, they must agree too."""
    leads = [_LEAD.match(value.text) for value in (one, other)]
    words = [content_words(lead[0], one.language) for lead in leads if lead]
    if len(words) < 2 or not all(words) or one.language != other.language:
        return True
    short, full = sorted(words, key=lambda lead: len("".join(lead)))
    return is_short_form(short, full)
