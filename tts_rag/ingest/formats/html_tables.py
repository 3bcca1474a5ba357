"""A page's tables: those that hold data, as against those that lay it out."""

from __future__ import annotations

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from tts_rag.ingest import limits
from tts_rag.ingest.draft import tidy
from tts_rag.ingest.formats.html_nodes import inline_text, whole_number
from tts_rag.ingest.tables import table_lines

_WIDEST_SPAN = 100
_LONGEST_CELL = 1500  # characters; a table with more in one cell lays out the page


def holds_data(table: LexborNode) -> bool:
    rows = _rows(table)
    cells = [cell for row in rows for cell in row]
    if table.attributes.get("role") == "presentation" or len(cells) <= len(rows):
        return False
    if len(table.css("table")) > 1:
        headed = len(rows) > 1 and len(rows[0]) > 1 and all(cell.tag == "th" for cell in rows[0])
        if not headed:
            return False
    elif table.css_first("th") is not None:
        return True
    short = all(len(cell.text()) < _LONGEST_CELL for cell in cells)
    return short and table.css_first("h1, h2, h3") is None


def written_out(table: LexborNode) -> Iterator[str]:
    yield from map(inline_text, table.css("caption"))
    rows = _rows(table)
    headed = table.css_first("th, thead") is not None
    grid: list[list[str | None]] = []
    hanging: dict[int, tuple[int, list[str | None]]] = {}  # by column: its last row, and its cells
    for number, row in enumerate(rows):
        cells: list[str | None] = []
        for cell in (*row, None):
            while len(cells) in hanging and hanging[len(cells)][0] >= number:
                cells += hanging[len(cells)][1]
            if cell is not None and len(cells) < limits.MOST_COLUMNS:
                spread = [
                    inline_text(cell) or (_pictured(cell) if headed else ""),
                    *[None] * (min(whole_number(cell, "colspan", 1), _WIDEST_SPAN) - 1),
                ]
                hanging[len(cells)] = number + whole_number(cell, "rowspan", 1) - 1, spread
                cells += spread
        grid.append(cells)
    first = [cell.tag == "th" for cell in rows[0]]
    in_head = table.css_first("thead tr") is not None
    yield from table_lines(
        grid, True if all(first) or in_head else False if first == [True, False] else None
    )


def _rows(table: LexborNode) -> list[list[LexborNode]]:
    """Its own rows, without those of a table in one of its cells."""
    rows = (row for group in table.iter() for row in group.iter() if row.tag == "tr")
    return [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in rows]


def _pictured(cell: LexborNode) -> str:
    """A tick or a cross is often a picture. In a table without headers, a picture is decoration."""
    return tidy(" ".join(image.attributes["alt"] or "" for image in cell.css("img[alt]")))
