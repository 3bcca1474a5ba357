"""An index, or the sources that came with a question, behind one way to search them."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from tts_rag.records import Hit, Passage, Source
from tts_rag.text.languages import base_language, detect_language
from tts_rag.voting.copies import Embed

if TYPE_CHECKING:
    from tts_rag.index import Index

_STRETCH = 1.5  # to the scale of an index, which adds shared words to the cosine


class Shelf(Protocol):
    def search(self, query: str, k: int) -> list[Hit]:
        """Return the best passages, best first."""

    def passages(self, source_id: str) -> Sequence[Passage]:
        """Return all of a source's passages, in order."""


@dataclass(frozen=True, slots=True)
class IndexShelf:
    """It serves one question, whose survey and retrieval start with the same search."""

    index: Index
    where: Mapping[str, Any] | None
    _found: dict[tuple[str, int], list[Hit]] = dataclasses.field(default_factory=dict, init=False)

    def search(self, query: str, k: int) -> list[Hit]:
        if (query, k) not in self._found:
            self._found[query, k] = self.index.search(query, k=k, where=self.where)
        return self._found[query, k]

    def passages(self, source_id: str) -> Sequence[Passage]:
        stored = self.index.stored_source(source_id, self.where)
        return stored.passages if stored else ()


@dataclass(frozen=True)
class GivenShelf:
    sources: Sequence[Source]
    embed: Embed

    def search(self, query: str, k: int) -> list[Hit]:
        hits = self._hits
        if not hits:
            return []
        texts = [f"{hit.source.title or ''}\n{hit.text}".strip() for hit in hits]
        scores = self.embed(texts) @ self.embed([query])[0]
        best = (-scores).argsort(kind="stable")[:k]
        return [dataclasses.replace(hits[at], score=_STRETCH * float(scores[at])) for at in best]

    def passages(self, source_id: str) -> Sequence[Passage]:
        return [passage_of(hit) for hit in self._hits if hit.source_id == source_id]

    @cached_property
    def _hits(self) -> list[Hit]:
        from tts_rag.ingest.passages import split_passages

        return [
            hit_of(source, passage)
            for source in sorted(self.sources, key=lambda source: source.id)
            for passage in split_passages(source)
        ]


def hit_of(source: Source, passage: Passage, score: float = 0.0) -> Hit:
    return Hit(source.id, passage.text, score, passage.location, source, passage.headings)


def passage_of(hit: Hit) -> Passage:
    return Passage(hit.text, hit.location, hit.headings)


def language_of(source: Source, text: str) -> str:
    return base_language(source.language) if source.language else detect_language(text)
