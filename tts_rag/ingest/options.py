"""The settings that decide what is read, and how."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tts_rag.errors import InputError

if TYPE_CHECKING:
    from tts_rag.settings import Settings

# Change it with what a reader gives for a file, so that updates read their files again.
_VERSION = 2
_FIELDS = ("id", "text", "title", "url", "date", "language", "origin", "trust")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    exclude: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)  # by a source's field
    hidden_text: bool = False

    def __post_init__(self) -> None:
        for name in self.columns:
            if name not in _FIELDS:
                raise InputError(
                    f"The setting columns maps {name!r}, which is not a field of a source. "
                    f"Write FIELD=COLUMN, where FIELD is one of {', '.join(_FIELDS)}."
                )

    @classmethod
    def of(cls, settings: Settings) -> ReadOptions:
        columns = {name.strip().lower(): column for name, column in settings.columns.items()}
        return cls(tuple(settings.exclude), columns, settings.hidden_text)

    @property
    def fingerprint(self) -> str:
        """While this stays the same, an unchanged file gives the same documents."""
        return repr((_VERSION, sorted(self.columns.items()), self.hidden_text))
