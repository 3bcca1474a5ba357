"""Keeping the work on long given sources in bounds, and in steps between which it can stop."""

from __future__ import annotations

import bisect
import dataclasses
import functools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.encoder import load_encoder
from tts_rag.encoding.vocabulary import Vocabulary
from tts_rag.index.subwords import SubwordIndex, pack_subwords
from tts_rag.ingest.documents import Document
from tts_rag.ingest.locations import Locator
from tts_rag.ingest.outline import sections
from tts_rag.ingest.passages import split_passages
from tts_rag.journal import stop_if_cancelled
from tts_rag.limits import MOST_SOURCES
from tts_rag.records import Hit, Passage, Source
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language

_BLOCK = 12_000  # characters
_BREAKS = ("\n#", "\n\n", "\n", ". ", "。", " ")  # best first
_BATCH = 512  # passages
_EMBEDDED = MOST_SOURCES  # passages for one query, so that every source has one


def split_in_blocks(source: Source) -> list[Passage]:
    """As `split_passages`, whose time grows faster than the length of a line."""
    if len(source.text) <= _BLOCK:
        return split_passages(source)
    outline, locator = list(sections(source.text)), Locator(Document(source, source.id))
    passages, end = [], 0
    for block in _blocks(source.text):
        stop_if_cancelled()
        for passage in split_passages(dataclasses.replace(source, text=block)):
            start = source.text.index(passage.text, end)
            end = start + len(passage.text)
            section = outline[max(bisect.bisect(outline, start, key=lambda s: s.start) - 1, 0)]
            location = locator.locate(start, end, section)
            passages.append(Passage(passage.text, location, section.trail))
    return passages


def _blocks(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _BLOCK:
        cuts = (text.rfind(mark, start + _BLOCK // 2, start + _BLOCK) + 1 for mark in _BREAKS)
        end = next(filter(None, cuts), start + _BLOCK)
        yield text[start:end]
        start = end
    yield text[start:]


class Shortlist:
    """Chooses the passages worth embedding by their subwords, which also match across languages."""

    def __init__(self, hits: Sequence[Hit], settings: Settings) -> None:
        self._hits, self._settings = hits, settings

    def for_query(self, query: str) -> Sequence[Hit]:
        """The sources take turns, so that a long one cannot crowd out a short one."""
        if len(self._hits) <= _EMBEDDED:
            return self._hits
        taken: Counter[str] = Counter()
        turns = {}
        for at in np.argsort(-np.concatenate([*self._coverage(query)]), kind="stable").tolist():
            turns[at] = taken[source_id := self._hits[at].source_id]
            taken[source_id] += 1
        return [self._hits[at] for at in sorted(sorted(turns, key=turns.__getitem__)[:_EMBEDDED])]

    def _coverage(self, query: str) -> Iterator[NDArray[np.float32]]:
        for batch in self._batches:
            stop_if_cancelled()
            yield batch.coverage(query, np.arange(len(batch.languages)), self._vocabulary)

    @functools.cached_property
    def _vocabulary(self) -> Vocabulary:
        settings = self._settings
        return load_encoder(None, settings.device, precision=settings.precision).vocabulary

    @functools.cached_property
    def _batches(self) -> list[SubwordIndex]:
        """Of like size, since a subword's weight comes from how rare it is in its batch."""
        count, batches = math.ceil(len(self._hits) / _BATCH), []
        language = functools.cache(lambda source: detect_language(source.text))
        for numbers in np.array_split(range(len(self._hits)), count):
            stop_if_cancelled()
            hits = [self._hits[at] for at in numbers]
            subwords = self._vocabulary.subwords([" ".join((*h.headings, h.text)) for h in hits])
            languages = (language(hit.source) for hit in hits)
            page = list(zip(map(pack_subwords, subwords), languages, strict=True))
            batches.append(SubwordIndex.join(SubwordIndex.pieces([page])))
        return batches
