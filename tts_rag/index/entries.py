"""What the reading of a file gives, as bytes that can be stored or sent between machines."""

from __future__ import annotations

import dataclasses
from binascii import a2b_base64, b2a_base64
from typing import Any

import orjson

from tts_rag.index.rows import PassageRow, Prepared, SourceRow
from tts_rag.ingest.documents import Doubt, Skipped

Note = Skipped | Doubt
Entry = Prepared | Note


def encode(entry: Entry) -> bytes:
    """Return JSON, on one line. A source's has its id and a tab in front."""
    if isinstance(entry, Prepared):
        content = [_printable(entry.place), entry.source, entry.passages]
        return orjson.dumps(entry.source.id) + b"\t" + orjson.dumps(content, _plain)
    fields = dataclasses.asdict(entry).items()
    return orjson.dumps({name: _printable(value) for name, value in fields})


def decode(line: bytes) -> Entry:
    fields = orjson.loads(line[line.find(b"\t") + 1 :])
    if isinstance(fields, dict):
        return Doubt(**fields) if "message" in fields else Skipped(**fields)
    place, (source_id, digest, *details), rows = fields
    passages = [
        PassageRow(text, location, language, headings, a2b_base64(terms), a2b_base64(subwords))
        for text, location, language, headings, terms, subwords in rows
    ]
    return Prepared(SourceRow(source_id, a2b_base64(digest), *details), passages, place)


def source_id(line: bytes) -> str | None:
    end = line.find(b"\t")
    return None if end < 0 else str(orjson.loads(line[:end]))


def _plain(value: Any) -> Any:
    return b2a_base64(value, newline=False).decode() if isinstance(value, bytes) else list(value)


def _printable(value: Any) -> Any:
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else value
