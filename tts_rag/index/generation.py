"""One generation, opened for searching."""

from __future__ import annotations

import functools
import sqlite3
import threading
from collections.abc import Hashable
from pathlib import Path
from typing import Self

from safetensors import SafetensorError

from tts_rag.errors import StorageError, TTSRagError
from tts_rag.filing.editions import Editions
from tts_rag.index.catalog import Catalog
from tts_rag.index.devices import gpu_number
from tts_rag.index.folder import REBUILD, current_generation
from tts_rag.index.manifest import MANIFEST, Manifest
from tts_rag.index.ranking import ADAPTER, Ranker
from tts_rag.index.where import Where, as_sql, matching_passages
from tts_rag.records import Hit
from tts_rag.settings import Settings

_LARGEST_FILE_CHECKED = 256 << 20  # bytes; an update checks the larger ones too
_RECENT_FILTERS = 16


class Generation:
    """It never changes. Threads may share it."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self._folder = path.parents[1]
        gpu = gpu_number(settings.index_device)
        self.manifest = Manifest.read(path, checked_up_to=_LARGEST_FILE_CHECKED)
        encoder = self.manifest.load_encoder(settings, self._folder)
        try:
            self._identity = _identity(path)
            aligned = ADAPTER in self.manifest.files
            self.ranker = Ranker.load(path, encoder, aligned=aligned, gpu=gpu)
            self.catalog = Catalog(path)
            if self.manifest.passages != len(self.ranker.dense):
                raise ValueError("its manifest and its vectors differ in number")
        except TTSRagError:
            raise
        except (OSError, ValueError, RuntimeError, SafetensorError, sqlite3.Error) as error:
            raise StorageError(
                f"The index {self._folder} is damaged ({error}). {REBUILD}"
            ) from None
        # A filter costs a pass over the catalog, and a server meets the same few again and again.
        matching = functools.partial(matching_passages, self.catalog, self.manifest.passages)
        self._allowed = functools.lru_cache(_RECENT_FILTERS)(matching)
        self._editions: dict[Hashable, Editions] = {}
        self._grouping = threading.Lock()

    @classmethod
    def current(cls, folder: Path, settings: Settings) -> Self:
        while path := current_generation(folder):
            try:
                return cls(path, settings)
            except StorageError:
                if current_generation(folder) == path:  # else a build just replaced it
                    raise
        raise StorageError(f"The first build of {folder} has not finished. Run `tts-rag index`.")

    def search(self, query: str, k: int, where: Where | None) -> list[Hit]:
        condition, values = as_sql(where)
        allowed = self._allowed(condition, *values) if where else None
        if not self.manifest.passages:
            return []
        numbers, scores = self.ranker.rank(query, min(k, self.manifest.passages), allowed)
        return self.catalog.hits(numbers.tolist(), scores.tolist())

    def editions(self, settings: Settings) -> Editions:
        key = settings.superseded, tuple(settings.trust.items()), settings.prefer_newest
        with self._grouping:
            if key not in self._editions:
                self._editions[key] = self.catalog.editions(settings)
            return self._editions[key]

    def is_superseded(self) -> bool:
        try:
            current = current_generation(self._folder)
            return current is not None and _identity(current) != self._identity
        except (StorageError, OSError):  # nothing there could be opened instead
            return False


def _identity(generation: Path) -> tuple[str, int]:
    """A folder that is deleted and built again starts from generation 1 again."""
    return generation.name, (generation / MANIFEST).stat().st_mtime_ns
