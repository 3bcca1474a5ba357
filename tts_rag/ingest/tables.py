"""Tables as lines that each stand alone: "Country: Japan; Limit: 8,000 yen"."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import regex

_LOOK_AHEAD = 30  # rows
_LONGEST_HEADER = 120
_SHORTEST_NOTE = 50
_VALUE = regex.compile(r"[\W_]*(?:\p{Lu}{3} ?)?\d[\d\W_]*(?:\p{L}{1,5}\.?)?")
_PERIOD = regex.compile(r"(?:19|20)\d\d(?:[-/]\d{2,4}){0,2}\W?\p{L}{0,2}")
_UNIT = regex.compile(r"\D{1,8}")
_DIGIT = regex.compile(r"\d")


@dataclass(frozen=True, slots=True)
class Row:
    cells: Sequence[str | None]  # None: part of the merged cell to its left
    number: int = 0
    heads: bool | None = None  # whether it is marked as a header; None: its format does not say

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True, slots=True)
class Entry:
    """A row of data with its headers, or with none a title, a note or a key and its value."""

    row: Row
    headers: Sequence[str] = ()

    @property
    def line(self) -> str:
        filled = self.row.filled
        if not self.headers:
            if len(filled) == 2:
                return f"{filled[0].rstrip(':： ')}: {filled[1]}"
            return "; ".join(filled)
        pairs = itertools.zip_longest(self.headers, self.row.cells)
        return "; ".join(f"{header}: {cell}" if header else cell for header, cell in pairs if cell)


def table_lines(rows: Sequence[Sequence[str | None]], heads: bool | None = None) -> list[str]:
    """Write out a table in a document. `heads` is what its format says of the first row."""
    numbered = [Row(cells, n, heads if n == 0 else None) for n, cells in enumerate(rows)]
    return [entry.line for entry in read_table(numbered, pairs_likely=True)]


def read_table(rows: Iterable[Row], pairs_likely: bool = False) -> Iterator[Entry]:
    """Find the header below any titles, and again where another table follows.

    With `pairs_likely`, two columns are keys and values unless something shows a header.
    """
    remaining = (row for row in rows if any(row.cells))
    ahead = list(itertools.islice(remaining, _LOOK_AHEAD))
    while ahead:
        titles, header_rows = _find_header(ahead, pairs_likely)
        yield from map(Entry, ahead[:titles])
        headers = _headers(ahead[titles : titles + header_rows])
        repeated = [row.cells for row in ahead[titles : titles + header_rows]]
        del ahead[: titles + header_rows]
        last: Row | None = None
        while True:
            ahead.extend(itertools.islice(remaining, _LOOK_AHEAD - len(ahead)))
            if not ahead or (last and _starts_table(last, ahead)):
                break
            row = ahead.pop(0)
            if row.cells not in repeated:
                introduces = bool(ahead) and ahead[0].cells in repeated and _is_narrow(row, headers)
                yield Entry(row, () if introduces or _is_note(row, headers) else headers)
            last = row


def _is_narrow(row: Row, headers: Sequence[str]) -> bool:
    return len(row.filled) <= 2 and len(row.filled) < len(headers) / 2


def _is_note(row: Row, headers: Sequence[str]) -> bool:
    """A footnote or a group's title across the table, as against a row with empty cells."""
    alone = len(headers) > 1 and bool(row.cells[0]) and len(row.filled) == 1
    return alone and (None in row.cells or len(row.filled[0]) > _SHORTEST_NOTE)


def _find_header(rows: Sequence[Row], pairs_likely: bool) -> tuple[int, int]:
    """Return how many rows come before the header, and how many it has."""
    block = next((n for n in range(1, len(rows)) if _is_second_table(rows, n)), len(rows))
    width = max(len(row.filled) for row in rows[:block])
    for position, row in enumerate(rows[:-1]):
        count = len(row.filled)
        spread = count + row.cells.count(None) if count > 1 else count
        narrow = spread < max(min(2, width), 0.55 * width) or (count == 2 < width and _is_pair(row))
        if narrow and (not row.heads or count == 1):
            continue
        below = rows[position + 1 : block]
        if not below or not _is_header(row, below, pairs_likely):
            return position, 0
        above = rows[position - 1].filled if position else []
        if len(above) > 1 and _repeats_names(row):  # only their groups tell them apart
            return position - 1, 2
        two_rows = None in row.cells and len(below) > 1 and _names_only(below[0])
        two_rows = two_rows and (len(below) > 2 or any(map(_DIGIT.search, below[1].filled)))
        two_rows = two_rows and _fills_spans(row, below[0])
        return position, 2 if two_rows or _gives_units(below) else 1
    return 0, 0


def _is_header(row: Row, below: Sequence[Row], pairs_likely: bool) -> bool:
    if row.heads is not None:
        return row.heads
    if not _names_only(row):
        return _heads_by_quantity(row, below)
    if len(row.filled) == 1:
        return not pairs_likely and len(row.filled[0].split()) <= 3
    if any(map(_PERIOD.fullmatch, row.filled)):  # years head columns of other figures
        periods = [n for n, cell in enumerate(row.cells) if cell and _PERIOD.fullmatch(cell)]
        under = [below[0].cells[n] or "" for n in periods if n < len(below[0].cells)]
        return len(row.filled) + (not row.cells[0]) > 2 and not any(map(_PERIOD.fullmatch, under))
    if len(row.filled) == 2 and all(len(other.filled) <= 2 for other in below):
        if row.filled[0].endswith((":", "：")):
            return False
        if pairs_likely:
            return any(
                not _DIGIT.search(row.filled[side])
                and all(_DIGIT.search(other.filled[side]) for other in below)
                for side in (0, -1)
            )
    return True


def _names_only(row: Row) -> bool:
    return all(
        len(cell) <= _LONGEST_HEADER and (not _VALUE.fullmatch(cell) or _PERIOD.fullmatch(cell))
        for cell in row.filled
    )


def _heads_by_quantity(row: Row, below: Sequence[Row]) -> bool:
    """As "10 kg" and "20 kg" do above prices, which share another unit or have none."""
    if len(row.filled) < 3 or len(below) < 2:
        return False
    heads = {at: _letters(c) for at, c in enumerate(row.cells) if c and not _names_only(Row([c]))}
    if len(heads) < 2 or 0 in heads or len(set(heads.values())) > 1:
        return False
    for column, unit in heads.items():
        under = [one for other in below for one in other.cells[column : column + 1] if one]
        units = {_letters(one) for one in under if _VALUE.fullmatch(one)}
        if not unit or len(units) != 1 or unit in units:
            return False
    return True


def _letters(cell: str) -> str:
    return "".join(filter(str.isalpha, cell)).lower().removesuffix("s")


def _repeats_names(row: Row) -> bool:
    return len(set(row.filled)) < len(row.filled)


def _is_pair(row: Row) -> bool:
    key, value = row.filled
    return key.endswith((":", "：")) or bool(_DIGIT.search(value))


def _fills_spans(upper: Row, lower: Row) -> bool:
    pairs = zip(upper.cells, lower.cells, strict=False)
    return any(above is None and below for above, below in pairs)


def _gives_units(rows: Sequence[Row]) -> bool:
    """Whether the first of these rows has only words such as "kg" or "€", above figures."""
    if len(rows) < 2 or (rows[0].cells[0] or "").strip("-"):
        return False
    pairs = [(unit, cell) for unit, cell in zip(rows[0].cells, rows[1].cells, strict=False) if unit]
    return all(
        unit == "-" or (_UNIT.fullmatch(unit) and _VALUE.fullmatch(figure or ""))
        for unit, figure in pairs
    )


def _is_second_table(rows: Sequence[Row], position: int) -> bool:
    has_data = position > 1 and all(len(r.filled) > 1 for r in rows[position - 2 : position])
    return has_data and _starts_table(rows[position - 1], rows[position:])


def _starts_table(last: Row, ahead: Sequence[Row]) -> bool:
    """After an empty row come perhaps titles, and then names above figures or of other columns."""
    if ahead[0].number <= last.number + 1:
        return False
    rows = list(itertools.islice(itertools.dropwhile(lambda r: len(r.filled) < 2, ahead), 2))
    if len(rows) < 2 or not _names_only(rows[0]) or rows[0].heads is False:
        return False
    first, second = rows
    shapes = [[n for n, cell in enumerate(row.cells) if cell] for row in (last, first, second)]
    titled = first is not ahead[0]
    if shapes[0] != shapes[1] == shapes[2] and (titled or len(shapes[1]) > len(shapes[0])):
        return True
    figures = [
        bool(name and not _DIGIT.search(name))
        for name, cell in zip(first.cells, second.cells, strict=False)
        if cell and _VALUE.fullmatch(cell)
    ]
    # One "n/a" in a column of figures does not make a header.
    unlike = not set(first.filled) & set(last.filled) and len(first.filled) >= len(second.filled)
    return bool(first.heads) or (
        bool(figures) and all(figures) and unlike and (titled or len(figures) > 1)
    )


def _headers(rows: Sequence[Row]) -> list[str]:
    """A header that spans columns is put before each one's own."""
    spans = [row.cells for row in rows]
    if len(rows) == 2 and _repeats_names(rows[1]):  # CSV leaves the rest of a merged cell empty
        spans[0] = [cell or None for cell, _ in itertools.zip_longest(*spans)]
    levels = map(_spread, spans)
    return [
        " ".join(dict.fromkeys(name for name in names if name and name != "-")).rstrip(":： ")
        for names in itertools.zip_longest(*levels)
    ]


def _spread(cells: Sequence[str | None]) -> Iterator[str]:
    name = ""
    for cell in cells:
        name = name if cell is None else cell
        yield name
