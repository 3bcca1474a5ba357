"""BM25 over passages, with its weights worked out beforehand and memory-mapped."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tts_rag.index.arrays import Arrays
from tts_rag.index.postings import Postings, starts_of_groups

_K1, _B = 1.5, 0.75
_COMMON = 2048  # passages; a rarer term is quicker to add up than to rule out


@dataclass(frozen=True, eq=False)
class LexicalIndex(Arrays):
    """Lucene's BM25, whose term weights are positive however common the term."""

    prefix: ClassVar[str] = "bm25"

    terms: NDArray[np.uint64]  # sorted hashes, so that opening reads no vocabulary
    spans: NDArray[np.int64]  # each term's start and end in the next two
    passages: NDArray[np.int32]  # ascending within a term
    weights: NDArray[np.float32]

    @classmethod
    def pieces(cls, hashed: Iterable[bytes], scratch: Path | None = None) -> Iterator[LexicalIndex]:
        """Take each passage's `hash_terms`."""
        postings = Postings(hashed, scratch)
        damping, written = None, 0
        for piece in postings.by_term():
            if damping is None:
                lengths = np.array(postings.lengths, np.float32)
                mean = max(sum(postings.lengths), 1) / max(len(lengths), 1)
                damping = _K1 * (1 - _B + _B * lengths / mean)
            starts = starts_of_groups(piece["term"])
            holders = np.diff(starts, append=len(piece))
            saturated = piece["count"] / (piece["count"] + damping[piece["passage"]])
            weights = np.repeat(_rarity(holders, len(damping)), holders) * saturated
            spans = written + np.column_stack([starts, starts + holders])
            yield cls(piece["term"][starts], spans, piece["passage"], weights.astype(np.float32))
            written += len(piece)

    def best(
        self, terms: Sequence[str], count: int, passages: int, allowed: NDArray[np.bool_] | None
    ) -> NDArray[np.int64]:
        """Return the `count` best of the allowed passages that have any of these distinct terms.

        Terms are added up from the rarest. Once the rest could not lift a passage to the best,
        they are only looked up for those within reach (MaxScore). The result is exact.
        """
        spans = [span for span in self._spans(terms) if span.stop]
        spans.sort(key=lambda span: span.stop - span.start)
        most = _rarity(np.array([span.stop - span.start for span in spans]), passages)
        scores = np.zeros(passages, np.float32)
        floor = 0.0
        for done, span in enumerate(spans):
            if done and span.stop - span.start > _COMMON:
                seen = self.passages[spans[done - 1]]
                leading = scores[_among(seen, allowed)]
                floor = max(floor, _nth_best(leading[leading > floor], count))
                # The margin keeps those within reach few.
                if (rest := most[done:].sum()) < floor / 2:
                    found = _among(np.flatnonzero(scores >= floor - rest), allowed)
                    totals = scores[found] + self._look_up(spans[done:], found).sum(axis=0)
                    break
            np.add.at(scores, self.passages[span], self.weights[span])
        else:
            found = _among(np.flatnonzero(scores >= max(floor, 1e-12)), allowed)
            totals = scores[found]
        top = np.flatnonzero(totals >= _nth_best(totals, count))
        return found[top[np.argsort(-totals[top], kind="stable")[:count]]]

    def scores(self, terms: Sequence[str], numbers: NDArray[np.int64]) -> NDArray[np.float32]:
        """Return each term's weight in each of these passages: 0 where it is absent."""
        return self._look_up(self._spans(terms), numbers)

    def _look_up(self, spans: list[slice], numbers: NDArray[np.int64]) -> NDArray[np.float32]:
        scores = np.zeros((len(spans), len(numbers)), np.float32)
        wanted = numbers.astype(np.int32)
        for row, span in zip(scores, spans, strict=True):
            if len(postings := self.passages[span]):
                places = postings.searchsorted(wanted)
                held = postings.take(places, mode="clip") == wanted
                row[held] = self.weights[span][places[held]]
        return scores

    def _spans(self, terms: Sequence[str]) -> list[slice]:
        """An unknown term's is empty."""
        if not len(self.terms):
            return [slice(0, 0)] * len(terms)
        hashes = np.frombuffer(hash_terms(terms), "<u8")
        places = np.searchsorted(self.terms, hashes).clip(None, len(self.terms) - 1)
        spans = self.spans[places] * (self.terms[places] == hashes)[:, None]
        return [slice(start, end) for start, end in spans.tolist()]


def hash_terms(terms: Iterable[str]) -> bytes:
    return b"".join(map(_hash, terms))


@functools.lru_cache(maxsize=50_000)
def _hash(term: str) -> bytes:
    return hashlib.blake2b(term.encode(), digest_size=8).digest()


def _rarity(holders: NDArray[Any], passages: int) -> NDArray[np.float64]:
    """A term's weight in a passage stays under this."""
    return np.asarray(np.log1p((passages - holders + 0.5) / (holders + 0.5)))


def _among(numbers: NDArray[Any], allowed: NDArray[np.bool_] | None) -> NDArray[Any]:
    return numbers if allowed is None else numbers[allowed[numbers]]


def _nth_best(scores: NDArray[np.float32], count: int) -> float:
    return float(np.partition(scores, -count)[-count]) if len(scores) >= count else 0.0
