"""JSON and JSON Lines: documents, rows of a table, or nested data."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from tts_rag.errors import InputError
from tts_rag.ingest import limits, records
from tts_rag.ingest.decoding import open_text, read_text
from tts_rag.ingest.documents import File, Reading, Skipped, take
from tts_rag.ingest.draft import Draft, Properties, whole_document
from tts_rag.ingest.jsonl import ARRAY_OF_ROWS, read_rows
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.table_source import TableSource
from tts_rag.ingest.tables import Entry, Row

_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_BETWEEN = re.compile(r"[\s,]*")
_CHUNK = 2**20
_LONGEST_LINE = 400  # characters of nested data

Numbered = tuple[int, Any]


def read_json_lines(file: File, options: ReadOptions) -> Iterator[Reading]:
    with open_text(file.path, file.encoding) as text:
        is_array = ARRAY_OF_ROWS.match(text.read(4096))
    if is_array:
        yield from read_json(file, options)
    else:
        yield from read_objects(file, read_rows(file.path, file.encoding), "line", options)


def read_json(file: File, options: ReadOptions) -> Iterator[Reading]:
    with open_text(file.path, file.encoding) as text:
        start = text.read(_CHUNK).lstrip()
        if start.startswith("["):
            yield from read_objects(file, enumerate(_items(start[1:], text), 1), "row", options)
            return
    if re.match(r"\{[^\n]*\}[ \t]*\n\s*\{", start):  # JSON Lines under another name
        yield from read_json_lines(file, options)
    elif start:
        limits.require_size(file.path.stat().st_size, limits.LARGEST_TEXT)
        try:
            data = _DECODER.decode(read_text(file.path, encoding=file.encoding))
        except json.JSONDecodeError as error:
            raise InputError(f"not JSON ({error.msg}, line {error.lineno}). Correct it.") from None
        yield from _read_data(file, data, options)


def read_objects(
    file: File, rows: Iterator[Numbered], unit: str, options: ReadOptions
) -> Iterator[Reading]:
    """Read numbered rows, each an object or the InputError that stands for one."""
    ahead: list[Numbered] = []
    failure = None
    try:
        ahead.extend(itertools.islice(rows, records.SAMPLE))
    except InputError as error:  # the rows before it are still read
        failure = error
    sample = [row for _, row in ahead if isinstance(row, dict)]
    yield from records.unmapped(file, sample, options)
    if unit == "line":
        documents = any(map(records.has_text_field, sample))
    else:
        documents = records.holds_documents(sample)
    documents = documents or records.is_mapped(sample, options)
    table, sources = TableSource(file), records.Records(file, unit, options)
    for number, row in itertools.chain(ahead, rows):
        if isinstance(row, InputError):
            yield Skipped(str(file.path), str(row).removeprefix(f"{file.path}, "))
        elif documents:
            fields = row if isinstance(row, dict) else {"text": row}
            yield from sources.read(fields, number)
        elif pairs := list(records.flatten(row)):
            names, values = zip(*pairs, strict=True)
            yield from table.add([Entry(Row(values, number), names)], unit)
    yield from table.finish()
    if failure:
        raise failure


def _items(buffer: str, text: TextIO) -> Iterator[Any]:
    """Yield an array's items without holding all of them, and those of arrays that follow it."""
    position, number, ended = 0, 1, False
    while True:
        position = _BETWEEN.match(buffer, position).end()  # type: ignore[union-attr]
        if buffer.startswith("]", position):
            position = _BETWEEN.match(buffer, position + 1).end()  # type: ignore[union-attr]
            while position == len(buffer) and (more := text.read(_CHUNK)):
                buffer, position = more.lstrip(), 0
            if not buffer.startswith("[", position):  # as a paged export appends them
                if "{" in buffer[position:]:  # not for a semicolon or a comment
                    raise InputError(f"row {number}: not JSON (text after the array). Correct it.")
                return
            position += 1
            continue
        try:
            item, end = _DECODER.raw_decode(buffer, position)
            if ended or buffer[end : end + 40].strip("0123456789.eE+-"):  # a number may go on
                yield item
                position, number = end, number + 1
                continue
        except json.JSONDecodeError as error:
            cut_off = "Unterminated" in error.msg or error.pos > len(buffer) - 10
            if ended or not cut_off:
                raise InputError(f"row {number}: not JSON ({error.msg}). Correct it.") from None
        if len(buffer) - position > limits.LONGEST_ROW:
            raise InputError(f"row {number}: {limits.too_long()}")
        more = text.read(_CHUNK)
        buffer, position, ended = buffer[position:] + more, 0, not more


def _read_data(file: File, data: Any, options: ReadOptions) -> Iterator[Reading]:
    fields: dict[str, Any] = {}
    if isinstance(data, dict):
        if records.holds_documents([data]) or records.is_mapped([data], options):
            yield from records.Records(file, "row", options).read(data, 1)
            return
        lists = [value for value in data.values() if isinstance(value, list) and value]
        if len(lists) == 1:  # as in {"count": 2, "results": [...]}
            sample = [row for row in lists[0][: records.SAMPLE] if isinstance(row, dict)]
            if records.holds_documents(sample) or records.is_mapped(sample, options):
                yield from read_objects(file, enumerate(lists[0], 1), "row", options)
                return
        found = {name: take(dict(data), (name,)) for name in ("title", "date", "url")}
        fields = {name: value for name, value in found.items() if isinstance(value, str)}
    draft = Draft()
    draft.paragraphs(_lines(data, "", 0))
    yield from whole_document(file, draft.text, draft.layout, None, Properties(), fields)


def _lines(value: Any, path: str, depth: int) -> Iterator[str]:
    """Give each object a line, after the keys that lead to it."""
    if depth > limits.DEEPEST_DATA:
        raise limits.too_deep(limits.DEEPEST_DATA)
    if not _is_nested(value):
        yield from _line(path, records.flatten(value))
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, path, depth + 1)
    else:
        own = {key: item for key, item in value.items() if not _holds_objects(item)}
        yield from _line(path, records.flatten(own))
        name = next((item for item in own.values() if isinstance(item, str)), "") if depth else ""
        for key, item in value.items():
            if key not in own:
                steps = (path[-_LONGEST_LINE:], name[:60], key)
                yield from _lines(item, ", ".join(filter(None, steps)), depth + 1)


def _line(path: str, pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    if line := "; ".join(f"{name}: {value}" if name else value for name, value in pairs if value):
        yield f"{path}: {line}" if path else line


def _is_nested(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_objects, value.values()))
    return _holds_objects(value)


def _holds_objects(value: Any) -> bool:
    nested = isinstance(value, list) and any(isinstance(item, dict | list) for item in value)
    return nested or isinstance(value, dict)
