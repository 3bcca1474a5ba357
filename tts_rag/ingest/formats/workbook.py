"""Excel workbooks, a row at a time, with figures as their cells show them."""

from __future__ import annotations

import io
import itertools
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils.cell import range_boundaries

from tts_rag.ingest import limits
from tts_rag.ingest.documents import Doubt, File, Reading
from tts_rag.ingest.draft import tidy
from tts_rag.ingest.formats.delimited import read_entries
from tts_rag.ingest.formats.notation import subscript, superscript
from tts_rag.ingest.formats.package import Package, opened, properties
from tts_rag.ingest.formats.workbook_cells import Merges, merged_rows, shown
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.table_source import TableSource
from tts_rag.ingest.tables import Row, marked_as_header, read_table

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# A formula whose result is an empty text has the type "str".
_NO_RESULT = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_OVERLAP = 10_000  # bytes; more than the longest formula
_STYLED_ROWS = 200  # bold type is looked up only so far: it is slow
_LAST_ROW = 1_048_576

# openpyxl warns of each feature that it would drop on saving, which never happens here.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")


def read_workbook(file: File, options: ReadOptions) -> Iterator[Reading]:
    with opened(file.path, limits.LARGEST_UNPACKED) as archive:
        table = TableSource(file, properties(archive, file.path))
        strict = b"purl.oclc.org" in archive.read("_rels/.rels")
    content = io.BytesIO(Package(file.path).to_bytes()) if strict else file.path
    book = openpyxl.load_workbook(
        content, read_only=True, data_only=True, keep_links=False, rich_text=True
    )
    with closing(book):
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible" or options.hidden_text:
                name, (merges, uncalculated) = tidy(sheet.title), _survey(sheet)
                if uncalculated:
                    yield Doubt(
                        f"{file.path}, sheet {name}: formulas such as {uncalculated} have no saved "
                        "result, and are left out. Open the file in Excel and save it."
                    )
                entries = read_table(merged_rows(_rows(sheet), merges))
                yield from read_entries(file, entries, table, options, name)
    yield from table.finish()


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # the stated size is often wrong, either way
    for number, cells in zip(range(1, _LAST_ROW + 1), sheet.iter_rows(), strict=False):
        texts = ["" if cell.value is None else _shown(cell) for cell in cells]
        styled = itertools.compress(cells, texts) if number <= _STYLED_ROWS else ()
        yield Row(texts, number, marked_as_header([bool(c.font and c.font.b) for c in styled]))


def _shown(cell: Any) -> str:
    if isinstance(cell.value, CellRichText):
        text = ""
        for run in cell.value:
            height = None if isinstance(run, str) else run.font.vertAlign
            piece = subscript(str(run), text) if height == "subscript" else str(run)
            text += superscript(piece) if height == "superscript" else piece
        return shown(text, "General")
    return "" if cell.data_type == "e" else shown(cell.value, cell.number_format or "General")


def _survey(sheet: Any) -> tuple[Merges, str | None]:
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
    merges: Merges = {}
    for left, top, right, bottom in sorted(range_boundaries(found.decode()) for found in ranges):
        merges.setdefault(top, []).append((left, right, bottom))
    return merges, uncalculated
