"""How much of one text's wording another has, counting rare words most, across languages."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import regex

from tts_rag.evidence.likeness import Embed
from tts_rag.index.terms import word_terms
from tts_rag.text.words import SPACELESS, fold, split_words, stop_words

Word = tuple[str, str]  # as written, and its stem

_PARTICLE = regex.compile(r"\p{Hiragana}+|\P{Han}|\P{L}+")
_UNSEEN = 300  # statements; a few alone say little about which words are rare
_UNRELATED, _SYNONYM = 0.45, 0.85  # cosines of two words
_PART_OF_COMPOUND = 0.8
_SHORTEST_PART = 4


@functools.lru_cache(maxsize=65536)
def words_of(text: str, language: str) -> tuple[Word, ...]:
    """The words that carry meaning."""
    common = stop_words(language)
    words = {}
    for word in split_words(text):
        if (folded := fold(word)) not in common and not _PARTICLE.fullmatch(word):
            stem = folded if SPACELESS.search(word) else word_terms(folded, language)[0]
            words.setdefault(stem, word)
    return tuple((word, stem) for stem, word in words.items())


class Vocabulary:
    def __init__(self, statements: Iterable[tuple[str, str]], embed: Embed) -> None:
        self._embed = embed
        self._counts: Counter[str] = Counter()
        self._statements: Counter[str] = Counter()
        for text, language in set(statements):
            self._counts.update(stem for _, stem in words_of(text, language))
            self._statements[language] += 1

    def weights(self, words: Sequence[Word], language: str) -> np.ndarray:
        total = self._statements[language] + _UNSEEN
        return np.array([max(math.log(total / (self._counts[s] + 3)), 0.1) for _, s in words])

    def found(self, words: Sequence[Word], among: Sequence[Word]) -> np.ndarray:
        """For each word, from 0 to 1: whether it, a synonym or a translation is `among` those."""
        stems = {stem for _, stem in among}
        found = np.array([1.0 if s in stems else _as_part(s, stems) for _, s in words])
        if among and (missing := np.flatnonzero(found < 1)).size:
            own = self._embed([words[row][0] for row in missing])
            cosines = (own @ self._embed([word for word, _ in among]).T).max(axis=1)
            alike = np.clip((cosines - _UNRELATED) / (_SYNONYM - _UNRELATED), 0, 1)
            found[missing] = np.maximum(found[missing], alike)
        return found

    def share(self, words: Sequence[Word], language: str, among: Sequence[Word]) -> float:
        if not words:
            return 1.0
        return float(np.average(self.found(words, among), weights=self.weights(words, language)))


def _as_part(stem: str, stems: Iterable[str]) -> float:
    """German and Japanese write "hotel costs" as one word."""
    for other in stems:
        short, long = sorted((stem, other), key=len)
        if short in long and len(short) >= (2 if SPACELESS.search(short) else _SHORTEST_PART):
            return _PART_OF_COMPOUND
    return 0.0
