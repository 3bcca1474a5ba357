"""What readers give back."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from babel.core import Locale, get_global

from tts_rag.ingest.dates import read_date
from tts_rag.records import Source
from tts_rag.text.languages import base_language

_DETAILS = {
    "title": ("title",),
    "url": ("url",),
    "language": ("language", "lang"),
    "date": ("date",),
}
VALID_FROM = (
    *("valid_from", "valid-from", "valid from", "effective", "effective_date", "effective-date"),
    *("effective date", "gültig ab", "gültig_ab", "施行日"),
)
# These weigh a source's vote, so a document may not set them for itself.
_NOT_ITS_OWN = ("trust", "origin")


@dataclass(frozen=True, slots=True)
class File:
    path: Path
    name: str  # its source id
    encoding: str | None = None  # of a text file, once that is settled


@dataclass(frozen=True, slots=True)
class Member:
    """A file in an archive, or an attachment."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]
    mail: Source | None = None  # the one that it came with, whose vote it shares


@dataclass(frozen=True, slots=True)
class Layout:
    """Where the parts of a text stand in its file. Offsets count characters of the text."""

    places: tuple[tuple[int, str], ...] = ()  # where each page, slide or row starts
    unit: Literal["line", "paragraph"] = "line"  # what is counted in a file without places
    lines: tuple[tuple[int, int], ...] = ()  # the file's line, where counting would miss it


@dataclass(frozen=True, slots=True)
class Document:
    source: Source
    place: str  # for messages: its file, and a record's line
    location: str | None = None  # a record's place in its file, which all its passages share
    layout: Layout = Layout()


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, or a row or page of one, that is not in the index."""

    path: str
    reason: str
    failed: bool = False  # it could not be read, as against having nothing to index


@dataclass(frozen=True, slots=True)
class Doubt:
    """What the user should know of a document that is in the index."""

    message: str


Reading = Document | Skipped | Doubt


def describe(source_id: str, text: str, fields: Mapping[Any, Any]) -> tuple[Source, str | None]:
    """Make a source from its text and its front matter or record fields.

    Also return what is wrong with its date, if anything.
    """
    metadata = {str(key): value for key, value in fields.items()}
    for name in _NOT_ITS_OWN:
        take(metadata, (name,))
    details: dict[str, Any] = {}
    for name, spellings in _DETAILS.items():
        value = take(metadata, spellings)
        if isinstance(value, list | dict):
            metadata[name] = value
        elif value is not None and str(value).strip():
            details[name] = str(value).strip()
    if "language" in details and not _is_language_tag(details["language"]):
        metadata["language"] = details.pop("language")  # such as "English": it is detected instead
    doubt = None
    since = take(dict(metadata), VALID_FROM) if metadata else None
    if since and (valid := read_date(str(since), details.get("language"), text)):
        metadata["valid_from"] = valid
        details.setdefault("date", valid)
    if written := details.get("date"):
        details["date"] = read_date(written, details.get("language"), text)
        if details["date"] is None:
            metadata["date"] = written
            doubt = unclear(written)
    return Source(source_id, text, source_id, metadata=metadata, **details), doubt


@functools.lru_cache(1024)
def _is_language_tag(written: str) -> bool:
    code = base_language(written)
    return code in Locale("en").languages or code in get_global("language_aliases")


def unclear(date: str) -> str:
    return f"the date {date[:80]!r} is unclear. Write it as 2024-03-01."


def take(fields: dict[str, Any], spellings: tuple[str, ...]) -> Any:
    """Remove and return the first field of these names that has a value, in any letter case."""
    for spelling in spellings:
        for key in [key for key in fields if key.strip().lower() == spelling]:
            if (value := fields.pop(key)) not in (None, ""):
                return value
    return None
