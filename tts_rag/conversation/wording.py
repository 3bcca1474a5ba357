"""The little grammar that splicing needs: a word's kind, its preposition and its phrase."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tts_rag.conversation.probe import Embed, Word
from tts_rag.text.lexicon import lexicon
from tts_rag.text.values.numbers import locale_of
from tts_rag.text.words import CAPITALISES_NOUNS, fold


class Kind(Enum):
    """A word may take the place of another of its kind."""

    NUMBER = auto()
    COUNTRY = auto()
    PEOPLE = auto()
    TIME = auto()
    NAME = auto()


# Words of any language are compared with these.
_EXAMPLES = {
    Kind.PEOPLE: "adults grown-ups children students seniors parents visitors "
    "employees managers interns contractors",
    Kind.TIME: "sunday monday friday weekend today tomorrow winter summer night morning january",
}
_OF_A_KIND = 0.75  # cosine


@dataclass(frozen=True, slots=True)
class Wording:
    text: str
    words: Sequence[Word]
    language: str
    embed: Embed

    def kind_of(self, word: Word) -> Kind | None:
        written = self._written(word)
        if written[0].isdigit():
            return Kind.NUMBER
        if fold(written) in _countries(self.language):
            return Kind.COUNTRY
        vectors = self.embed([written, written.lower()])  # "Kinder" is not "kinder"
        nearness = {
            kind: (self.embed(examples.split()) @ vectors.T).max()
            for kind, examples in _EXAMPLES.items()
        }
        nearest = max(nearness, key=nearness.__getitem__)
        if nearness[nearest] > _OF_A_KIND:
            return nearest
        return Kind.NAME if self._is_name(word) else None

    def preposition_of(self, word: Word) -> Word | None:
        """An article may stand between the two."""
        at = self.words.index(word)
        for earlier in reversed(self.words[max(at - 2, 0) : at]):
            if lexicon(self.language).prepositions.fullmatch(self._written(earlier)):
                return earlier
            if earlier.meaningful:
                break
        return None

    def name_around(self, word: Word) -> Sequence[Word]:
        """The word with the names and numbers beside it: "Falcon 300", "Orla bridge"."""
        return self._around(word, lambda at: self._is_name(self.words[at]))

    def phrase_around(self, word: Word) -> Sequence[Word]:
        """The noun phrase: "parking permit", "permiso de aparcamiento"."""

        lists = lexicon(self.language)

        def names(at: int) -> bool:
            if not 0 <= at < len(self.words) or not self.words[at].specific:
                return False
            return not lists.question_words.search(self._written(self.words[at]))

        def belongs(at: int) -> bool:
            if lists.genitives.fullmatch(self._written(self.words[at])):
                return names(at - 1) and names(at + 1)
            return names(at)

        return self._around(word, belongs)

    def _around(self, word: Word, belongs: Callable[[int], bool]) -> Sequence[Word]:
        first = last = self.words.index(word)
        while first > 0 and belongs(first - 1):
            first -= 1
        while last + 1 < len(self.words) and belongs(last + 1):
            last += 1
        return self.words[first : last + 1]

    def _is_name(self, word: Word) -> bool:
        initial = self.text[word.start]
        capital = initial.isupper() and self.language not in CAPITALISES_NOUNS
        return word.meaningful and word is not self.words[0] and (capital or initial.isdigit())

    def _written(self, word: Word) -> str:
        return self.text[word.start : word.end]


@functools.lru_cache(maxsize=64)
def _countries(language: str) -> frozenset[str]:
    return frozenset(map(fold, locale_of(language).territories.values()))
