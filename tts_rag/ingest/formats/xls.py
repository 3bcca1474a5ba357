"""Excel 97-2003 workbooks. Of the libraries tried, only xlrd gives a cell's number format."""

from __future__ import annotations

import datetime
import io
from collections.abc import Iterator
from typing import Any

import xlrd

from tts_rag.ingest import limits
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import tidy
from tts_rag.ingest.formats.delimited import read_entries
from tts_rag.ingest.formats.workbook_cells import Merges, merged_rows, shown
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.table_source import TableSource
from tts_rag.ingest.tables import Row, marked_as_header, read_table


def read_xls(file: File, options: ReadOptions) -> Iterator[Reading]:
    try:
        book = xlrd.open_workbook(
            str(file.path), io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
        )
    except xlrd.XLRDError as error:
        raise (limits.locked() if "encrypted" in str(error) else error) from None
    table = TableSource(file)
    with book:
        for number, sheet in enumerate(book):
            if not sheet.visibility or options.hidden_text:
                merges: Merges = {}
                for top, bottom, left, right in sheet.merged_cells:
                    merges.setdefault(top + 1, []).append((left + 1, right, bottom))
                entries = read_table(merged_rows(_rows(sheet, book), merges))
                yield from read_entries(file, entries, table, options, tidy(sheet.name))
            book.unload_sheet(number)
    yield from table.finish()


def _rows(sheet: Any, book: Any) -> Iterator[Row]:
    for number, cells in enumerate(sheet.get_rows(), start=1):
        texts = [_shown(cell, book) for cell in cells]
        looks = (book.xf_list[c.xf_index] for c, text in zip(cells, texts, strict=True) if text)
        bold = [book.font_list[look.font_index].weight > 500 for look in looks]
        yield Row(texts, number, marked_as_header(bold))


def _shown(cell: Any, book: Any) -> str:
    style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
    code, value = (style and style.format_str) or "General", cell.value
    if cell.ctype == xlrd.XL_CELL_DATE and "[h" in code.lower():
        value = datetime.timedelta(days=value)
    elif cell.ctype == xlrd.XL_CELL_DATE:
        moment = xlrd.xldate_as_datetime(value, book.datemode)
        value = moment.time() if value < 1 else moment
    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    return "" if cell.ctype == xlrd.XL_CELL_ERROR else shown(value, code)
