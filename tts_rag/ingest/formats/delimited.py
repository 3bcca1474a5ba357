"""CSV and TSV, with whichever separator the file has."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from tts_rag.errors import InputError
from tts_rag.ingest import limits, records
from tts_rag.ingest.decoding import open_text, read_lines
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.table_source import TableSource
from tts_rag.ingest.tables import Entry, Row, read_table

_SEPARATORS = "\t;,|"  # of two that fit alike, the first is the less likely inside a value
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SNIFFED = 200_000  # characters


def read_delimited(file: File, options: ReadOptions) -> Iterator[Reading]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_ROW))
    with open_text(file.path, file.encoding) as text:
        table = TableSource(file)
        yield from read_entries(file, read_table(delimited_rows(text)), table, options)
        yield from table.finish()


def read_entries(
    file: File,
    entries: Iterator[Entry],
    table: TableSource,
    options: ReadOptions,
    sheet: str = "",
) -> Iterator[Reading]:
    """Yield a document for each row if the rows are documents, and else add them to the table."""
    ahead = list(itertools.islice(entries, records.SAMPLE))
    sample = [_fields(entry.headers, entry.row) for entry in ahead if entry.headers]
    yield from records.unmapped(file, sample, options)
    entries = itertools.chain(ahead, entries)
    # A workbook is business data, whatever its columns are called.
    if not (records.is_mapped(sample, options) or (not sheet and records.holds_documents(sample))):
        if sheet and ahead:
            table.start_sheet(sheet)
        yield from table.add(entries)
        return
    # A spreadsheet has one author, whose rows must not outvote other documents.
    documents = records.Records(file, "row", options, sheet, one_voter=True)
    headers: Iterable[str] = ()
    for entry in entries:
        if headers := entry.headers or headers:
            yield from documents.read(_fields(headers, entry.row), entry.row.number)
        else:
            documents.title = documents.title or entry.line


def _fields(headers: Iterable[str], row: Row) -> records.Fields:
    pairs = itertools.zip_longest(headers, row.cells)
    return {
        name or f"column {n}": cell or None
        for n, (name, cell) in enumerate(pairs, 1)
        if name or cell
    }


def delimited_rows(text: TextIO) -> Iterator[Row]:
    start = text.read(_SNIFFED)
    text.seek(0)
    lines = _checked(read_lines(text))
    if declared := _DECLARED.fullmatch(start.partition("\n")[0]):  # as Excel reads it
        next(lines)
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda s: _fit(start, s))
    quoting: Any = csv.QUOTE_MINIMAL if _quotes_close(start, separator) else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)
    single = not declared and not _fit(start, separator)
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            if len(cells) > limits.MOST_COLUMNS:
                raise InputError(f"row {number}: over {limits.MOST_COLUMNS:,} columns. Split it.")
            if len(cells) == 1 and cells[0].startswith(("```", "# ")):  # a code fence or a comment
                cells = [cells[0][2:] if cells[0][0] == "#" else ""]
            yield Row([c.strip() for c in ([separator.join(cells)] if single else cells)], number)
    except csv.Error:
        raise InputError(f"row {number + 1}: {limits.too_long()}") from None


def _checked(lines: Iterable[str | None]) -> Iterator[str]:
    for number, line in enumerate(lines, start=1):
        if line is None:
            raise InputError(f"line {number}: {limits.too_long()}")
        yield line


def _fit(start: str, separator: str) -> float:
    """Return the share of rows that this separator cuts into the same number of columns."""
    reader = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
    widths = [len(cells) for cells in itertools.islice(reader, 200) if any(cells)]
    cut = Counter(width for width in widths if width > 1)
    if not cut or (cut.total() < len(widths) / 2 and widths[0] == 1 and len(widths) > 12):
        return 0
    # Rows may leave out their last, empty cells, so any cut counts for something.
    return (max(cut.values()) + cut.total()) / len(widths) / 2


def _quotes_close(start: str, separator: str) -> bool:
    """A quotation mark that never closes would swallow the rows after it."""
    lines = io.StringIO(start)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for _ in reader:
            pass
    except csv.Error as error:
        if "end of data" in str(error):
            return len(start) == _SNIFFED
        return separator != "\t"  # TSV is often written without quoting
    return True
