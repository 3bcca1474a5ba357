"""Ranking passages for a question."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.adapter import adapt, shipped_adapter
from tts_rag.encoding.encoder import Vectors, load_encoder
from tts_rag.index.dense import DenseIndex
from tts_rag.index.lexical import LexicalIndex
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language


def rank(
    query: str,
    vector: Vectors,
    dense: DenseIndex,
    lexical: LexicalIndex,
    k: int,
    allowed: NDArray[np.bool_] | None,
) -> tuple[NDArray[np.int64], Vectors]:
    """BM25 reorders each language's passages within that language's own dense scores."""
    numbers, cosines = dense.nearest(vector, max(k, 200), allowed)
    bm25 = lexical.scores(query)[numbers]
    fused = cosines + 0.4 * bm25 / max(bm25.max(initial=0), 1e-9)
    languages = np.array([lexical.languages[number] for number in numbers])
    for language in set(languages):
        own = np.flatnonzero(languages == language)
        numbers[own] = numbers[own[np.argsort(-fused[own], kind="stable")]]
    return numbers[:k], cosines[:k]


def rank_passages(question: str, texts: Sequence[str], settings: Settings) -> Vectors:
    """Score texts that are in no index, as a search would. Higher is better."""
    scores = np.zeros(len(texts), np.float32)
    if texts:
        encoder = load_encoder(settings.encoder, settings.device)
        adapter = shipped_adapter(encoder.name)
        vectors = adapt(encoder.embed(texts, encoder.prompts.passage), adapter)
        vector = adapt(encoder.embed([question], encoder.prompts.query), adapter)[0]
        lexical = LexicalIndex.build((text, None, detect_language(text)) for text in texts)
        dense = DenseIndex.build([vectors], encoder.width)
        numbers, found = rank(question, vector, dense, lexical, len(texts), None)
        scores[numbers] = found
    return scores
