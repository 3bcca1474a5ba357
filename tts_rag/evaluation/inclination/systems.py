"""What is compared: an encoder's cosines alone, or the product's whole search."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from tts_rag.encoding.adapter import Adapter, adapt, shipped_adapter
from tts_rag.encoding.cache import VectorCache
from tts_rag.encoding.encoder import Encoder, canonical_name, load_encoder
from tts_rag.encoding.record import linear_layer, read_record
from tts_rag.evaluation.inclination.measures import CUTOFF
from tts_rag.index import Index
from tts_rag.index.build import build_generation
from tts_rag.index.folder import sole_writer
from tts_rag.ingest.passages import split_passages
from tts_rag.records import Hit, Source
from tts_rag.settings import DEFAULT_ENCODER, Settings

BASE = "base"  # the default encoder as published
DEFAULT = "default"  # the same with the shipped alignment
_FIRST_DEPTH = 32

# Given a question, its relevant source ids and a withheld one, returns source ids, best first:
# at least ten, and as far as the last relevant one. They set how far it reads, never the order.
Searcher = Callable[[str, set[str], str | None], list[str]]


class System(Protocol):
    def open(
        self, pool: Sequence[Source], questions: Sequence[str]
    ) -> AbstractContextManager[Searcher]: ...


class DenseSystem:
    """A source ranks where its best passage does. Passages are those of an index."""

    def __init__(self, model: str, settings: Settings, cache: Path) -> None:
        self._encoder, self._adapter = _encoder_and_adapter(model, settings)
        self._cache = cache
        self._passages: dict[str, list[str]] = {}

    @contextmanager
    def open(self, pool: Sequence[Source], questions: Sequence[str]) -> Iterator[Searcher]:
        encoder = self._encoder
        for source in pool:
            if source.text not in self._passages:
                self._passages[source.text] = [p.text for p in split_passages(source, encoder)]
        split = [self._passages[source.text] for source in pool]
        with closing(VectorCache(self._cache)) as cache:
            texts = [text for passages in split for text in passages]
            found = adapt(cache.embed(encoder, texts, encoder.prompts.passage)[0], self._adapter)
            asked = adapt(cache.embed(encoder, questions, encoder.prompts.query)[0], self._adapter)
        starts = np.cumsum([0, *map(len, split[:-1])])
        best = np.maximum.reduceat(asked @ found.T, starts, axis=1)
        scores = dict(zip(questions, best, strict=True))
        ids = np.array([source.id for source in pool], dtype=object)

        def search(question: str, relevant: set[str], withheld: str | None) -> list[str]:
            ranking = ids[np.argsort(-scores[question], kind="stable")].tolist()
            if withheld:
                ranking.remove(withheld)
            return _cut(ranking, relevant)

        yield search


@dataclass(frozen=True, slots=True)
class SearchSystem:
    """`Index.search` on an index of the pool. Languages are detected, not given."""

    model: str
    settings: Settings
    cache: Path

    @contextmanager
    def open(self, pool: Sequence[Source], questions: Sequence[str]) -> Iterator[Searcher]:
        with self.index_of(pool) as index:
            yield lambda *asked: _cut(_source_ids(hits_reaching(index, *asked)), asked[1])

    @contextmanager
    def index_of(self, pool: Sequence[Source]) -> Iterator[Index]:
        settings = self.settings.model_copy(update={"encoder": _encoder_name(self.model)})
        with tempfile.TemporaryDirectory(prefix="tts-rag-", ignore_cleanup_errors=True) as folder:
            with sole_writer(Path(folder)):
                aligned = self.model == DEFAULT
                build_generation(
                    Path(folder), [], pool, settings, aligned=aligned, shared_cache=self.cache
                )
            with Index.open(folder, settings=settings) as index:
                yield index


def hits_reaching(
    index: Index, question: str, relevant: set[str], withheld: str | None
) -> list[Hit]:
    """Search deep enough to find ten sources and every relevant one."""
    where = {"not": {"id": withheld}} if withheld else None
    depth = _FIRST_DEPTH
    while True:
        hits = index.search(question, depth, where)
        ranking = _source_ids(hits)
        if len(hits) < depth or (len(ranking) >= CUTOFF and relevant.issubset(ranking)):
            return hits
        depth *= 6


def _source_ids(hits: Sequence[Hit]) -> list[str]:
    return list(dict.fromkeys(hit.source_id for hit in hits))


def _cut(ranking: list[str], relevant: set[str]) -> list[str]:
    return ranking[: max(CUTOFF, 1 + max(map(ranking.index, relevant)))]


def _encoder_name(model: str) -> str:
    return DEFAULT_ENCODER if model in (BASE, DEFAULT) else canonical_name(model)


def _encoder_and_adapter(model: str, settings: Settings) -> tuple[Encoder, Adapter | None]:
    name = _encoder_name(model)
    adapter = shipped_adapter(name) if model == DEFAULT else None
    record = read_record(Path(name))
    # A lightly trained model is its base and one layer, so it can use the base's cached vectors.
    if record and record["recipe"]["light"] and "result" in record:
        base = record["encoder"]
        if not Path(base).is_absolute() or Path(base).is_dir():
            name, adapter = base, Adapter.load(linear_layer(Path(name)))
    return load_encoder(name, settings.device, precision=settings.precision), adapter
