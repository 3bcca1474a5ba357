"""What a build is given: paths and sources, which may come from a generator of any length."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from tts_rag.errors import InputError
from tts_rag.ingest.files import find_root, lists
from tts_rag.records import Source


class Inputs:
    def __init__(self, given: Any) -> None:
        single = isinstance(given, str | os.PathLike | Source) or not isinstance(given, Iterable)
        self._roots: dict[Path, Path] = {}
        items = [given] if single else given
        # A list is checked before anything is loaded or written.
        sources = self._sort(items)
        self.sources: Iterable[Source] = list(sources) if isinstance(items, Collection) else sources

    def roots(self) -> Iterator[Path]:
        """Complete once `sources` is used up. A path inside another is read with the outer one."""
        for real, root in self._roots.items():
            if not any(lists(outer, real) for outer in self._roots.keys() & real.parents):
                yield root

    def _sort(self, items: Iterable[Any]) -> Iterator[Source]:
        try:
            for item in items:
                if isinstance(item, Source):
                    yield item
                elif isinstance(item, str | os.PathLike):
                    root = find_root(item)
                    self._roots.setdefault(root.resolve(), root)
                else:
                    raise InputError(
                        f"Cannot index {repr(item)[:60]}. Give paths or Source objects."
                    )
        except (OSError, sqlite3.Error) as error:  # else it would pass for the index's own
            raise InputError(f"Cannot read the inputs ({error}). Check them.") from error
