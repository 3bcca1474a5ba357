"""Building an index's next generation."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tts_rag.encoding.adapter import Adapter, shipped_adapter
from tts_rag.encoding.cache import VectorCache
from tts_rag.encoding.encoder import Encoder, Vectors, load_encoder
from tts_rag.encoding.progress import Progress
from tts_rag.index import terms
from tts_rag.index.catalog import Catalog
from tts_rag.index.folder import CACHE, current_generation, next_generation
from tts_rag.index.manifest import Manifest
from tts_rag.index.ranking import ADAPTER, Ranker
from tts_rag.index.sync import Synchroniser
from tts_rag.ingest import passages
from tts_rag.ingest.documents import Skipped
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

    def to_dict(self) -> dict[str, Any]:
        fields = dataclasses.asdict(self)
        return {**fields, "skipped": list(fields["skipped"]), "warnings": list(self.warnings)}


def build_generation(
    folder: Path,
    roots: Sequence[Path],
    sources: Sequence[Source],
    settings: Settings,
    *,
    aligned: bool = True,
    shared_cache: Path | None = None,
) -> BuildReport:
    """Write and publish a generation. The caller holds the write lock.

    Evaluation leaves the shipped adapter out, and shares one cache among its many indexes.
    """
    previous = current_generation(folder)
    before = Manifest.read(previous) if previous else None
    if previous and before:
        encoder = before.load_encoder(settings, folder)
        adapter = Adapter.load(previous / ADAPTER) if ADAPTER in before.files else None
    else:
        encoder = load_encoder(settings.encoder, settings.device)
        adapter = shipped_adapter(encoder.name) if aligned else None

    with closing(VectorCache(shared_cache or folder / CACHE)) as cache:
        with next_generation(folder) as generation, ExitStack() as stack:
            progress = stack.enter_context(Progress())
            old = stack.enter_context(closing(Catalog(previous))) if previous else None
            new = stack.enter_context(closing(Catalog(generation, create=True)))
            resplit = before is not None and before.chunking != passages.METHOD
            reading = Synchroniser(new, old, encoder, resplit)
            reading.run(roots, sources, progress)
            embedded = _write_search_files(generation, new, encoder, adapter, cache, progress)
            manifest = Manifest(
                encoder=encoder.name,
                revision=encoder.revision,
                chunking=passages.METHOD,
                passage_tokens=passages.passage_limit(encoder),
                terms=terms.METHOD,
                sources=new.count("sources"),
                passages=new.count("passages"),
            )
            manifest.write(generation)
        if shared_cache is None:
            cache.forget_unused()
    return BuildReport(
        manifest.sources,
        manifest.passages,
        **{kind: reading.changes[kind] for kind in ("added", "changed", "unchanged", "removed")},
        embedded=embedded,
        skipped=tuple(reading.skipped),
        warnings=tuple(reading.warnings),
    )


def _write_search_files(
    generation: Path,
    catalog: Catalog,
    encoder: Encoder,
    adapter: Adapter | None,
    cache: VectorCache,
    progress: Progress,
) -> int:
    embedded = 0
    advance = progress.stage("Embedding", catalog.count("passages"))

    def embed(texts: list[str]) -> Vectors:
        nonlocal embedded
        vectors, new = cache.embed(encoder, texts, encoder.prompts.passage)
        embedded += new
        advance(len(texts))
        return vectors

    Ranker.build(encoder, adapter, catalog.texts, embed).save(generation)
    return embedded
