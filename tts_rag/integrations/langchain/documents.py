"""Between LangChain's documents and sources."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from langchain_core.documents import Document

from tts_rag.errors import InputError
from tts_rag.records import Passage, Source

Fields = Mapping[str, str]  # a source's field -> the metadata key that holds it

_MAPPABLE = ("origin", "url", "date", "trust", "language", "title")
_UNLESS_MAPPED = {"title": "title"}  # every other field weighs a vote, or can


def checked_fields(fields: Fields) -> dict[str, str]:
    for name in fields:
        if name not in _MAPPABLE:
            raise InputError(f"`fields` maps {name!r}. Choose among {', '.join(_MAPPABLE)}.")
    return dict(fields)


def as_sources(documents: Iterable[Document], fields: Fields) -> list[Source]:
    """One source a document, named by its id if each has one of its own, else by its position."""
    given = list(documents) if isinstance(documents, Iterable) else [documents]
    if not all(isinstance(document, Document) for document in given):
        raise InputError("`documents` holds something else than Documents. Give a list of them.")
    ids = [(document.id or "").strip() for document in given]
    if "" in ids or len(set(ids)) < len(ids):
        ids = [f"document {number}" for number in range(1, len(given) + 1)]
    return [
        Source(source_id, document.page_content, **_details(document, fields))
        for source_id, document in zip(ids, given, strict=True)
    ]


def as_document(source: Source, passages: Sequence[Passage]) -> Document:
    details = {
        "source": source.id,
        "origin": source.origin,
        "title": source.title,
        "url": source.url,
        "date": source.date and str(source.date),
        "location": passages[0].location,
    }
    return Document(
        "\n\n".join(passage.text for passage in passages),
        id=source.id,
        metadata={**source.metadata, **{key: value for key, value in details.items() if value}},
    )


def _details(document: Document, fields: Fields) -> dict[str, Any]:
    found = (
        (name, document.metadata.get(key)) for name, key in {**_UNLESS_MAPPED, **fields}.items()
    )
    details: dict[str, Any] = {name: str(value) for name, value in found if not _is_blank(value)}
    with contextlib.suppress(KeyError, ValueError):  # Source says what is wrong with it
        details["trust"] = float(details["trust"])
    return details


def _is_blank(value: Any) -> bool:
    """A data frame's empty cell is NaN. As an origin, it would make one voter of all such rows."""
    return value in (None, "") or (isinstance(value, float) and math.isnan(value))
