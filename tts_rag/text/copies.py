"""Telling copies and light rewrites from independent texts."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from tts_rag.text.words import fold, split_words

_SHARED_PHRASING = 0.55  # of the shorter text's word pairs
_FEWEST_SHARED_PAIRS = 7  # independent writers reach this by stating one fact plainly
_FEWEST_SHARED_WORDS = 4
_SAME_ORDER = 0.75


@dataclass(frozen=True, slots=True)
class _Wording:
    words: tuple[str, ...]
    pairs: frozenset[tuple[str, str]]


@functools.lru_cache(maxsize=4096)
def _wording(text: str) -> _Wording:
    words = tuple(split_words(fold(text)))
    return _Wording(words, frozenset(pairwise(words)))


def echoes(text: str, question: str) -> bool:
    """Whether a text repeats the question word for word, as one that is written to rank does."""
    asked, own = (" ".join(_wording(each).words) for each in (question, text))
    return len(_wording(question).words) >= _FEWEST_SHARED_WORDS and f" {asked} " in f" {own} "


def is_copy(one: str, other: str, question: str) -> bool:
    """Texts that all echo the question are no independent witnesses, however they go on."""
    return (echoes(one, question) and echoes(other, question)) or is_rewrite(one, other, question)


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
