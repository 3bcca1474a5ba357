"""Tables on a page, found by text that stands side by side in several rows."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from tts_rag.ingest.formats.pdf.pages import BREAK_HYPHEN, Line

_LINE_PITCH = 1.55  # in font sizes: lines further apart are not in one cell
_MERGED_RISE = 6.0
_ROW_GAP = 4.0
_TALLEST_CELL = 12  # lines; more are a column of the page
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u303fー\uff00-\uffef]")

Cell = list[Line]


@dataclass(slots=True)
class Grid:
    rows: list[list[str]]
    heads: bool | None  # what bold type says of the first row


def seam(before: str, after: str) -> tuple[str, str]:
    """Return a line as it is written before the next, and what goes between the two."""
    if before.endswith(BREAK_HYPHEN):
        stem = before.removesuffix(BREAK_HYPHEN)
        if regex.match(r"(?:und|oder|bzw|and|or)\b", after):  # as in "Ein- und Ausgang"
            return f"{stem}-", " "
        compound = "-" in stem.rpartition(" ")[2] or not stem[-1:].isalpha()
        return (stem if after[:1].islower() and not compound else f"{stem}-"), ""
    joined = _UNSPACED.match(before[-1:]) or _UNSPACED.match(after[:1])
    return before, "" if joined or regex.search(r"\w-$", before) else " "


def join(texts: Sequence[str]) -> str:
    whole = functools.reduce(lambda before, after: "".join(seam(before, after)) + after, texts)
    return whole.replace(BREAK_HYPHEN, "-")


def find_grids(lines: Sequence[Line]) -> list[Line | Grid]:
    """Return the page's tables, and its other lines, in their order."""
    found: list[Line | Grid] = []
    for one in _grids_and_pieces(lines):
        last = found[-1] if found else None
        if (
            isinstance(one, Line)
            and isinstance(last, Line)
            and abs(one.middle - last.middle) < one.size * 0.6
        ):
            # Outside a table, pieces on one line are that line, with wide spaces.
            pair, text = [last, one], f"{last.text} {one.text}"
            main = max(pair, key=lambda line: len(line.text))
            found[-1] = dataclasses.replace(main, text=text, left=_left(pair), right=_right(pair))
        else:
            found.append(one)
    return found


def _grids_and_pieces(lines: Sequence[Line]) -> Iterator[Line | Grid]:
    run: list[list[Cell]] = []
    for row in (*_rows(_cells(lines)), None):
        if run and (row is None or not _goes_on(run, row)):
            if sum(len(cells) > 1 for cells in run) > 1:
                yield _grid(run)
            else:
                yield from (line for cells in run for cell in cells for line in cell)
            run = []
        if row and (run or len(row) > 1):
            run.append(row)
        elif row:
            yield from row[0]


def _cells(lines: Sequence[Line]) -> list[Cell]:
    """Gather lines that stand one under the other."""
    cells: list[Cell] = []
    for line in lines:
        if cells and _is_under(cells[-1][-1], line):
            cells[-1].append(line)
        else:
            cells.append([line])
    return cells


def _is_under(above: Line, line: Line) -> bool:
    shifts = (line.left - above.left, line.right - above.right)
    aligned = min(abs(shifts[0]) / 2, abs(shifts[1]), abs(sum(shifts)) / 2) < line.size
    overlaps = line.left < above.right and above.left < line.right
    return aligned and overlaps and 0 < line.middle - above.middle < line.size * _LINE_PITCH


def _rows(cells: list[Cell]) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for cell in cells:
        if rows and len(rows[-1]) == 1 and len(last := rows[-1][0]) > 1:
            # A first cell may hang on the paragraph above it.
            apart = [n for n, line in enumerate(last, 1) if line.right > cell[0].left]
            ended = [n for n, line in enumerate(last[:-1], 1) if _leads_to(line, last[n], cell)]
            apart = apart or ended
            if apart and apart[-1] < len(last) and _is_beside([last[apart[-1] :]], cell):
                rows[-1:] = [[last[: apart[-1]]], [last[apart[-1] :]]]
        if rows and _is_beside(rows[-1], cell):
            rows[-1].append(cell)
        else:
            rows.append([cell])
    return rows


def _leads_to(above: Line, line: Line, neighbour: Cell) -> bool:
    level = abs(line.middle - neighbour[0].middle) < line.size / 2
    return level and (
        above.text.endswith((":", "："))
        or (abs(above.left - line.left) > 2 and above.text.endswith((".", "。")))
        or above.size != line.size
    )


def _is_beside(row: list[Cell], cell: Cell) -> bool:
    slack = cell[0].size * 0.6
    # A short cell that is merged across rows stands lower than the first of them.
    rise = cell[0].size * _MERGED_RISE if len(row) == 1 and len(row[0]) < 3 else slack
    top = min(other[0].middle for other in row)
    level = cell[0].middle < _bottom(row) + slack and top < cell[-1].middle + rise
    apart = _left(cell) > _right(row[-1]) or _right(cell) < min(map(_left, row))
    return level and apart and max(len(cell), len(row[-1])) <= _TALLEST_CELL


def _goes_on(run: list[list[Cell]], row: list[Cell]) -> bool:
    gap = _gap(run[-1], row)
    size = row[0][0].size
    if not 0 < gap < size * _ROW_GAP:
        return False
    # A lone piece belongs to the table if it is the wrapped end of a cell.
    return len(row) > 1 or (
        gap < size * _LINE_PITCH and _left(row[0]) > _right(max(run, key=len)[0])
    )


def _grid(run: list[list[Cell]]) -> Grid:
    widest = max(map(len, run))
    full = [sorted(row, key=_left) for row in run if len(row) == widest]
    columns = [
        (min(map(_left, cells)), max(map(_right, cells))) for cells in zip(*full, strict=True)
    ]
    rows: list[list[list[str]]] = []
    for number, row in enumerate(run):
        places = [_column(cell, columns) for cell in row]
        close = number and _gap(run[number - 1], row) < row[0][0].size * _LINE_PITCH
        if not (close and min(places) > 0):
            rows.append([[] for _ in columns])
            if min(places) > 0 and len(rows) > 2:  # a first cell that is merged, or left as "ditto"
                rows[-1][0] = list(rows[-2][0])
        for place, cell in zip(places, row, strict=True):
            rows[-1][place] += [line.text for line in cell]
    first, second = ([cell[0].bold for cell in row] for row in run[:2])
    heads = True if all(first) and not all(second) else False if first == [True, False] else None
    return Grid([[join(texts) if texts else "" for texts in row] for row in rows], heads)


def _column(cell: Cell, columns: list[tuple[float, float]]) -> int:
    overlaps = [min(right, _right(cell)) - max(left, _left(cell)) for left, right in columns]
    return overlaps.index(max(overlaps))


def _gap(above: list[Cell], row: list[Cell]) -> float:
    """A merged first cell may reach down beside the row, and does not count."""
    over = [cell for cell in above if _right(cell) > min(map(_left, row))] or above
    return min(cell[0].middle for cell in row) - _bottom(over)


def _left(cell: Cell) -> float:
    return min(line.left for line in cell)


def _right(cell: Cell) -> float:
    return max(line.right for line in cell)


def _bottom(row: list[Cell]) -> float:
    return max(cell[-1].middle for cell in row)
