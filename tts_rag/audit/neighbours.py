"""Each statement's counterparts in other documents, at a cost that grows with their number."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tts_rag.audit.sentences import Sentence
from tts_rag.encoding.encoder import unit
from tts_rag.index.devices import load_faiss
from tts_rag.voting.copies import Embed

Progress = Callable[[str, int, int], None]  # the stage, how much of it is done, and its size
Vectors = dict[Sentence, NDArray[np.float32]]
Pair = tuple[Sentence, Sentence, float]  # with their likeness

NEIGHBOURS = 32
NEAR = 0.55  # cosine
_LABEL_WEIGHT = 0.5
_LINKS, _SEARCH_BREADTH = 16, 96
_BATCH = 256


def vectors_of(sentences: Sequence[Sentence], embed: Embed, progress: Progress) -> Vectors:
    """What each is about: its words without their figures, under its title and headings."""
    texts = sorted(
        {text for sentence in sentences for text in (sentence.frame, sentence.label)} - {""}
    )
    texts.sort(key=len)
    known: dict[str, NDArray[np.float32]] = {}
    for start in range(0, len(texts), _BATCH):
        progress("Embedding", start, len(texts))
        batch = texts[start : start + _BATCH]
        known.update(zip(batch, embed(batch), strict=True))
    placed = (known[each.frame] + _LABEL_WEIGHT * known.get(each.label, 0) for each in sentences)
    return {
        sentence: unit(vector[None])[0] for sentence, vector in zip(sentences, placed, strict=True)
    }


def near_pairs(sentences: Sequence[Sentence], vectors: Vectors) -> Iterator[Pair]:
    """Yield each statement with its nearest on other pages, the nearest first."""
    if not sentences:
        return
    rows = np.array([vectors[sentence] for sentence in sentences], dtype=np.float32)
    faiss = load_faiss()
    graph = faiss.IndexHNSWFlat(rows.shape[1], _LINKS, faiss.METRIC_INNER_PRODUCT)
    graph.hnsw.efSearch = _SEARCH_BREADTH
    graph.add(rows)
    for sentence, cosines, found in zip(sentences, *graph.search(rows, NEIGHBOURS), strict=True):
        for cosine, row in zip(cosines.tolist(), found.tolist(), strict=True):
            if cosine >= NEAR and sentence.family != sentences[row].family:
                yield sentence, sentences[row], cosine


def counterparts(pairs: Sequence[Pair]) -> list[Pair]:
    """The pairs in which each is the other's best match in its document.

    "Hotels cost up to 150" is then never held against a policy's meal limit.
    """
    ranked = sorted(pairs, key=lambda pair: -pair[2])
    taken: set[tuple[Sentence, str]] = set()
    best = []
    for one, other, likeness in ranked:
        places = {(one, other.source.id), (other, one.source.id)}
        if taken.isdisjoint(places):
            best.append((one, other, likeness))
        taken |= places
    return best
