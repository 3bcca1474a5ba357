"""A table's column as numbers that can be compared and added."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import regex
from babel.numbers import format_decimal

from tts_rag.text.values.numbers import Number, locale_of, read_numbers
from tts_rag.text.values.quantities import unit_after

_FIGURE = regex.compile(
    r"(?:\p{Lu}{3} ?|\p{Lu}{0,2}\p{Sc} ?)?[-−–+]?\.?\d[\d.,' ]*(?:\D{1,20}[23]?)?"
)
# A mark that cannot be one between thousands.
_DECIMAL = regex.compile(r"\d([.,])(?:\d\d?|\d{4,})(?![\d.,])")
_LANGUAGE_OF_MARK = {".": "en", ",": "de"}
_PLACES = 6  # decimals of a sum; those beyond are the error of floating point
_MEAN_PLACES = 2  # beyond those of the cells


@dataclass(frozen=True, slots=True)
class Figures:
    values: list[float]
    step: float  # what the last digit of the most exact one is worth
    before: str  # the unit, as the cells write it
    after: str
    language: str

    def total(self) -> str:
        return self._written(round(sum(self.values), _PLACES))

    def mean(self) -> str:
        step = min(self.step, 1.0) / 10**_MEAN_PLACES
        return self._written(round(sum(self.values) / len(self.values) / step) * step)

    def _written(self, value: float) -> str:
        pattern = "#,##0." + "#" * _PLACES
        return self.before + format_decimal(value, pattern, locale_of(self.language)) + self.after


def holds_figures(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells)


def read_figures(cells: Sequence[str], language: str) -> Figures | str:
    """The cells' numbers, or the first cell that is no number or has another unit."""
    marks = {match[1] for cell in cells for match in _DECIMAL.finditer(cell)}
    notation = _LANGUAGE_OF_MARK[marks.pop()] if len(marks) == 1 else language
    numbers: list[Number] = []
    units: set[object] = set()
    for cell in cells:
        read = read_numbers(cell, notation) if _FIGURE.fullmatch(cell) else []
        units.update(_unit(number.before, number.after, language) for number in read)
        if len(read) != 1 or len(units) > 1:
            return cell
        numbers += read
    # The largest has the unit in its plural.
    largest, cell = max(zip(numbers, cells, strict=True), key=lambda pair: pair[0].value)
    end = len(cell) - len(largest.after)
    before, after = cell[: len(largest.before)], cell[len(cell[:end].rstrip()) :]
    step = min(number.step for number in numbers)
    return Figures([number.value for number in numbers], step, before, after, language)


@functools.lru_cache(maxsize=1024)
def _unit(before: str, after: str, language: str) -> tuple[str, str | None, str]:
    unit, taken = unit_after(after, language)
    return before.strip("+ "), unit, after[taken:].strip()
