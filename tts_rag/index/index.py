"""The public index: build, open, search."""

from __future__ import annotations

import operator
import os
import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError

from tts_rag.errors import InputError, StorageError
from tts_rag.index.build import BuildReport, build_generation
from tts_rag.index.catalog import Catalog, StoredSource
from tts_rag.index.folder import REBUILD, current_generation, sole_writer
from tts_rag.index.manifest import Manifest
from tts_rag.index.ranking import ADAPTER, Ranker
from tts_rag.index.where import Where, as_sql, both, matching_passages
from tts_rag.ingest.files import find_root
from tts_rag.records import Hit, Source
from tts_rag.settings import Settings

Location = str | os.PathLike[str]


class Index:
    """Passages that can be searched in any language. Get one from `build` or `open`.

    It keeps the generation that it opened, whatever is built later. Threads may share it.
    """

    def __init__(self, generation: Path, settings: Settings) -> None:
        self.path = generation.parents[1]
        self._generation = generation
        self.report: BuildReport | None = None  # of the build that returned this index
        self._manifest = Manifest.read(generation)
        encoder = self._manifest.load_encoder(settings, self.path)
        try:
            self._ranker = Ranker.load(generation, encoder, aligned=ADAPTER in self._manifest.files)
            self._catalog = Catalog(generation)
        except (OSError, ValueError, RuntimeError, SafetensorError, sqlite3.Error) as error:
            raise StorageError(f"The index {self.path} is damaged ({error}). {REBUILD}") from None
        self._cleanups: list[Callable[[], object]] = [weakref.finalize(self, self._catalog.close)]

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
        roots, sources = _sort_inputs(inputs)
        folder = _absolute(tempfile.mkdtemp(prefix="tts-rag-") if out is None else out)
        try:
            with sole_writer(folder):
                report = build_generation(folder, roots, sources, settings)
                index = cls.open(folder, settings=settings)
        except BaseException:
            if out is None:
                shutil.rmtree(folder, ignore_errors=True)
            raise
        if out is None:
            index._cleanups.append(weakref.finalize(index, shutil.rmtree, folder, True))
        index.report = report
        return index

    @classmethod
    def open(cls, path: Location, *, settings: Settings | None = None) -> Self:
        settings = settings or Settings.load()
        folder = _absolute(path)
        while generation := current_generation(folder):
            try:
                return cls(generation, settings)
            except StorageError:
                if current_generation(folder) == generation:  # else a build just replaced it
                    raise
        raise StorageError(f"The first build of {folder} has not finished. Run `tts-rag index`.")

    def search(self, query: str, k: int = 10, where: Mapping[str, Any] | None = None) -> list[Hit]:
        """Return the best k passages among those that meet `where`, best first."""
        if not isinstance(query, str) or not query.strip():
            raise InputError("The query is empty. Give some words to search for.")
        if not hasattr(k, "__index__") or k < 1:
            raise InputError(f"k is {k!r}. Give a whole number of 1 or more.")
        allowed = None if where is None else matching_passages(self._catalog, where, len(self))
        if not len(self):
            return []
        query = query.encode("utf-8", "replace").decode()
        numbers, scores = self._ranker.rank(query, min(operator.index(k), len(self)), allowed)
        return self._catalog.hits(numbers.tolist(), scores.tolist())

    # The next three serve the pipeline, the audit and the server. They are not public.

    def stored_source(self, source_id: str, where: Where | None = None) -> StoredSource | None:
        return next(self.stored_sources(both({"id": source_id}, where)), None)

    def stored_sources(self, where: Where | None = None) -> Iterator[StoredSource]:
        """Yield every source with those of its passages that meet `where`, in order."""
        return self._catalog.stored(*as_sql(where))

    def is_superseded(self) -> bool:
        """Whether a build has published another generation since this one was opened."""
        return current_generation(self.path) != self._generation

    def close(self) -> None:
        """Release the files, and remove a temporary index."""
        for cleanup in self._cleanups:
            cleanup()

    def __len__(self) -> int:
        """The number of passages."""
        return self._manifest.passages

    def __bool__(self) -> bool:
        return True  # an empty index is still an index

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Index {self.path}: {self._manifest.sources} sources, {len(self)} passages>"


def _absolute(path: Location) -> Path:
    return Path(path).expanduser().absolute()


def _sort_inputs(inputs: Any) -> tuple[list[Path], list[Source]]:
    single = isinstance(inputs, str | os.PathLike | Source) or not isinstance(inputs, Iterable)
    roots: dict[Path, Path] = {}
    sources = []
    for item in [inputs] if single else inputs:
        if isinstance(item, Source):
            sources.append(item)
        elif isinstance(item, str | os.PathLike):
            root = find_root(item)
            roots.setdefault(root.resolve(), root)
        else:
            raise InputError(f"Cannot index {repr(item)[:60]}. Give paths or Source objects.")
    # A path inside another is read once, with the outer one.
    outermost = [root for real, root in roots.items() if roots.keys().isdisjoint(real.parents)]
    return outermost, sources
