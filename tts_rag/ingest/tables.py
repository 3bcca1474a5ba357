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
_YEAR = regex.compile(r"(\d{4})(?![-/\d])")
_LONGEST_STEP = 10  # years between two columns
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


def marked_as_header(bold: Sequence[bool]) -> bool | None:
    """What bold type in a sheet's filled cells says of their row."""
    return False if bold == [True, False] else (all(bold) and len(bold) > 2) or None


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
            if not ahead or (last and _starts_table(last, ahead, headers)):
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
    if row.heads is not None and (_names_only(row) or pairs_likely or not row.heads):
        return row.heads  # in a sheet, bold figures are a total
    if not _names_only(row):
        return _heads_by_quantity(row, below)
    if len(row.filled) == 1:  # a title, unless a single column follows directly under it
        column = below[0].number == row.number + 1 and all(
            _columns(other) == _columns(row) for other in below
        )
        return column and not pairs_likely and len(row.filled[0].split()) <= 3
    if any(map(_PERIOD.fullmatch, row.filled)):
        return len(row.filled) + (not row.cells[0]) > 2 and _heads_by_period(row, below)
    if _is_like_the_rest(row, below):
        return False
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
    """Years are names too, but not figures such as 1950 and 2075, which only look like years."""
    periods = [cell for cell in row.filled if _PERIOD.fullmatch(cell)]
    years = sorted({int(year[1]) for cell in periods if (year := _YEAR.match(cell))})
    return all(b - a <= _LONGEST_STEP for a, b in itertools.pairwise(years)) and all(
        len(cell) <= _LONGEST_HEADER and (not _VALUE.fullmatch(cell) or cell in periods)
        for cell in row.filled
    )


def _columns(row: Row) -> list[int]:
    return [n for n, cell in enumerate(row.cells) if cell]


def _under(column: int, rows: Sequence[Row]) -> list[str]:
    return [cell for row in rows for cell in row.cells[column : column + 1] if cell]


def _heads_by_period(row: Row, below: Sequence[Row]) -> bool:
    """Years head columns of other figures, though some of those may look like years."""
    periods = [n for n in _columns(row) if _PERIOD.fullmatch(row.cells[n] or "")]
    under = [cell for n in periods for cell in _under(n, below)]
    if sum(not _PERIOD.fullmatch(cell) for cell in under) > len(under) / 4 or not under:
        return True
    steps = _steps(row, periods)
    if steps in ({1}, {-1}):
        return not all(_steps(other, periods) == steps for other in below)
    return len(steps) == 1 and 0 not in steps and not any(map(_is_series, below))


def _steps(row: Row, columns: Sequence[int]) -> set[int]:
    years = [int(year[1]) for n in columns for c in _under(n, [row]) if (year := _YEAR.match(c))]
    return {b - a for a, b in itertools.pairwise(years)}


def _is_series(row: Row) -> bool:
    return _names_only(row) and len(_steps(row, _columns(row))) == 1


def _is_like_the_rest(row: Row, below: Sequence[Row]) -> bool:
    """A first row of words is data if it has a value, a code or a sentence as the others do."""
    rest = [other for other in below if other.cells != row.cells]
    alike = False
    for column in _columns(row):
        cell, under = row.cells[column] or "", _under(column, rest)
        if not under:
            continue
        form, forms = _form(cell), set(map(_form, under))
        if not form and "" not in forms:  # a plain name above figures or codes
            return False
        alike = alike or cell in under or bool(form and forms == {form})
    return alike


def _form(cell: str) -> str:
    """Return what a cell looks like, as "a-9" for "VK-4400", or nothing for plain words."""
    if cell.count(" ") > 2 and cell.endswith((".", "。")):
        return "sentence"
    if "@" in cell or "://" in cell:
        return "address"
    if not _DIGIT.search(cell):
        return ""
    return regex.sub(r"\p{L}+", "a", regex.sub(r"\d+", "9", cell))


def _heads_by_quantity(row: Row, below: Sequence[Row]) -> bool:
    """As "10 kg" and "20 kg" do above prices, which share another unit or have none."""
    if len(row.filled) < 3 or len(below) < 2:
        return False
    heads = {at: _letters(c) for at, c in enumerate(row.cells) if c and not _names_only(Row([c]))}
    if len(heads) < 2 or 0 in heads or len(set(heads.values())) > 1:
        return False
    for column, unit in heads.items():
        under = _under(column, below)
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


def _names(rows: Sequence[Row]) -> list[str]:
    """The likely header of these rows, before it has been looked for."""
    return [cell or "" for cell in max(rows, key=lambda row: len(row.filled)).cells]


def _is_second_table(rows: Sequence[Row], position: int) -> bool:
    has_data = position > 1 and all(len(r.filled) > 1 for r in rows[position - 2 : position])
    return has_data and _starts_table(rows[position - 1], rows[position:], _names(rows[:position]))


def _starts_table(last: Row, ahead: Sequence[Row], headers: Sequence[str]) -> bool:
    """After an empty row, a row of words is data unless something shows another table."""
    if ahead[0].number <= last.number + 1:
        return False
    rows = list(itertools.islice(itertools.dropwhile(lambda r: len(r.filled) < 2, ahead), 2))
    if len(rows) < 2 or not _names_only(rows[0]) or rows[0].heads is False:
        return False
    first, second = rows
    if first.heads:
        return True
    if not _is_header(first, [second], False) or _is_lower_case(first.filled) > _is_lower_case(
        headers
    ):
        return False
    titled = first is not ahead[0]
    known = {*_columns(last), *(n for n, name in enumerate(headers) if name)}
    if _columns(first) == _columns(second) and (
        not known.issuperset(_columns(first)) or (titled and _columns(first) != _columns(last))
    ):
        return True
    figures = [
        bool(name and not _DIGIT.search(name))
        for name, cell in zip(first.cells, second.cells, strict=False)
        if cell and _VALUE.fullmatch(cell)
    ]
    if not figures or not all(figures) or set(first.filled) & set(last.filled):
        return False
    if titled or not set(first.filled).isdisjoint(headers):
        return True
    before, after = _units(last), _units(second)
    return before != after and (len(figures) > 1 or set(before) == {None})


def _is_lower_case(cells: Sequence[str]) -> bool:
    return any(cell[:1].islower() for cell in cells)


def _units(row: Row) -> list[str | None]:
    """For each filled cell, its figure's unit, or None for words."""
    return [regex.sub(r"[\d\s.,]|s$", "", c) if _VALUE.fullmatch(c) else None for c in row.filled]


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
