"""Between any framework's documents and the filter."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tts_rag.errors import InputError
from tts_rag.records import Kind, Selection, Source

Fields = Mapping[str, str]  # a source's field -> the metadata key that holds it

_MAPPABLE = ("origin", "url", "date", "trust", "language", "title")
_UNLESS_MAPPED = {"title": "title"}  # every other field weighs a vote, or can


class Chunk(NamedTuple):
    id: str | None
    text: str
    metadata: Mapping[str, Any]
    parent: str | None = None  # the document that the framework cut it from


def checked_fields(fields: Fields) -> dict[str, str]:
    for name in fields:
        if name not in _MAPPABLE:
            raise InputError(f"`fields` maps {name!r}. Choose among {', '.join(_MAPPABLE)}.")
    return dict(fields)


def sources_of(chunks: Sequence[Chunk], fields: Fields) -> list[Source]:
    """One source a chunk, named by its id if each has one of its own, else by its position."""
    ids = [(chunk.id or "").strip() for chunk in chunks]
    if "" in ids or len(set(ids)) < len(ids):
        ids = [f"document {number}" for number in range(1, len(chunks) + 1)]
    return [
        Source(source_id, chunk.text, **_details(chunk, fields))
        for source_id, chunk in zip(ids, chunks, strict=True)
    ]


def notes_on_kept(selection: Selection, keep_off_topic: bool) -> dict[str, dict[str, Any]]:
    """By the id of each source that stays: its verdict, and the question's status and warnings."""
    result = selection.to_dict()
    shared = {"status": result["status"], "warnings": result["warnings"]}
    return {
        verdict["source_id"]: verdict | shared
        for verdict in result["verdicts"]
        if verdict["kept"] or (keep_off_topic and verdict["kind"] == Kind.OFF_TOPIC)
    }


def _details(chunk: Chunk, fields: Fields) -> dict[str, Any]:
    found = ((name, chunk.metadata.get(key)) for name, key in {**_UNLESS_MAPPED, **fields}.items())
    details: dict[str, Any] = {name: str(value) for name, value in found if not _is_blank(value)}
    if "url" not in details:
        details.setdefault("origin", chunk.parent)
    with contextlib.suppress(KeyError, ValueError):  # Source says what is wrong with it
        details["trust"] = float(details["trust"])
    return details


def _is_blank(value: Any) -> bool:
    """A data frame's empty cell is NaN. As an origin, it would make one voter of all such rows."""
    return value in (None, "") or (isinstance(value, float) and math.isnan(value))
