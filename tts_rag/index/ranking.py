"""Hybrid ranking that treats languages alike.

BM25 sees only the question's language, so fusing its ranks with the dense ones pushes every other
language down. Here both only nominate candidates, whose score is their cosine plus

- the share of the question's subwords that they have, in any language,
- a little BM25, and
- bonuses for exact matches that no language is better placed to win, or that few passages can.

The bonuses are never negative, so passages beyond the candidates follow by cosine, and a larger k
only lengthens the list.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.adapter import Adapter, adapt
from tts_rag.encoding.encoder import Encoder, Vectors
from tts_rag.index.dense import DenseIndex
from tts_rag.index.lexical import LexicalIndex
from tts_rag.index.subwords import SubwordIndex
from tts_rag.index.terms import query_terms

ADAPTER = "adapter.safetensors"

_DENSE_CANDIDATES = 64
_BM25_CANDIDATES = 16
_BM25_WEIGHT = 0.05
_CODE_BONUS = 0.3
_PHRASE_BONUS = 0.5
_RARE = 5  # passages; more with the bonus could fill a top ten with one language


@dataclass(frozen=True, slots=True)
class Ranker:
    encoder: Encoder
    adapter: Adapter | None
    dense: DenseIndex
    lexical: LexicalIndex
    subwords: SubwordIndex

    @classmethod
    def load(cls, generation: Path, encoder: Encoder, *, aligned: bool, gpu: int | None) -> Ranker:
        return cls(
            encoder,
            Adapter.load(generation / ADAPTER) if aligned else None,
            DenseIndex.load(generation, gpu),
            LexicalIndex.load(generation),
            SubwordIndex.load(generation),
        )

    def rank(
        self, query: str, k: int, allowed: NDArray[np.bool_] | None = None
    ) -> tuple[NDArray[np.int64], Vectors]:
        """Return the numbers and scores of the best k passages among those allowed."""
        vector = adapt(self.encoder.embed_query(query), self.adapter)
        nearest, cosines = self.dense.nearest(vector, max(k, _DENSE_CANDIDATES), allowed)
        if not len(nearest):
            return nearest, cosines
        words = query_terms(query, self.subwords.language_codes)
        terms = sorted({term for forms in words for term in forms})
        worded = self.lexical.best(terms, _BM25_CANDIDATES, len(self.dense), allowed)
        worded = worded[(worded != nearest[:_DENSE_CANDIDATES, None]).all(axis=0)]
        candidates = np.concatenate([nearest[:_DENSE_CANDIDATES], worded])
        weights = self.lexical.scores(terms, candidates)
        bm25 = weights.sum(axis=0)

        bonus = self.subwords.coverage(query, candidates, self.encoder.vocabulary)
        bonus += _BM25_WEIGHT * bm25 / max(bm25.max(), 1e-9)
        bonus += _exact_bonus(words, dict(zip(terms, weights > 0, strict=True)), len(candidates))
        rescored = np.concatenate([cosines[:_DENSE_CANDIDATES], self.dense.cosines(worded, vector)])
        rescored += self.encoder.contrast * bonus

        beyond = (nearest != candidates[:, None]).all(axis=0)
        numbers = np.concatenate([candidates, nearest[beyond]])
        scores = np.concatenate([rescored, cosines[beyond]])
        order = np.lexsort((numbers, -scores))[:k]
        return numbers[order], scores[order]


def _exact_bonus(
    words: list[frozenset[str]], holders: dict[str, NDArray[np.bool_]], candidates: int
) -> Vectors:
    """Vectors blur XJ-9000 with XJ-9001, and one rare name with another."""
    bonus = np.zeros(candidates, np.float32)
    held = {forms: functools.reduce(np.logical_or, (holders[t] for t in forms)) for forms in words}
    codes = [forms for forms in words if any(map(str.isdigit, min(forms)))]
    for forms in codes:
        bonus += held[forms] * (_CODE_BONUS / len(codes))
    if words and (complete := np.all(list(held.values()), axis=0)).sum() <= _RARE:
        bonus[complete] += _PHRASE_BONUS
    return bonus
