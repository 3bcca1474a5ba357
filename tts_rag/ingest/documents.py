"""What readers give back."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tts_rag.errors import InputError
from tts_rag.records import Source

_DETAILS = {
    "title": ("title",),
    "url": ("url",),
    "language": ("language", "lang"),
    "date": ("date",),
}
# These weigh a source's vote, so a document may not set them for itself.
_NOT_ITS_OWN = ("trust", "origin")


@dataclass(frozen=True, slots=True)
class Document:
    source: Source
    place: str  # for messages: its file, and a record's line
    location: str | None = None  # a record's place in its file, which all its passages share


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, or a row of one, that is not in the index."""

    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Doubt:
    """A detail that was left out of a document that is in the index."""

    message: str


Reading = Document | Skipped | Doubt


def describe(
    source_id: str, text: str, fields: Mapping[Any, Any], place: str, location: str | None = None
) -> Iterator[Reading]:
    """Make a document from its text and its front matter or record fields."""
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
    if written := details.get("date"):
        details["date"] = _iso_date(written)
        if details["date"] is None:
            metadata["date"] = written
            yield Doubt(f"{place}: the date {written!r} is unclear. Write it as 2024-03-01.")
    yield Document(
        Source(source_id, text, source_id, metadata=metadata, **details), place, location
    )


def take(fields: dict[str, Any], spellings: tuple[str, ...]) -> Any:
    """Remove and return the first field of these names that has a value, in any letter case."""
    for spelling in spellings:
        for key in [key for key in fields if key.strip().lower() == spelling]:
            if (value := fields.pop(key)) not in (None, ""):
                return value
    return None


def _iso_date(written: str) -> str | None:
    """Read a date only if it has one reading: 01/02/2024 has two."""
    try:
        Source("date", "", date=written)
    except InputError:
        pass
    else:
        return written
    if not re.search(r"(?<!\d)\d{4}(?!\d)", written):
        return None

    import dateparser

    orders = ("YMD",) if re.match(r"\d{4}", written) else ("DMY", "MDY")
    strict = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    readings = [dateparser.parse(written, settings={**strict, "DATE_ORDER": o}) for o in orders]
    days: set[datetime.date] = {reading.date() for reading in readings if reading}
    return days.pop().isoformat() if len(days) == 1 else None
