"""The types of FAISS index: which one a corpus gets, and how each is built."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from tts_rag.encoding.encoder import Vectors
from tts_rag.errors import InputError
from tts_rag.index.arrays import ArrayWriter, open_rows, read_rows
from tts_rag.index.dense import FILE, VECTORS
from tts_rag.index.devices import load_faiss

TYPES = ("auto", "flat", "ivfpq", "hnsw")
FEWEST = {"flat": 0, "ivfpq": 2_000, "hnsw": 100}  # passages; FAISS trains on 39 or more a list
_MOST_FOR_FLAT = 50_000
_SAMPLES_A_LIST = 40
_BATCH = 8192


def checked_type(asked: str) -> str:
    name = asked.lower().replace("-", "").replace("_", "")
    if name not in TYPES:
        raise InputError(f"There is no index_type {asked!r}. Use {', '.join(TYPES)}.")
    return name


def choose_type(asked: str, passages: int) -> str:
    if asked == "auto":
        return "flat" if passages < _MOST_FOR_FLAT else "ivfpq"
    return asked if passages >= FEWEST[asked] else "flat"


def write_dense(generation: Path, kind: str, batches: Iterable[Vectors], width: int) -> None:
    if kind == "flat":
        index = load_faiss().IndexFlatIP(width)
        for batch in batches:
            index.add(batch)
    else:
        with closing(ArrayWriter(generation / VECTORS)) as writer:
            for batch in batches:
                writer.append(batch.astype("<f2"))
        rows = open_rows(generation / VECTORS)
        index = _trained(kind, rows, width)
        for start in range(0, len(rows), _BATCH):
            numbers = np.arange(start, min(start + _BATCH, len(rows)))
            index.add(read_rows(rows, numbers).astype(np.float32))
    _save(index, generation / FILE)


def _trained(kind: str, rows: Any, width: int) -> Any:
    """Distances rank unit vectors as cosines do, and ignore what an encoder adds to them all."""
    faiss = load_faiss()
    lists = math.isqrt(len(rows))
    if kind == "hnsw":
        index = faiss.index_factory(width, "HNSW24,SQ8", faiss.METRIC_L2)
        index.hnsw.efConstruction = 80
    else:
        parts = width if width % 2 else width // 2  # of 4 bits each
        index = faiss.index_factory(width, f"IVF{lists},PQ{parts}x4fs", faiss.METRIC_L2)
        index.pq.cp.niter = 10
    size = min(len(rows), _SAMPLES_A_LIST * lists)
    sample = np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False))
    index.train(read_rows(rows, sample).astype(np.float32))
    return index


def _save(index: Any, path: Path) -> None:
    """Python writes it, so that a full disk is an OSError like any other."""
    faiss = load_faiss()
    failures: list[BaseException] = []
    with path.open("wb") as file:

        def write(content: bytes) -> int:
            try:
                if not failures:
                    file.write(content)
            except BaseException as error:  # it cannot pass through FAISS
                failures.append(error)
            return len(content)

        faiss.write_index(index, faiss.PyCallbackIOWriter(write))
    if failures:
        raise failures[0]
