"""Each statement's nearest statements in other sources."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tts_rag.index.devices import load_faiss

Pair = tuple[int, int]

NEIGHBOURS = 24
WORDED_NEIGHBOURS = 8
_RARE = 50  # statements that hold a word
EXACT_UP_TO = 2_000  # below this, one matrix product is quicker than building a graph
_LINKS = 16
_SEARCH_BREADTH = 96


def near_pairs(vectors: NDArray[np.float32], sources: NDArray[np.int64], floor: float) -> set[Pair]:
    """Return the pairs of rows with a cosine of `floor` or more: at most NEIGHBOURS a row."""
    search = _exact if len(vectors) <= EXACT_UP_TO else _approximate
    cosines, found = search(vectors, sources)
    wanted = (cosines >= floor) & (found >= 0) & (sources[found] != sources[:, None])
    wanted &= wanted.cumsum(axis=1) <= NEIGHBOURS
    rows, columns = np.nonzero(wanted)[0].tolist(), found[wanted].tolist()
    return {(min(pair), max(pair)) for pair in zip(rows, columns, strict=True)}


def worded_alike(terms: Sequence[Sequence[str]], sources: NDArray[np.int64]) -> set[Pair]:
    """Return the pairs that share most rare words, which the encoder tends to blur."""
    rows: dict[str, list[int]] = defaultdict(list)
    for row, own in enumerate(terms):
        for term in own:
            rows[term].append(row)
    pairs, owners = set(), sources.tolist()
    for row, own in enumerate(terms):
        shared: dict[int, list[float]] = defaultdict(list)
        for found in (rows[term] for term in own if len(rows[term]) <= _RARE):
            for other in found:
                if owners[other] != owners[row]:
                    shared[other].append(math.log(2 * _RARE / len(found)))
        ranked = sorted((-sum(weights), other) for other, weights in shared.items() if weights[1:])
        pairs |= {(min(row, other), max(row, other)) for _, other in ranked[:WORDED_NEIGHBOURS]}
    return pairs


def _exact(
    vectors: NDArray[np.float32], sources: NDArray[np.int64]
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    cosines = vectors @ vectors.T
    cosines[sources[:, None] == sources] = -1
    found = np.argsort(-cosines, axis=1, kind="stable")[:, :NEIGHBOURS]
    return np.take_along_axis(cosines, found, axis=1), found


def _approximate(
    vectors: NDArray[np.float32], _sources: NDArray[np.int64]
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    faiss = load_faiss()
    graph = faiss.IndexHNSWFlat(vectors.shape[1], _LINKS, faiss.METRIC_INNER_PRODUCT)
    graph.hnsw.efSearch = _SEARCH_BREADTH
    graph.add(vectors)
    # More than are wanted, since those of a statement's own source come back too.
    cosines, found = graph.search(vectors, 3 * NEIGHBOURS)
    return cosines, found
