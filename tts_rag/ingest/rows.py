"""Sources that a question's row brings along."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tts_rag.errors import InputError
from tts_rag.records import Source, require_unique_ids

# Nothing else is read, so a case's labels and answers never reach the pipeline.
_FIELDS = ("origin", "title", "url", "date", "language", "trust")


def sources_from_row(row: Mapping[str, Any]) -> list[Source]:
    """Read `row["sources"]`: objects with a `text`, or bare strings. Ids default to 1, 2, …"""
    given = row.get("sources")
    if not isinstance(given, list):
        raise InputError('"sources" is not a list. Give a list of {"id": ..., "text": ...}.')
    sources = [_source(item, position) for position, item in enumerate(given, start=1)]
    require_unique_ids(sources)
    return sources


def _source(item: Any, position: int) -> Source:
    fields = {"text": item} if isinstance(item, str) else item
    if not isinstance(fields, dict) or "text" not in fields:
        raise InputError(f'Source {position} has no "text". Add it.')
    details = {name: fields[name] for name in _FIELDS if fields.get(name) not in (None, "")}
    if isinstance(details.get("date"), int):
        details["date"] = str(details["date"])
    identifier = position if fields.get("id") is None else fields["id"]
    return Source(str(identifier), fields["text"], **details)
