"""An index, or the sources that came with a question, behind one way to search them."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count, takewhile
from typing import TYPE_CHECKING, Any, Protocol

from tts_rag.filing.editions import Edition, Editions
from tts_rag.journal import stop_if_cancelled
from tts_rag.records import Hit, Passage, Source
from tts_rag.retrieve.context import in_context
from tts_rag.settings import DEFAULT_ENCODER, Settings
from tts_rag.text.languages import base_language, detect_language

if TYPE_CHECKING:
    from tts_rag.index import Index


class Corpus(Protocol):
    """It serves one message. Its scores are on the scale of the default encoder's searches."""

    given: Sequence[Source]  # each of these is owed a verdict

    def search(self, query: str, k: int, ids: Collection[str] | None = None) -> list[Hit]:
        """Return the best passages, best first, of all sources or of those with these ids."""

    def scores(self, query: str, hits: Sequence[Hit]) -> list[float]:
        """Return the search score for the query of passages that any search found."""

    def passages(self, source_id: str) -> Sequence[Passage]:
        """Return all of a source's passages, in order."""

    def named(self, words: Collection[str]) -> list[str]:
        """Return the ids of the few files whose names hold one of these words."""

    def edition(self, source_id: str, years: Collection[int]) -> Edition | None: ...


class IndexCorpus:
    given: Sequence[Source] = ()

    _SCORED = 256  # passages

    def __init__(self, index: Index, where: Mapping[str, Any] | None, settings: Settings) -> None:
        self._index, self._where, self._settings = index, where, settings
        self._stored = functools.cache(lambda source_id: index.stored_source(source_id, where))
        self._search = functools.cache(lambda query, k: index.search(query, k, where))

    def search(self, query: str, k: int, ids: Collection[str] | None = None) -> list[Hit]:
        from tts_rag.index.where import both

        if ids is None:
            return self._search(query, max(k, self._SCORED))[:k]
        return self._index.search(query, k, both({"id": sorted(ids)}, self._where)) if ids else []

    def scores(self, query: str, hits: Sequence[Hit]) -> list[float]:
        if self._index.encoder_name != DEFAULT_ENCODER:
            return _scores(query, hits, self._settings)
        return _looked_up(hits, self._search(query, self._SCORED))

    def passages(self, source_id: str) -> Sequence[Passage]:
        stored = self._stored(source_id)
        return stored.passages if stored else ()

    def named(self, words: Collection[str]) -> list[str]:
        return self._index.files_named(words)

    def edition(self, source_id: str, years: Collection[int]) -> Edition | None:
        editions = self._index.editions(self._settings)
        return editions.of(source_id, years, lambda other: not self._where or self._has(other))

    def _has(self, source_id: str) -> bool:
        return self._stored(source_id) is not None


class GivenCorpus:
    def __init__(self, sources: Sequence[Source], settings: Settings) -> None:
        from tts_rag.retrieve.long_sources import Shortlist

        self.given, self._settings = sources, settings
        self._passages = {source.id: _split(source) for source in sources}
        ordered = sorted(sources, key=lambda source: source.id)
        pages = [(source, self._passages[source.id]) for source in ordered]
        hits = [hit_of(source, passage) for source, own in pages for passage in own]
        self._shortlist = Shortlist(hits, settings)
        self._editions = Editions.of_pages(pages, settings)
        self._ranked = functools.cache(self._rank)

    def search(self, query: str, k: int, ids: Collection[str] | None = None) -> list[Hit]:
        return [hit for hit in self._ranked(query) if ids is None or hit.source_id in ids][:k]

    def scores(self, query: str, hits: Sequence[Hit]) -> list[float]:
        return _looked_up(hits, self._ranked(query))

    def passages(self, source_id: str) -> Sequence[Passage]:
        return self._passages.get(source_id, ())

    def named(self, words: Collection[str]) -> list[str]:
        return []  # every source is reranked anyway

    def edition(self, source_id: str, years: Collection[int]) -> Edition | None:
        return self._editions.of(source_id, years)

    def _rank(self, query: str) -> list[Hit]:
        chosen = self._shortlist.for_query(query)
        scored = zip(chosen, _scores(query, chosen, self._settings), strict=True)
        hits = (dataclasses.replace(hit, score=score) for hit, score in scored)
        return sorted(hits, key=lambda hit: -hit.score)


def whole_table(corpus: Corpus, source_id: str) -> list[Passage]:
    """A long table is stored as several sources: "a.csv", "a.csv#part-2" and so on."""
    file = source_id.partition("#part-")[0]
    later = takewhile(bool, (corpus.passages(f"{file}#part-{number}") for number in count(2)))
    return [*corpus.passages(file), *chain.from_iterable(later)]


def _split(source: Source) -> list[Passage]:
    from tts_rag.retrieve.long_sources import split_in_blocks

    stop_if_cancelled()
    passages = split_in_blocks(source)
    is_snippet = len(passages) == 1 and not passages[0].headings
    return [Passage(source.text)] if is_snippet else passages


def _looked_up(hits: Sequence[Hit], ranked: Sequence[Hit]) -> list[float]:
    """A passage that was not ranked scores as the last one that was."""
    found = {(hit.source_id, hit.text): hit.score for hit in ranked}
    least = min(found.values(), default=0.0)
    return [found.get((hit.source_id, hit.text), least) for hit in hits]


def _scores(query: str, hits: Sequence[Hit], settings: Settings) -> list[float]:
    from tts_rag.index.loose import rank_passages

    texts = [in_context(hit.source, passage_of(hit)) for hit in hits]
    scores = rank_passages(query, texts, settings.model_copy(update={"encoder": None}))
    return list(map(float, scores))


def hit_of(source: Source, passage: Passage) -> Hit:
    return Hit(source.id, passage.text, 0.0, passage.location, source, passage.headings)


def passage_of(hit: Hit) -> Passage:
    return Passage(hit.text, hit.location, hit.headings)


def language_of(hit: Hit) -> str:
    stated = hit.source.language
    return base_language(stated) if stated else detect_language(hit.text)
