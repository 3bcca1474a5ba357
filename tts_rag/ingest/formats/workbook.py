"""Excel workbooks, a row at a time, with figures as their cells show them."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl
from openpyxl.utils.cell import range_boundaries

from tts_rag.ingest import limits
from tts_rag.ingest.documents import Doubt, File, Reading
from tts_rag.ingest.draft import tidy
from tts_rag.ingest.formats.delimited import read_entries
from tts_rag.ingest.formats.office import checked_properties
from tts_rag.ingest.formats.workbook_cells import shown
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.table_source import TableSource
from tts_rag.ingest.tables import Row, read_table

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# A formula whose result is an empty text has the type "str".
_NO_RESULT = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_OVERLAP = 10_000  # bytes; more than the longest formula
_STYLED_ROWS = 200  # bold type is looked up only so far: it is slow
_LAST_ROW = 1_048_576

_Merges = dict[int, list[tuple[int, int, int]]]  # by first row: first and last column, last row

# openpyxl warns of each feature that it would drop on saving, which never happens here.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")


def read_workbook(file: File, options: ReadOptions) -> Iterator[Reading]:
    table = TableSource(file, checked_properties(file.path, limits.LARGEST_UNPACKED))
    book = openpyxl.load_workbook(file.path, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible" or options.hidden_text:
                name, (merges, uncalculated) = tidy(sheet.title), _survey(sheet)
                if uncalculated:
                    yield Doubt(
                        f"{file.path}, sheet {name}: formulas such as {uncalculated} have no saved "
                        "result, and are left out. Open the file in Excel and save it."
                    )
                entries = read_table(_rows(sheet, merges))
                yield from read_entries(file, entries, table, options, name)
    yield from table.finish()


def _rows(sheet: Any, merges: _Merges) -> Iterator[Row]:
    sheet.reset_dimensions()  # the stated size is often wrong, either way
    spanning: list[tuple[int, int, int, str]] = []  # first and last column, last row, text
    for number, cells in zip(range(1, _LAST_ROW + 1), sheet.iter_rows(), strict=False):
        texts: list[str | None] = ["" if cell.value is None else shown(cell) for cell in cells]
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


def _survey(sheet: Any) -> tuple[_Merges, str | None]:
    """Return what openpyxl does not tell: merged ranges, and a formula that lacks its result."""
    ranges: set[bytes] = set()
    uncalculated = None
    with sheet._get_source() as source:
        markup = b""
        while chunk := source.read(2**20):
            markup = markup[-_OVERLAP:] + chunk
            ranges.update(_MERGED.findall(markup))
            if not uncalculated and b"</f>" in markup and (found := _NO_RESULT.search(markup)):
                uncalculated = found[1].decode()
    merges: _Merges = {}
    for left, top, right, bottom in sorted(range_boundaries(found.decode()) for found in ranges):
        merges.setdefault(top, []).append((left, right, bottom))
    return merges, uncalculated


def _heads(cells: list[Any]) -> bool | None:
    bold = [bool(cell.font and cell.font.b) for cell in cells]
    if bold == [True, False]:
        return False
    names = all(isinstance(cell.value, str) for cell in cells)
    return True if all(bold) and names and len(cells) > 2 else None
