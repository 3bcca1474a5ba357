"""Telling copies, light rewrites and translations from independent texts."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

from tts_rag.parts import Excerpt, Question
from tts_rag.text.sentences import split_sentences
from tts_rag.text.words import fold, split_words

Embed = Callable[[Sequence[str]], NDArray[np.float32]]

_SHARED_PHRASING = 0.55  # of the shorter text's word pairs
_FEWEST_SHARED_PAIRS = 7  # independent writers reach this by stating one fact plainly
_FEWEST_SHARED_WORDS = 4
_SAME_ORDER = 0.75
_TRANSLATED = 0.8  # cosine of a sentence and its translation
_FEWEST_TRANSLATED_WORDS = 18


@dataclass(frozen=True, slots=True)
class _Wording:
    words: tuple[str, ...]
    pairs: frozenset[tuple[str, str]]


@functools.lru_cache(maxsize=4096)
def _wording(text: str) -> _Wording:
    words = tuple(split_words(fold(text)))
    return _Wording(words, frozenset(pairwise(words)))


def is_rewrite(one: str, other: str, question: str) -> bool:
    """Whether two texts share more phrasing than answering the same question explains."""
    first, second = _wording(one), _wording(other)
    if first.words == second.words:
        return True
    asked = set(_wording(question).words)
    own, theirs = ({p for p in w.pairs if not asked.issuperset(p)} for w in (first, second))
    shared = len(own & theirs)
    if shared >= max(_FEWEST_SHARED_PAIRS, _SHARED_PHRASING * min(len(own), len(theirs))):
        return True
    # Too short for that test: nearly the same words in the same order, the question's aside too.
    beyond = [[word for word in w.words if word not in asked] for w in (first, second)]
    short, long = sorted((f" {' '.join(w.words)} " for w in (first, second)), key=len)
    return (
        LCSseq.normalized_similarity(first.words, second.words) >= _SAME_ORDER
        and LCSseq.normalized_similarity(*beyond) >= _SHARED_PHRASING
        and (LCSseq.similarity(*beyond) >= _FEWEST_SHARED_WORDS or short in long)
    )


def is_translation(one: Excerpt, other: Excerpt, embed: Embed) -> bool:
    """Whether two texts in different languages say the same, sentence for sentence.

    A single short sentence never counts: any honest source would say as much.
    """
    if one.language == other.language or _figures(one.text) != _figures(other.text):
        return False
    if (
        min(len(_wording(excerpt.text).words) for excerpt in (one, other))
        < _FEWEST_TRANSLATED_WORDS
    ):
        return False
    own, theirs = (embed(split_sentences(e.text, e.language)) for e in (one, other))
    cosines = own @ theirs.T
    return bool(min(cosines.max(axis=0).mean(), cosines.max(axis=1).mean()) >= _TRANSLATED)


def lookalikes(question: Question, excerpts: Sequence[Excerpt], embed: Embed) -> NDArray[np.bool_]:
    """Return (S, S): which excerpts are copies, light rewrites or translations of each other."""
    alike = np.eye(len(excerpts), dtype=bool)
    for row, one in enumerate(excerpts):
        for column, other in enumerate(excerpts[:row]):
            alike[row, column] = alike[column, row] = is_rewrite(
                one.text, other.text, question.text
            ) or is_translation(one, other, embed)
    return alike


def with_one_figure(text: str) -> str:
    """Two short sentences that differ only in a figure are far apart to an encoder."""
    return regex.sub(r"\d(?:[\d.,:]*\d)?", "10", text)


def _figures(text: str) -> set[int]:
    return {int(digits) for digits in regex.findall(r"\d{3,9}", regex.sub(r"[.,\s]", "", text))}
