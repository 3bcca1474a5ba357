"""Passage vectors in FAISS: searched exactly, or nominated approximately and then rescored."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.encoder import Vectors
from tts_rag.index.arrays import open_rows, read_rows
from tts_rag.index.devices import GpuIndex, load_faiss

FILE = "dense.faiss"
VECTORS = "dense.vectors.npy"  # float16; only beside an approximate index

_FEW = 2048  # allowed passages, which are quicker to score one by one than to search for
_RESCORED = 1.5  # times k
_SHARE_PROBED = 0.25  # of the lists: codes are scanned so fast that recall need not be tuned
_FEWEST_PROBED = 128
_GRAPH_BREADTH = 256
_BATCH = 4096

Found = tuple[NDArray[np.int64], Vectors]


class DenseIndex:
    """Cosine search. Threads may share it."""

    def __init__(self, index: Any, rows: Any = None, gpu: int | None = None) -> None:
        self._index, self._rows = index, rows
        self._gpu: GpuIndex | None = None
        if gpu is not None and len(self):
            numbers = np.array_split(np.arange(len(self)), len(self) // _BATCH + 1)
            self._gpu = GpuIndex(gpu, index.d, map(self.vectors, numbers))

    @classmethod
    def of(cls, vectors: Vectors) -> DenseIndex:
        index = load_faiss().IndexFlatIP(vectors.shape[1])
        index.add(vectors)
        return cls(index)

    @classmethod
    def load(cls, generation: Path, gpu: int | None = None) -> DenseIndex:
        faiss = load_faiss()
        # Python opens the file: FAISS cannot open a path outside ASCII on Windows.
        with (generation / FILE).open("rb") as file:
            index = faiss.read_index(faiss.PyCallbackIOReader(file.read))
        exact = isinstance(index, faiss.IndexFlat)
        return cls(index, None if exact else open_rows(generation / VECTORS), gpu)

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def nearest(self, vector: Vectors, k: int, allowed: NDArray[np.bool_] | None) -> Found:
        """Return k passage numbers and their cosines, best first: fewer only if there are fewer."""
        if allowed is not None and np.count_nonzero(allowed) <= _FEW:
            return self._rescore(np.flatnonzero(allowed), vector, k)
        if self._gpu and allowed is None and k <= self._gpu.LARGEST_K:
            return self._gpu.nearest(vector, k)
        if self._rows is None:
            return self._search(self._index, vector, k, allowed)
        depth = min(int(_RESCORED * k), len(self))
        numbers = self._guess(vector, depth) if allowed is None else None
        if numbers is None or len(numbers) < depth:
            # What a filter allows may lie anywhere, so every code is scanned.
            numbers = self._scan(vector, depth, allowed)
        return self._rescore(numbers, vector, k)

    def vectors(self, numbers: NDArray[np.int64]) -> Vectors:
        if self._rows is None:
            load_faiss()  # this may be the thread's first use of it
            return np.asarray(self._index.reconstruct_batch(numbers))
        return read_rows(self._rows, numbers).astype(np.float32)

    def cosines(self, numbers: NDArray[np.int64], vector: Vectors) -> Vectors:
        cosines = np.empty(len(numbers), np.float32)
        for start in range(0, len(numbers), _BATCH):
            batch = slice(start, start + _BATCH)
            # Not @: its rounding depends on a row's place, and copies must tie.
            cosines[batch] = np.einsum("ij,j->i", self.vectors(numbers[batch]), vector)
        return cosines

    def _guess(self, vector: Vectors, k: int) -> NDArray[np.int64]:
        faiss = load_faiss()
        if isinstance(self._index, faiss.IndexHNSW):
            options = faiss.SearchParametersHNSW(efSearch=max(k, _GRAPH_BREADTH))
        else:
            options = faiss.SearchParametersIVF(nprobe=probed_lists(self._index.nlist))
        return self._search(self._index, vector, k, None, options)[0]

    def _scan(
        self, vector: Vectors, k: int, allowed: NDArray[np.bool_] | None
    ) -> NDArray[np.int64]:
        faiss = load_faiss()
        if isinstance(self._index, faiss.IndexHNSW):
            return self._search(self._index.storage, vector, k, allowed)[0]
        options = faiss.SearchParametersIVF(nprobe=self._index.nlist)
        return self._search(self._index, vector, k, allowed, options)[0]

    @staticmethod
    def _search(
        index: Any, vector: Vectors, k: int, allowed: NDArray[np.bool_] | None, options: Any = None
    ) -> Found:
        faiss = load_faiss()
        if allowed is not None:
            # FAISS only borrows these two, so they must live until the search ends.
            bits = np.packbits(allowed, bitorder="little")
            selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
            options = options or faiss.SearchParameters()
            options.sel = selector
        scores, numbers = index.search(vector[None], k, params=options)
        return numbers[numbers >= 0], scores[numbers >= 0]

    def _rescore(self, numbers: NDArray[np.int64], vector: Vectors, k: int) -> Found:
        cosines = self.cosines(numbers, vector)
        order = np.lexsort((numbers, -cosines))[:k]
        return numbers[order], cosines[order]


def probed_lists(lists: int) -> int:
    return min(lists, max(_FEWEST_PROBED, int(_SHARE_PROBED * lists)))
