"""The public index: build, open, search, add, delete."""

from __future__ import annotations

import functools
import operator
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from tts_rag.errors import InputError
from tts_rag.filing.editions import Editions
from tts_rag.index.build import BuildReport, build_generation
from tts_rag.index.catalog import JOINED, Catalog, StoredSource
from tts_rag.index.dense_types import checked_type
from tts_rag.index.devices import gpu_number
from tts_rag.index.folder import current_generation, sole_writer
from tts_rag.index.generation import Generation
from tts_rag.index.inputs import Inputs
from tts_rag.index.where import Where, as_sql, both
from tts_rag.ingest.options import ReadOptions
from tts_rag.records import Hit, Source
from tts_rag.settings import Settings

Location = str | os.PathLike[str]


class Index:
    """Passages that can be searched in any language. Get one from `build` or `open`.

    It sees its own `add` and `delete`, and no other build until then. Threads may share it.
    """

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.path = folder
        self.report: BuildReport | None = None  # of its last build, addition or deletion
        self._settings = settings
        self._generation = Generation.current(folder, settings)
        self._writing = threading.Lock()
        self._remove: Callable[[], object] = lambda: None

    @classmethod
    def build(
        cls,
        inputs: Location | Source | Iterable[Location | Source],
        out: Location | None = None,
        *,
        settings: Settings | None = None,
    ) -> Self:
        """Index files, folders and sources in `out`, or in a temporary folder.

        If `out` holds an index, it is updated: the paths given are synchronised, a source
        replaces the one with its id, and everything else stays.
        """
        settings = settings or Settings.load()
        # Wrong settings are refused now, and not after hours of embedding.
        checked_type(settings.index_type)
        gpu_number(settings.index_device)
        ReadOptions.of(settings)
        given = Inputs(inputs)
        folder = _absolute(tempfile.mkdtemp(prefix="tts-rag-") if out is None else out)
        try:
            with sole_writer(folder):
                report = build_generation(folder, given.roots(), given.sources, settings)
                index = cls(folder, settings)
        except BaseException:
            if out is None:
                shutil.rmtree(folder, ignore_errors=True)
            raise
        if out is None:
            index._remove = weakref.finalize(index, shutil.rmtree, folder, True)
        index.report = report
        return index

    @classmethod
    def open(cls, path: Location, *, settings: Settings | None = None) -> Self:
        return cls(_absolute(path), settings or Settings.load())

    def search(self, query: str, k: int = 10, where: Mapping[str, Any] | None = None) -> list[Hit]:
        """Return the best k passages among those that meet `where`, best first."""
        if not isinstance(query, str) or not query.strip():
            raise InputError("The query is empty. Give some words to search for.")
        if not hasattr(k, "__index__") or k < 1:
            raise InputError(f"k is {k!r}. Give a whole number of 1 or more.")
        query = query.encode("utf-8", "replace").decode()
        return self._generation.search(query, operator.index(k), where)

    def add(self, inputs: Location | Source | Iterable[Location | Source]) -> BuildReport:
        """Update the index on disk as `build` does. Each call writes a generation, so batch."""
        given = Inputs(inputs)
        return self._update(given.roots(), given.sources)

    def delete(
        self, ids: str | Iterable[str] | None = None, *, where: Mapping[str, Any] | None = None
    ) -> BuildReport:
        """Remove the sources with these ids, or those with a passage that meets `where`."""
        if (ids is None) == (where is None) or (ids is None and not as_sql(where)[1]):
            raise InputError("Give either the ids to delete or a `where` with a condition.")
        if ids is None:
            return self._update(deleted=functools.partial(_matching_ids, as_sql(where)))
        wanted = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else list(ids)
        if strays := [item for item in wanted if not isinstance(item, str)]:
            raise InputError(f"Cannot delete {repr(strays[0])[:60]}. Give source ids.")
        return self._update(deleted=functools.partial(_known_ids, wanted))

    # From here to `close`, these serve the pipeline, the audit and the server. They are not public.

    def stored_source(self, source_id: str, where: Where | None = None) -> StoredSource | None:
        return next(self.stored_sources(both({"id": source_id}, where)), None)

    def stored_sources(self, where: Where | None = None) -> Iterator[StoredSource]:
        """Yield every source with those of its passages that meet `where`, in order."""
        return self._generation.catalog.stored(*as_sql(where))

    def ids(self, where: Where, within: Where | None = None) -> set[str]:
        """Return the ids of the sources that meet both conditions."""
        return _matching_ids(as_sql(both(where, within)), self._generation.catalog)

    def editions(self, settings: Settings) -> Editions:
        return self._generation.editions(settings)

    def files_named(self, words: Iterable[str]) -> list[str]:
        return self._generation.catalog.files_named(words)

    @property
    def encoder_name(self) -> str:
        return self._generation.manifest.encoder

    def is_superseded(self) -> bool:
        """Whether a build has published another generation since this one was opened."""
        return self._generation.is_superseded()

    def close(self) -> None:
        """Release the files, and remove a temporary index."""
        self._generation.catalog.close()
        self._remove()

    def _update(
        self,
        roots: Iterable[Path] = (),
        sources: Iterable[Source] = (),
        deleted: Callable[[Catalog], set[str]] | None = None,
    ) -> BuildReport:
        with self._writing:
            # These raise if the index is closed or gone: neither is a reason to start a new one.
            self._generation.catalog.query("SELECT 1")
            current_generation(self.path)
            with sole_writer(self.path):
                report = build_generation(
                    self.path, roots, sources, self._settings, deleted=deleted
                )
                # Searches under way finish on the old generation, which is then released.
                self._generation = Generation.current(self.path, self._settings)
            self.report = report
        return report

    def __len__(self) -> int:
        """The number of passages."""
        return self._generation.manifest.passages

    def __bool__(self) -> bool:
        return True  # an empty index is still an index

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        sources = self._generation.manifest.sources
        return f"<Index {self.path}: {sources} sources, {len(self)} passages>"


def _absolute(path: Location) -> Path:
    return Path(path).expanduser().absolute()


def _matching_ids(clause: tuple[str, list[Any]], catalog: Catalog) -> set[str]:
    rows = catalog.query(f"SELECT DISTINCT s.id FROM {JOINED} WHERE {clause[0]}", *clause[1])
    return {source_id for (source_id,) in rows}


def _known_ids(wanted: list[str], catalog: Catalog) -> set[str]:
    found = _matching_ids(as_sql({"id": wanted}), catalog)
    if absent := [source_id for source_id in wanted if source_id not in found]:
        raise InputError(
            f"The index has no source {absent[0]!r}, so nothing was deleted. "
            'Check the id, or use where={"id": [...]}, which passes over absent ones.'
        )
    return found
