"""Files of rows: a collection of documents, one a row, or a table that is one source."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tts_rag.errors import InputError
from tts_rag.hosts import publisher
from tts_rag.ingest import limits
from tts_rag.ingest.documents import Document, Doubt, File, Reading, Skipped, describe, take
from tts_rag.ingest.draft import tidy
from tts_rag.ingest.jsonl import mended
from tts_rag.ingest.options import ReadOptions
from tts_rag.records import Source

SAMPLE = 100  # rows that decide which of the two a file is
_TEXT_FIELDS = ("text", "content", "contents", "page_content", "body", "passage")
_OTHER_FIELDS = {"id", "_id", "title", "url", "date", "language", "lang", "metadata", "source"}
_OTHER_FIELDS |= {"origin", "trust"}
_PROSE = 30  # characters

Fields = dict[str, Any]


def has_text_field(fields: Mapping[str, Any]) -> bool:
    return any(key.strip().lower() in _TEXT_FIELDS for key in fields)


def is_mapped(sample: Sequence[Fields], options: ReadOptions) -> bool:
    """Whether the user named a column that makes each of these rows a source."""
    columns = {_key(key) for fields in sample for key in fields}
    if (text := options.columns.get("text")) and columns.isdisjoint((_key(text), *_TEXT_FIELDS)):
        return False  # the mapping is for another file, though this one too has a column "id"
    wanted = (options.columns.get(name) for name in ("text", "id", "origin", "trust"))
    return any(column and _key(column) in columns for column in wanted)


def holds_documents(sample: Sequence[Fields]) -> bool:
    """A price list may have a column "Content" too, so the name alone is not enough."""
    texts = [take(dict(fields), _TEXT_FIELDS) for fields in sample]
    lengths = [len(text) for text in texts if isinstance(text, str)]
    columns = {_key(key) for fields in sample for key in fields}
    return bool(lengths) and (
        sum(lengths) / len(lengths) >= _PROSE
        or {"id", "text"} <= columns
        or columns <= {*_TEXT_FIELDS, *_OTHER_FIELDS}
    )


class Records:
    """Makes a source of each row. `unit` is "line" for JSON Lines, and else "row"."""

    def __init__(
        self, file: File, unit: str, options: ReadOptions, sheet: str = "", one_voter: bool = False
    ) -> None:
        self.title: str | None = None  # the table's, for rows that have none
        self._one_voter = one_voter
        self._file, self._unit, self._options, self._sheet = file, unit, options, sheet
        self._taken: set[int] = set()

    def read(self, fields: Fields, number: int) -> Iterator[Reading]:
        sheet = f"sheet {self._sheet}, " if self._sheet else ""
        where = f"{sheet}{self._unit} {number}"
        try:
            source, doubt = self._source(fields, number)
        except InputError as error:
            yield Skipped(str(self._file.path), f"{where}: {error}")
            return
        if doubt:
            yield Doubt(f"{self._file.path}, {where}: {doubt}")
        yield Document(source, f"{self._file.path}, {where}", where)

    def _source(self, fields: Fields, number: int) -> tuple[Source, str | None]:
        _require_shallow(fields)
        fields = mended(fields)
        columns = self._options.columns
        nested = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
        given = {name: _find(column, fields, nested) for name, column in columns.items()}
        text = self._text(fields)
        for column in columns.values():
            take(fields, (_key(column),))
        source_id = self._id(given.get("id"), take(fields, ("id", "_id")), number)
        if isinstance(fields.get("metadata"), dict):
            fields = {**fields.pop("metadata"), **fields}
        for name in ("title", "url", "date", "language"):
            if given.get(name) is not None:
                take(fields, (name,))
                fields = {name: given[name], **fields}
        source, doubt = describe(source_id, text, fields)
        if self.title and not source.title:
            source = dataclasses.replace(source, title=self.title)
        if self._one_voter and given.get("id") is None:
            source = dataclasses.replace(source, origin=self._file.name)
        return (_with_vote(source, given) if given else source), doubt

    def _text(self, fields: Fields) -> str:
        column = self._options.columns.get("text")
        if column and _key(column) in map(_key, fields):
            text = _find(column, fields)
        elif self._options.columns and not has_text_field(fields) and not column:
            text = "; ".join(f"{name}: {value}" for name, value in flatten(fields) if value)
        else:
            text = take(fields, _TEXT_FIELDS)
        if not isinstance(text, str) or not text.strip():
            raise InputError(f'no text. Give the row a "{column or "text"}" string.')
        return text

    def _id(self, mapped: Any, own: Any, number: int) -> str:
        value = own if mapped is None else mapped
        if not isinstance(value, str | int | float | None):
            raise InputError("the id is not a string or number. Correct it.")
        if isinstance(value, float) and value.is_integer():  # as a table with gaps writes it
            value = int(value)
        written = "" if value is None else str(value).strip()
        # Only an archive's members have ids that go on from their file's.
        poses = f"{written}/".startswith(f"{self._file.name}/")
        if written and not poses and (mapped is not None or self._unit == "line"):
            return written
        # Exports repeat each other's ids.
        written = written if written and not poses else str(number)
        if self._unit != "line":
            while hash(written) in self._taken:
                written = f"{written}-{number}"
            self._taken.add(hash(written))
        return f"{self._file.name}#{f'{self._sheet}-' if self._sheet else ''}{written}"


def unmapped(file: File, sample: Sequence[Fields], options: ReadOptions) -> Iterator[Doubt]:
    """A mistyped column would otherwise pass unnoticed."""
    columns = {_key(key): key for fields in sample for key in fields}
    for name, column in options.columns.items():
        if sample and _key(column) not in columns and "metadata" not in columns:
            known = ", ".join(itertools.islice(columns.values(), 20))
            yield Doubt(f"{file.path} has no column {column!r} for the {name}. It has: {known}.")


def flatten(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield nested data as names such as "address.city", each with its value."""
    if depth > limits.DEEPEST_DATA:
        raise limits.too_deep(limits.DEEPEST_DATA)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from flatten(item, f"{path}.{key}" if path else str(key), depth + 1)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from flatten(item, path, depth + 1)
    elif isinstance(value, list):
        yield tidy(path), tidy(", ".join(str(item) for item in value if item is not None))
    elif value is not None:
        yield tidy(path), tidy(str(value).lower() if isinstance(value, bool) else str(value))


def _with_vote(source: Source, given: Mapping[str, Any]) -> Source:
    origin = str(given.get("origin") or "").strip()
    if address := (origin if "://" in origin else not origin and given.get("url")):
        origin = publisher(str(address)) or origin
    written = given.get("trust")
    try:
        trust = 1.0 if written is None else float(str(written).replace(",", "."))
    except ValueError:
        trust = math.nan
    if not 0 <= trust < math.inf:
        raise InputError(f"the trust is {str(written)[:40]!r}. Give a number of 0 or more.")
    return dataclasses.replace(source, origin=origin or source.origin, trust=trust)


def _require_shallow(value: Any, depth: int = 0) -> None:
    if depth > limits.DEEPEST_DATA:
        raise limits.too_deep(limits.DEEPEST_DATA)
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, dict | list):
            _require_shallow(item, depth + 1)


def _find(column: str, *places: Fields) -> Any:
    found = (take(dict(fields), (_key(column),)) for fields in places)
    return next((value for value in found if value is not None), None)


def _key(column: str) -> str:
    return column.strip().lower()
