"""How much of one text's wording another has, counting rare words most, across languages."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from tts_rag.encoding.encoder import Vectors, unit
from tts_rag.index.terms import word_terms
from tts_rag.text.values.quantities import unit_after
from tts_rag.text.words import SPACELESS, fold, split_words, stop_words
from tts_rag.voting.copies import Embed

Word = tuple[str, str]  # as written, and its stem

_PARTICLE = regex.compile(r"\p{Hiragana}+|\P{Han}|\P{L}+")
# The encoder puts every word that it hardly knows near these, which makes such words seem alike.
_EMPTY_WORDS = (
    *("thing", "matter", "also", "very", "such", "etwas", "dabei", "cosa", "algo", "もの", "こと"),
    *("Brask", "Tolven", "Kurnai", "Melodo", "zur", "gel", "ent", "X", "X, X"),
)
_UNSEEN = 300  # statements; a few alone say little about which words are rare
_UNRELATED, _SYNONYM = 0.3, 0.7  # cosines of two words
_PART_OF_COMPOUND = 0.8
_SURELY_FOUND = 0.75
_RECENT = 2048  # statements
_UNIT_WEIGHT = 0.2
_SHORTEST_PART = 4


@functools.lru_cache(maxsize=65536)
def words_of(text: str, language: str) -> tuple[Word, ...]:
    """The words that carry meaning."""
    common = stop_words(language)
    words: dict[str, str] = {}
    for word in split_words(text):
        if (folded := fold(word)) not in common and not _PARTICLE.fullmatch(word):
            stem = folded if SPACELESS.search(word) else word_terms(folded, language)[0]
            words.setdefault(stem, word)
    return tuple((word, stem) for stem, word in words.items())


class Cover(NamedTuple):
    share: float  # of the words' weight that is found
    weight: float  # of the words that are surely found; a rare one has about 4
    unmet: int  # the other words


class Vocabulary:
    def __init__(self, statements: Iterable[tuple[str, str]], embed: Embed) -> None:
        self._embed = embed
        self._emptiness = unit(embed(_EMPTY_WORDS).mean(axis=0))
        self._word_vectors = functools.lru_cache(_RECENT)(self.vectors)
        self._counts: Counter[str] = Counter()
        self._statements: Counter[str] = Counter()
        for text, language in set(statements):
            self._counts.update(stem for _, stem in words_of(text, language))
            self._statements[language] += 1

    def vectors(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors without what all vague texts have in common."""
        vectors = self._embed(texts)
        return unit(vectors - np.outer(vectors @ self._emptiness, self._emptiness))

    def weights(self, words: Sequence[Word], language: str) -> NDArray[np.float64]:
        """A word counts for more the rarer it is, and for less if it is vague or names a unit."""
        total = self._statements[language] + _UNSEEN
        rarity = [max(math.log(total / (self._counts[stem] + 3)), 0.1) for _, stem in words]
        vagueness = (self._embed([word for word, _ in words]) @ self._emptiness) ** 2
        units = [_UNIT_WEIGHT if _is_unit(word, language) else 1 for word, _ in words]
        return np.array(rarity) * np.sqrt(np.maximum(1 - vagueness, 0.01)) * units

    def found(self, words: Sequence[Word], among: Sequence[Word]) -> NDArray[np.float64]:
        """For each word, from 0 to 1: whether it, a synonym or a translation is `among` those."""
        stems = {stem for _, stem in among}
        found = np.array([1.0 if s in stems else _as_part(s, stems) for _, s in words])
        if among and found.min() < 1:
            own, theirs = (self._word_vectors(tuple(w for w, _ in side)) for side in (words, among))
            alike = ((own @ theirs.T).max(axis=1) - _UNRELATED) / (_SYNONYM - _UNRELATED)
            found = np.maximum(found, np.minimum(alike, 1))
        return found

    def cover(self, words: Sequence[Word], language: str, among: Sequence[Word]) -> Cover:
        if not words:
            return Cover(0, 0, 0)
        found, weights = self.found(words, among), self.weights(words, language)
        is_met = found >= _SURELY_FOUND
        share = float(np.average(found, weights=weights))
        return Cover(share, float(weights[is_met].sum()), int((~is_met).sum()))


@functools.lru_cache(maxsize=65536)
def _is_unit(word: str, language: str) -> bool:
    return unit_after(fold(word), language)[1] == len(fold(word))


def _as_part(stem: str, stems: Iterable[str]) -> float:
    """German and Japanese write "hotel costs" as one word."""
    parts = (min(stem, other, key=len) for other in stems if stem in other or other in stem)
    long_enough = (len(part) >= (2 if SPACELESS.match(part) else _SHORTEST_PART) for part in parts)
    return _PART_OF_COMPOUND * any(long_enough)
