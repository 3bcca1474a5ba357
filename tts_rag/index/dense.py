"""Passage vectors in FAISS."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.encoder import Vectors

FILE = "dense.faiss"


class DenseIndex:
    """Cosine search. Threads may share it."""

    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def build(cls, batches: Iterable[Vectors], width: int) -> DenseIndex:
        faiss = _faiss()
        index = faiss.IndexFlatIP(width)
        for batch in batches:
            index.add(batch)
        return cls(index)

    @classmethod
    def load(cls, generation: Path) -> DenseIndex:
        faiss = _faiss()
        # Python opens the file: FAISS cannot open a path outside ASCII on Windows.
        with (generation / FILE).open("rb") as file:
            return cls(faiss.read_index(faiss.PyCallbackIOReader(file.read)))

    def save(self, generation: Path) -> None:
        # Python writes it, so that a full disk is an OSError like any other.
        (generation / FILE).write_bytes(_faiss().serialize_index(self._index))

    def nearest(
        self, vector: Vectors, k: int, allowed: NDArray[np.bool_] | None
    ) -> tuple[NDArray[np.int64], Vectors]:
        """Return up to k passage numbers and their cosines, best first."""
        faiss = _faiss()
        options = None
        if allowed is not None:
            bits = np.packbits(allowed, bitorder="little")
            selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
            options = faiss.SearchParameters(sel=selector)
        cosines, numbers = self._index.search(vector[None], k, params=options)
        return numbers[numbers >= 0], cosines[numbers >= 0]

    def vectors(self, numbers: NDArray[np.int64]) -> Vectors:
        return np.asarray(self._index.reconstruct_batch(numbers))


def _faiss() -> Any:
    """Imported on first use, and untyped: its stubs lack part of the API."""
    return importlib.import_module("faiss")
