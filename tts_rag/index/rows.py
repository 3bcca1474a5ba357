"""Files, sources and passages as the catalog stores them."""

from __future__ import annotations

import hashlib
import json
from typing import Any, NamedTuple

import orjson

from tts_rag.ingest.documents import Document, Layout


class FileRow(NamedTuple):
    root: str
    name: str
    stamp: str | None  # its size and times, while they can vouch for `key`
    key: bytes  # a digest of its content and of all that its reading depends on
    notes: bytes  # what its reading reported, to be reported again while it is unchanged


class SourceRow(NamedTuple):
    id: str
    digest: bytes  # of its text and of how that is laid out
    origin: str
    title: str | None
    url: str | None
    date: str | None
    day: str | None
    language: str | None
    trust: float
    metadata: str
    recipe: str | None  # how its passages were made
    root: str | None = None  # the path that it was read under; None if it was given as an object
    file: str | None = None  # the name of its file there

    @classmethod
    def of(cls, document: Document, recipe: str) -> SourceRow:
        """Raises TypeError for broken Unicode, before SQLite or the tokenizer meets it."""
        source = document.source
        orjson.dumps([source.id, source.origin, source.title, source.url])
        content = [source.text, source.language, document.location]
        if document.layout != Layout():
            content.append(str(document.layout))
        day = source.day.isoformat() if source.day else None
        return cls(
            source.id,
            hashlib.sha256(orjson.dumps(content)).digest(),
            source.origin or source.id,
            source.title,
            source.url,
            date=source.date if isinstance(source.date, str) else day,
            day=day,
            language=source.language,
            trust=float(source.trust),
            metadata=json.dumps(_storable(source.metadata)),
            recipe=recipe,
        )

    @property
    def is_row(self) -> bool:
        """Whether its id is not simply a file's name, and so may give way to another source's."""
        return self.file not in (None, self.id)

    def says_the_same(self, other: SourceRow) -> bool:
        return self._replace(recipe=other.recipe, root=other.root, file=other.file) == other


class PassageRow(NamedTuple):
    text: str
    location: str | None
    language: str
    headings: str | None  # a JSON list
    terms: bytes | None  # these two are kept so that an update need not work them out again
    subwords: bytes | None


class Prepared(NamedTuple):
    """A source that is ready for the catalog."""

    source: SourceRow
    passages: list[PassageRow]
    place: str = ""  # for messages


def read_headings(stored: str | None) -> tuple[str, ...]:
    return tuple(orjson.loads(stored)) if stored else ()


def _storable(value: Any) -> Any:
    """Metadata is stored as JSON. What JSON lacks, such as a date, becomes its text."""
    if hasattr(value, "items"):
        return {str(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_storable(item) for item in value]
    try:
        return orjson.loads(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))
    except TypeError:
        return str(value).encode("utf-8", "replace").decode()
