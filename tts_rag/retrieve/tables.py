"""Reading rows and columns back out of a source's passages."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex

from tts_rag.ingest.outline import MARKER
from tts_rag.records import Passage
from tts_rag.retrieve.phrases import Phrase, phrase
from tts_rag.text.values.dates import PartialDate, find_dates

# Ingest writes a row as "Part: VK-4400; Price: 20 EUR", and leaves its empty cells out.
_HEADER = r"(?:(?!: )[^;]){1,120}"
_CELL = regex.compile(rf"({_HEADER}): (.+)")
_NEXT_CELL = regex.compile(rf"; (?={_HEADER}: )")
_ITEM = regex.compile(MARKER)
_PIPE = regex.compile(r"(?<!\\)\|")
_RULE = regex.compile(r"(?=.*\|)(?=.*-)[\s|:+-]+")
_HEADING = regex.compile(r"#{1,6} ")
_COUNTED = regex.compile(r"(line|paragraph) (\d+)(.*)", regex.S)
_ONE_ROW = regex.compile(r"(?:sheet .*, )?row \d+(?:, .*)?")
_ASIDE = regex.compile(r"[(\[（].*?[)\]）]")
_LONGEST_LABEL = 8  # words; more are a sentence


@dataclass(frozen=True, slots=True)
class Row:
    passage: Passage
    cells: dict[str, str]  # by their column's name


@dataclass(slots=True)
class Table:
    headings: tuple[str, ...]
    columns: list[str] = field(default_factory=list)  # the first says what a row is
    rows: list[Row] = field(default_factory=list)

    def values(self, column: str) -> list[str]:
        """The column's different cells, in order."""
        return list(dict.fromkeys(row.cells[column] for row in self.rows if column in row.cells))

    def fits(self, columns: Sequence[str]) -> bool:
        """Whether a row with these columns could be one of this table's."""
        own, theirs = set(self.columns), set(columns)
        return theirs <= own or own <= theirs or len(own & theirs) > max(len(own), len(theirs)) / 2


def column_name(column: str) -> Phrase:
    """A column as a question would call it: "Price (EUR)" is "price"."""
    return phrase(_ASIDE.sub(" ", column))


@functools.lru_cache(maxsize=65536)
def date_in(cell: str, language: str) -> tuple[PartialDate, ...]:
    """The readings of a cell that is a date, perhaps with its time or weekday."""
    dates = find_dates(cell, language) if len(cell.split()) <= _LONGEST_LABEL else []
    is_date = len(dates) == 1 and 2 * (dates[0].end - dates[0].start) >= len(cell)
    return dates[0].readings if is_date else ()


def is_day(wanted: Sequence[PartialDate], language: str, cell: str) -> bool:
    """Whether the cell is a date that agrees with one of these."""
    return any(own.agrees_with(date) for own in date_in(cell, language) for date in wanted)


@functools.lru_cache(maxsize=8)  # one question comes back with each passage that search found
def read_tables(passages: tuple[Passage, ...]) -> list[Table]:
    """Other headings, other columns or text between two rows begin another table."""
    tables: list[Table] = []
    current: Table | None = None
    pipe_header: list[str] = []
    for passage in passages:
        for at, (line, cells) in enumerate(_lines(passage, pipe_header)):
            if current and current.headings != passage.headings:
                current = None
            if current and at == 0 and _continues(current.rows[-1], Row(line, cells)):
                current.rows[-1].cells.update(cells)  # a long row was cut in two
            elif current and cells and current.fits(list(cells)):
                current.rows.append(Row(line, cells))
            elif len(cells) > 1:
                current = Table(passage.headings, rows=[Row(line, cells)])
                tables.append(current)
            else:
                current = None
            if current:
                current.columns += [column for column in cells if column not in current.columns]
    return tables


def _continues(last: Row, piece: Row) -> bool:
    if _ONE_ROW.fullmatch(piece.passage.location or ""):
        return piece.passage.location == last.passage.location
    return len(piece.cells) > 1 and last.cells.keys().isdisjoint(piece.cells)


def rows_of(passage: Passage) -> list[Row]:
    return [Row(line, cells) for line, cells in _lines(passage, []) if len(cells) > 1]


def _lines(passage: Passage, pipe_header: list[str]) -> Iterator[tuple[Passage, dict[str, str]]]:
    """Each line of text with its cells, if any. A pipe table's header outlasts the passage."""
    lines = [line.strip() for line in passage.text.split("\n")]
    counted = _COUNTED.fullmatch(passage.location or "")
    further = 0
    for at, line in enumerate(lines):
        above, below = lines[at - 1] if at else "", lines[at + 1] if at + 1 < len(lines) else ""
        location = passage.location
        if counted:
            location = f"{counted[1]} {int(counted[2]) + further}{counted[3]}"
        cells: dict[str, str] = {}
        if "|" in line and _RULE.fullmatch(below):
            pipe_header[:] = [name.strip("*_: ") for name in _pipe_cells(line)]
        elif line and not (_RULE.fullmatch(line) or _HEADING.match(line)):
            if line.startswith("|") or (pipe_header and "|" in line):
                filled = _pipe_cells(line)
                names = pipe_header or [str(number) for number in range(len(filled))]
                cells = {name: cell for name, cell in zip(names, filled, strict=False) if cell}
            else:
                pipe_header.clear()
                cells = {} if above and not _HEADING.match(above) else _labelled_cells(line)
            yield Passage(line, location, passage.headings), cells
        if counted and counted[1] == "paragraph":
            further += bool(line)
        else:  # the blank line under a written-out row is not in the file
            further += bool(line) or len(_labelled_cells(above)) < 2


def _pipe_cells(line: str) -> list[str]:
    inside = regex.sub(r"^\||(?<!\\)\|$", "", line)
    return [cell.strip().replace("\\|", "|") for cell in _PIPE.split(inside)]


def _labelled_cells(line: str) -> dict[str, str]:
    if ": " not in line or _ITEM.match(line):
        return {}
    cells = {}
    for part in _NEXT_CELL.split(line):
        labelled = _CELL.fullmatch(part)
        # A table's first column often has no name.
        name, cell = (labelled[1], labelled[2]) if labelled else ("", part)
        if len((name or cell).split()) > _LONGEST_LABEL:
            return {}
        cells[name] = cell
    return cells
