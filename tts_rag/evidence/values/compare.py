"""One comparison over all kinds of value."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import regex

from tts_rag.evidence.values.dates import PartialDate, read_date
from tts_rag.evidence.values.names import is_short_form, name_words, sound_alike
from tts_rag.evidence.values.quantities import Quantity, read_quantities

_LABEL = regex.compile(r"(?:.*\s)?(\p{Lu}\p{L}*+(?=-?\d)|^\p{Lu}\p{L}{3,}(?= \d+$))")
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
        return _same_figures(one, other)
    short, full = sorted((one.words, other.words), key=lambda words: len("".join(words)))
    return is_short_form(short, full) or (
        one.language != other.language and sound_alike(short, full)
    )


def _same_figures(one: Value, other: Value) -> bool:
    few, many = sorted((one.quantities, other.quantities), key=len)
    remaining = iter(many)  # consumed as it is searched, so that order counts
    if not all(any(quantity.equals(match) for match in remaining) for quantity in few):
        return False
    # "Apollo 11" is not "Soyuz 11": where a figure follows a name, the names must agree too.
    names = [_LABEL.match(value.text) for value in (one, other)]
    if not (names[0] and names[1]) or one.language != other.language:
        return True
    return names[0][1] == names[1][1]
