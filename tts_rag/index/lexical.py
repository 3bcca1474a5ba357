"""BM25 over passages: bm25s weighs the postings, which are then memory-mapped."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tts_rag.index.arrays import Arrays


@dataclass(frozen=True, eq=False)
class LexicalIndex(Arrays):
    """Lucene's BM25, whose term weights are positive however common the term."""

    prefix: ClassVar[str] = "bm25"

    terms: NDArray[np.uint64]  # sorted hashes, so that opening reads no vocabulary
    spans: NDArray[np.int64]  # each term's start and end in the next two
    passages: NDArray[np.int32]  # ascending within a term
    weights: NDArray[np.float32]

    @classmethod
    def build(cls, passage_terms: Iterable[Sequence[str]]) -> LexicalIndex:
        import bm25s

        numbers: dict[str, int] = {}
        documents = [[numbers.setdefault(t, len(numbers)) for t in row] for row in passage_terms]
        matrix: dict[str, Any] = {"indptr": [0], "indices": [], "data": []}
        if numbers:
            model = bm25s.BM25(k1=1.5, b=0.75, method="lucene", csc_backend="scipy")
            matrix = model.build_index_from_ids([*numbers.values()], documents, show_progress=False)
        hashes = _hashes(numbers)
        order = np.argsort(hashes)
        edges = np.asarray(matrix["indptr"], np.int64)
        return cls(
            hashes[order],
            np.column_stack([edges[:-1], edges[1:]])[order],
            np.asarray(matrix["indices"], np.int32),
            np.asarray(matrix["data"], np.float32),
        )

    def scores(self, terms: Iterable[str], passages: int) -> NDArray[np.float32]:
        """Return every passage's score: 0 if it has none of the terms."""
        scores = np.zeros(passages, np.float32)
        for span in self._spans(terms):
            scores[self.passages[span]] += self.weights[span]
        return scores

    def holding(self, terms: Iterable[str], numbers: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Return, for each of these passages, whether it has any of the terms."""
        found = np.zeros(len(numbers), np.bool_)
        wanted = numbers.astype(np.int32)
        for span in self._spans(terms):
            postings = self.passages[span]
            found |= postings.take(np.searchsorted(postings, wanted), mode="clip") == wanted
        return found

    def _spans(self, terms: Iterable[str]) -> list[slice]:
        if not len(self.terms):
            return []
        hashes = _hashes(sorted(set(terms)))
        places = np.searchsorted(self.terms, hashes)
        known = places[self.terms.take(places, mode="clip") == hashes]
        return [slice(start, end) for start, end in self.spans[known].tolist()]


def _hashes(terms: Iterable[str]) -> NDArray[np.uint64]:
    digests = (hashlib.blake2b(term.encode(), digest_size=8).digest() for term in terms)
    return np.frombuffer(b"".join(digests), "<u8")
