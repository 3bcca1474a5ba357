"""One comparison over all kinds of value."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from tts_rag.evidence.values.dates import PartialDate, read_date
from tts_rag.evidence.values.names import is_short_form, name_words, sound_alike
from tts_rag.evidence.values.quantities import Quantity, read_quantities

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
    return Value(text, language, words, read_quantities(text, language), read_date(text, language))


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
    if not all(any(quantity.equals(match) for match in many) for quantity in few):
        return False
    # "Apollo 11" is not "Soyuz 11": where a figure follows a name, the names must agree too.
    names = [_leading_name(value) for value in (one, other)]
    return not all(names) or one.language != other.language or names[0] == names[1]


def _leading_name(value: Value) -> str | None:
    word, _, rest = value.text.partition(" ")
    return value.words[0] if word.istitle() and word.isalpha() and rest[:1].isdigit() else None
