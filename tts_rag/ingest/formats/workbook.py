"""Excel workbooks, a row at a time, with figures as their cells show them."""

from __future__ import annotations

import datetime
import functools
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl
from openpyxl.utils.cell import range_boundaries

from tts_rag.ingest import limits
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import tidy
from tts_rag.ingest.formats.delimited import read_entries
from tts_rag.ingest.formats.office import checked_properties
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.table_source import TableSource
from tts_rag.ingest.tables import Row, read_table

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_STYLED_ROWS = 200  # bold type is looked up only so far: it is slow
_LAST_ROW = 1_048_576
_LITERAL = re.compile(
    r'"([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|\\(.)|[_*].|([$€£¥₹₩%])|([#0?]+)'
)

# openpyxl warns of each feature that it would drop on saving, which never happens here.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")


def read_workbook(file: File, options: ReadOptions) -> Iterator[Reading]:
    table = TableSource(file, checked_properties(file.path, limits.LARGEST_UNPACKED))
    book = openpyxl.load_workbook(file.path, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible" or options.hidden_text:
                entries = read_table(_rows(sheet))
                yield from read_entries(file, entries, table, options, tidy(sheet.title))
    yield from table.finish()


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # the stated size is often wrong, either way
    merges = _merges(sheet)
    spanning: list[tuple[int, int, int, str]] = []  # first and last column, last row, text
    for number, cells in zip(range(1, _LAST_ROW + 1), sheet.iter_rows(), strict=False):
        texts: list[str | None] = ["" if cell.value is None else _shown(cell) for cell in cells]
        filled = [cell for cell, text in zip(cells, texts, strict=True) if text]
        spanning = [span for span in spanning if span[2] >= number]
        for left, right, bottom in merges.get(number, ()):
            if left <= len(texts) and (text := texts[left - 1]):
                spanning.append((left, right, bottom, text))
        if not filled:
            continue
        for left, right, _, text in spanning:
            texts += [""] * (right - len(texts))
            texts[left - 1 : right] = [text, *[None] * (right - left)]
        while texts[-1] == "":
            texts.pop()
        yield Row(texts, number, _heads(filled) if number <= _STYLED_ROWS else None)


def _merges(sheet: Any) -> dict[int, list[tuple[int, int, int]]]:
    """Return merged ranges by first row. When it streams, openpyxl does not tell them."""
    ranges: set[bytes] = set()
    with sheet._get_source() as source:
        tail = b""
        while chunk := source.read(2**20):
            ranges.update(_MERGED.findall(tail + chunk))
            tail = chunk[-64:]
    merges: dict[int, list[tuple[int, int, int]]] = {}
    for left, top, right, bottom in sorted(range_boundaries(found.decode()) for found in ranges):
        merges.setdefault(top, []).append((left, right, bottom))
    return merges


def _heads(cells: list[Any]) -> bool | None:
    bold = [bool(cell.font and cell.font.b) for cell in cells]
    if bold == [True, False]:
        return False
    names = all(isinstance(cell.value, str) for cell in cells)
    return True if all(bold) and names and len(cells) > 2 else None


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, datetime.time):
        return value.isoformat("seconds").removesuffix(":00")
    if not isinstance(value, int | float):
        return "" if cell.data_type == "e" else str(value).strip()
    before, after, decimals, digits = _number_format(cell.number_format or "General")
    value *= 100 if "%" in before + after else 1
    if decimals is None or (not decimals and abs(value) < 100 and round(value, 9) % 1):
        return (
            f"{before}{value if isinstance(value, int) else format(value, '.15g')}{after}".strip()
        )
    return f"{before}{value:0{digits}.{decimals}f}{after}".strip()


@functools.lru_cache(1024)
def _number_format(code: str) -> tuple[str, str, int | None, int]:
    """Return the text before and after a figure, its decimals and its least width.

    Thousands are not grouped: which mark shows there depends on who opens the file.
    """
    section = code.partition(";")[0]
    bare = re.sub(r'"[^"]*"|\[[^\]]*\]|\\.', "", section)
    if re.search(r"[Ee][+-]|/|[0#],(?![0#])|[0#][- ][0#]", bare):  # scaled, or not one figure
        return "", "", None, 0
    sides, side = ["", ""], 0
    for match in _LITERAL.finditer(section.replace("General", "#")):
        side = 1 if match[5] else side
        sides[side] += "".join(filter(None, match.groups()[:4]))
    before, after = sides[0].strip(), sides[1].strip()
    before += " " if before[-1:].isalpha() else ""
    after = f" {after}" if after and after != "%" and after[0] < "\u3000" else after
    figure = re.search(r"(0*)(?:\.([0#?]+))?(?![#,0])(?<=[0#?])", bare)
    if figure is None or "#" in (figure[2] or ""):
        return before, after, None, 0
    return before, after, len(figure[2] or ""), len(figure[1])
