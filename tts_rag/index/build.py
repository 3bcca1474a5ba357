"""Building an index's next generation: read, embed, write the search files, publish."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tts_rag.encoding.adapter import Adapter, adapt, shipped_adapter
from tts_rag.encoding.cache import VectorCache
from tts_rag.encoding.encoder import Encoder, load_encoder
from tts_rag.encoding.progress import Progress
from tts_rag.filing.pages import date_of
from tts_rag.index import terms
from tts_rag.index.catalog import Catalog
from tts_rag.index.dense_types import FEWEST, checked_type, choose_type, write_dense
from tts_rag.index.devices import own_device
from tts_rag.index.engine import Engine, start_engine
from tts_rag.index.folder import CACHE, WORK_LOG, current_generation, next_generation, publish
from tts_rag.index.lexical import LexicalIndex
from tts_rag.index.manifest import Manifest
from tts_rag.index.preparing import prepare, recipe
from tts_rag.index.ranking import ADAPTER
from tts_rag.index.rows import Prepared
from tts_rag.index.scanning import Scanner
from tts_rag.index.subwords import SubwordIndex
from tts_rag.index.sync import OBJECT, Synchroniser
from tts_rag.index.worklog import WorkLog
from tts_rag.ingest import passages
from tts_rag.ingest.documents import Document, Skipped
from tts_rag.ingest.files import lists
from tts_rag.ingest.options import ReadOptions
from tts_rag.records import Source
from tts_rag.settings import Settings


@dataclass(frozen=True, slots=True)
class BuildReport:
    sources: int
    passages: int
    added: int  # these four count sources
    changed: int
    unchanged: int
    removed: int
    embedded: int  # passages whose text was new
    skipped: tuple[Skipped, ...]
    warnings: tuple[str, ...]
    index_type: str
    dated: int = 0  # these three count all sources; a year in the path is a date
    undated: int = 0
    superseded: int = 0

    def to_dict(self) -> dict[str, Any]:
        fields = {item.name: getattr(self, item.name) for item in dataclasses.fields(self)}
        skipped = [{"path": skip.path, "reason": skip.reason} for skip in self.skipped]
        return {**fields, "skipped": skipped, "warnings": list(self.warnings)}


def build_generation(
    folder: Path,
    roots: Iterable[Path],
    sources: Iterable[Source],
    settings: Settings,
    *,
    deleted: Callable[[Catalog], Collection[str]] | None = None,
    aligned: bool = True,
    shared_cache: Path | None = None,
) -> BuildReport:
    """Write and publish a generation, unless nothing has changed. The caller holds the write lock.

    `deleted` picks ids from the old catalog. Evaluation leaves the shipped adapter out, and shares
    one cache among its many indexes.
    """
    with ExitStack() as stack:
        build = _Build(folder, settings, aligned, stack)
        # An index keeps its vectors on any CPU: precision hardly changes them.
        cache = VectorCache(shared_cache or folder / CACHE, any_precision=shared_cache is None)
        stack.callback(cache.close)
        reading = build.read(roots, sources, deleted(build.old) if deleted and build.old else ())
        manifest = build.describe()
        dated, superseded = build.count_dated(), build.count_superseded()
        embedded = 0
        if reading.altered or manifest != build.old_manifest:
            embedded = build.embed(cache)
            build.write_search_files(manifest, cache)
            publish(build.generation)
            if shared_cache is None:
                with contextlib.suppress(sqlite3.Error):  # the index is whole without it
                    cache.forget_unused()
    (folder / WORK_LOG).unlink()
    if (asked := manifest.index_type_asked) not in ("auto", manifest.index_type):
        reading.warnings.append(
            f"The index is flat until it has the {FEWEST[asked]:,} passages that {asked} needs."
        )
    return BuildReport(
        manifest.sources,
        manifest.passages,
        **{kind: reading.changes[kind] for kind in ("added", "changed", "unchanged", "removed")},
        embedded=embedded,
        skipped=tuple(reading.skipped),
        warnings=tuple(reading.warnings),
        index_type=manifest.index_type,
        dated=dated,
        undated=manifest.sources - dated,
        superseded=superseded,
    )


class _Build:
    """The steps of one build. Each streams its passages from and to the disk."""

    def __init__(self, folder: Path, settings: Settings, aligned: bool, stack: ExitStack) -> None:
        self._settings, self._stack = settings, stack
        self._options = ReadOptions.of(settings)
        self._asked = checked_type(settings.index_type)
        previous = current_generation(folder)
        self.old_manifest = before = Manifest.read(previous) if previous else None
        self._encoder: Encoder
        if previous and before:
            self._encoder = before.load_encoder(settings, folder)
            self._adapter = Adapter.load(previous / ADAPTER) if ADAPTER in before.files else None
            if "index_type" not in settings.model_fields_set:
                self._asked = before.index_type_asked
        else:
            self._encoder = load_encoder(
                settings.encoder, own_device(settings), precision=settings.precision
            )
            self._adapter = shipped_adapter(self._encoder.name) if aligned else None
        self.generation = stack.enter_context(next_generation(folder))
        self._progress = stack.enter_context(Progress())
        self._log = stack.enter_context(closing(WorkLog(folder / WORK_LOG, self._encoder.revision)))
        self.old = stack.enter_context(closing(Catalog(previous))) if previous else None
        self._new = stack.enter_context(closing(Catalog(self.generation, create=True)))

    def read(
        self, roots: Iterable[Path], sources: Iterable[Source], deleted: Collection[str]
    ) -> Synchroniser:
        advance = self._progress.stage("Reading", None)
        reading = Synchroniser(self._new, self.old, self._log, self._encoder)
        documents = (Document(source, OBJECT) for source in sources)
        for entry in prepare(documents, self._encoder, self._earlier):
            reading.add_object(entry)
            advance(1)
        scanner = Scanner(
            self._options, recipe(self._encoder), self.old, self._log, lambda: self._engine, advance
        )
        roots = list(roots)
        all_roots = [*roots, *self._roots_beside(roots)]
        for root in roots:
            reading.add_root(root, scanner.scan(root, all_roots))
        self._log.commit()
        reading.finish(deleted)
        return reading

    def describe(self) -> Manifest:
        count = self._new.count("passages")
        return Manifest(
            encoder=self._encoder.name,
            revision=self._encoder.revision,
            chunking=passages.METHOD,
            passage_tokens=passages.passage_limit(self._encoder),
            terms=terms.METHOD,
            sources=self._new.count("sources"),
            passages=count,
            index_type=choose_type(self._asked, count),
            index_type_asked=self._asked,
        )

    def count_dated(self) -> int:
        pages = self._new.pages("SELECT id, date FROM sources")
        return sum(date_of(*row) is not None for page in pages for row in page)

    def count_superseded(self) -> int:
        ids = (row[0] for page in self._new.pages("SELECT id FROM sources") for row in page)
        return sum(1 for _ in self._new.editions(self._settings).superseded(ids))

    def embed(self, cache: VectorCache) -> int:
        """Put the vectors that the cache lacks into it, and return their number."""
        encoder, prompt = self._encoder, self._encoder.prompts.passage
        batches = cache.missing(encoder, self._texts("Embedding"), prompt)
        if (first := next(batches, None)) is None:
            return 0
        done = self._engine.embed(itertools.chain([first], batches))
        return sum(cache.store(encoder, texts, prompt, vectors) for texts, vectors in done)

    def write_search_files(self, manifest: Manifest, cache: VectorCache) -> None:
        encoder, generation = self._encoder, self.generation
        vectors = (
            adapt(cache.embed(encoder, texts, encoder.prompts.passage)[0], self._adapter)
            for texts in self._texts("Writing")
        )
        write_dense(generation, manifest.index_type, vectors, encoder.width)
        hashed = (row[0] for page in self._new.column("terms") for row in page)
        LexicalIndex.write(generation, LexicalIndex.pieces(hashed, scratch=generation))
        SubwordIndex.write(generation, SubwordIndex.pieces(self._new.column("subwords, language")))
        if self._adapter:
            self._adapter.save(generation / ADAPTER)
        manifest.write(generation)

    @functools.cached_property
    def _engine(self) -> Engine:
        """Started only when there is work for it."""
        engine = start_engine(self._settings, self._encoder, self._earlier)
        return self._stack.enter_context(closing(engine))

    def _roots_beside(self, given: list[Path]) -> list[Path]:
        """Those indexed before that stay as they are. A link must not rename their files."""
        sql = "SELECT DISTINCT root FROM sources WHERE root IS NOT NULL"
        rows = self.old.query(sql) if self.old and given else []
        real = [root.resolve() for root in given]
        earlier = (Path(root).resolve() for (root,) in rows)
        return [path for path in earlier if not any(lists(root, path) for root in real)]

    def _earlier(self, source_id: str) -> Prepared | None:
        if found := self._log.earlier(source_id):
            return found
        row = self.old.source(source_id) if self.old else None
        return self.old.prepared(row) if self.old and row else None

    def _texts(self, stage: str) -> Iterator[list[str]]:
        advance = self._progress.stage(stage, self._new.count("passages"))
        for page in self._new.column("text"):
            yield [text for (text,) in page]
            advance(len(page))
