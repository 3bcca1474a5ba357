"""Turning passages' terms into terms' passages, in bounded memory: a sort on disk."""

from __future__ import annotations

import array
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_POSTING = np.dtype([("term", "<u8"), ("passage", "<i4"), ("count", "<u4")])
_RUN_BYTES = 4 << 20  # of term hashes, sorted at a time
_BUCKETS = 4096
_EDGES = np.arange(_BUCKETS, dtype=np.uint64) * np.uint64(2**64 // _BUCKETS)


class Postings:
    """Takes each passage's term hashes, 8 bytes apiece and with repeats."""

    def __init__(self, passages: Iterable[bytes], scratch: Path | None) -> None:
        self._passages = passages
        self._scratch = None if scratch is None else str(scratch)
        self.lengths = array.array("i")  # in terms; complete once the first piece is out

    def by_term(self) -> Iterator[NDArray[Any]]:
        """Yield one or more pieces in order of term and passage. No term spans two pieces."""
        with tempfile.SpooledTemporaryFile(4 * _RUN_BYTES, dir=self._scratch) as spill:
            runs = []  # where each run's buckets begin in the spill, and where its last one ends
            for run in self._runs():
                edges = np.append(np.searchsorted(run["term"], _EDGES), len(run))
                runs.append(spill.tell() + edges * _POSTING.itemsize)
                spill.write(run.tobytes())
            # Hashes are spread evenly, so that a piece is about as large as a run.
            step = max(1, _BUCKETS // len(runs))
            for first in range(0, _BUCKETS, step):
                parts = []
                for edges in runs:
                    spill.seek(edges[first])
                    parts.append(spill.read(edges[min(first + step, _BUCKETS)] - edges[first]))
                piece = np.frombuffer(b"".join(parts), _POSTING)
                yield piece.take(np.argsort(piece["term"], kind="stable"))

    def _runs(self) -> Iterator[NDArray[Any]]:
        held, first = bytearray(), 0
        for hashes in self._passages:
            held += hashes
            self.lengths.append(len(hashes) // 8)
            if len(held) >= _RUN_BYTES:
                yield self._counted(held, first)
                held, first = bytearray(), len(self.lengths)
        yield self._counted(held, first)

    def _counted(self, hashes: bytearray, first: int) -> NDArray[Any]:
        terms = np.frombuffer(hashes, "<u8")
        passages = np.repeat(np.arange(first, len(self.lengths)), self.lengths[first:])
        order = np.argsort(terms, kind="stable")
        terms, passages = terms[order], passages[order]
        starts = starts_of_groups(terms, passages)
        run = np.empty(len(starts), _POSTING)
        run["term"], run["passage"] = terms[starts], passages[starts]
        run["count"] = np.diff(starts, append=len(terms))
        return run


def starts_of_groups(*columns: NDArray[Any]) -> NDArray[np.int64]:
    """Return the rows that differ from the row before, and the first."""
    differs = np.ones(len(columns[0]), np.bool_)
    differs[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.flatnonzero(differs)
