"""Ranking passages that are in no index, such as those of a page that came with a question."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.adapter import adapt, shipped_adapter
from tts_rag.encoding.encoder import Encoder, Vectors, load_encoder
from tts_rag.index.dense import DenseIndex
from tts_rag.index.lexical import LexicalIndex, hash_terms
from tts_rag.index.ranking import Ranker
from tts_rag.index.subwords import SubwordIndex, pack_subwords
from tts_rag.index.terms import passage_terms
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language

_CONTENDERS = 2  # for each passage that will be read
_OUT_OF_REACH = 0.3  # of the question's subwords, behind the best passage


def rank_passages(question: str, texts: Sequence[str], settings: Settings) -> Vectors:
    """Score texts as a search would, higher for better. Hopeless ones score without a vector."""
    scores = np.zeros(len(texts), np.float32)
    if not texts:
        return scores
    encoder = load_encoder(settings.encoder, settings.device, precision=settings.precision)
    adapter = shipped_adapter(encoder.name)
    languages = [detect_language(text) for text in texts]
    packed = map(pack_subwords, encoder.vocabulary.subwords(texts))
    subwords = SubwordIndex.join(SubwordIndex.pieces([list(zip(packed, languages, strict=True))]))
    terms = map(hash_terms, map(passage_terms, texts, languages))
    lexical = LexicalIndex.join(LexicalIndex.pieces(terms))

    hopeful = _hopeful(question, subwords, encoder, _CONTENDERS * settings.passages_per_source)
    vectors = np.zeros((len(texts), encoder.width), np.float32)
    embedded = encoder.embed([texts[at] for at in hopeful], encoder.prompts.passage)
    vectors[hopeful] = adapt(embedded, adapter)
    ranker = Ranker(encoder, adapter, DenseIndex.of(vectors), lexical, subwords)
    numbers, found = ranker.rank(question, len(texts))
    scores[numbers] = found
    return scores


def _hopeful(
    question: str, subwords: SubwordIndex, encoder: Encoder, fewest: int
) -> NDArray[np.int64]:
    """Embedding is nearly all the cost, so passages that words alone rule out are spared it.

    Words say too little across languages, and of a question that no passage shares them with.
    """
    numbers = np.arange(len(subwords.languages))
    coverage = subwords.coverage(question, numbers, encoder.vocabulary)
    floor = min(coverage.max() - _OUT_OF_REACH, np.sort(coverage)[-fewest:][0])
    return numbers[(coverage >= floor) | ~subwords.in_language_of(question, numbers)]
