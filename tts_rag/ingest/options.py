"""The settings that decide what is read, and how."""

from __future__ import annotations

import functools
import importlib.util
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from tts_rag.errors import InputError

if TYPE_CHECKING:
    from tts_rag.settings import Settings

_FIELDS = ("id", "text", "title", "url", "date", "language", "origin", "trust")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    exclude: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)  # by a source's field
    hidden_text: bool = False
    encodings: Mapping[str, str] = field(default_factory=dict, hash=False)  # by pattern

    def __post_init__(self) -> None:
        for name in self.columns:
            if name not in _FIELDS:
                raise InputError(
                    f"The setting columns maps {name!r}, which is not a field of a source. "
                    f"Write FIELD=COLUMN, where FIELD is one of {', '.join(_FIELDS)}."
                )
        for name in self.encodings.values():
            try:
                "a".encode(name)
            except (LookupError, ValueError):
                raise InputError(
                    f"The setting encoding is {name!r}. Give a name such as cp1250 or shift_jis."
                ) from None

    @classmethod
    def of(cls, settings: Settings) -> ReadOptions:
        columns = {name.strip().lower(): column for name, column in settings.columns.items()}
        given = settings.encoding or {}
        encodings = {"*": given} if isinstance(given, str) else given
        return cls(tuple(settings.exclude), columns, settings.hidden_text, encodings)

    def encoding_for(self, name: str) -> str | None:
        """The longest pattern decides that matches the file's name or a folder's."""
        for pattern in sorted(self.encodings, key=len, reverse=True):
            if fnmatchcase(f"/{name}/".lower(), f"*/{pattern.strip('/').lower()}/*"):
                return self.encodings[pattern]
        return None


@functools.cache
def has_ocr() -> bool:
    return all(importlib.util.find_spec(name) for name in ("rapidocr", "onnxruntime"))
