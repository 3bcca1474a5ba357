"""Word matching that crosses languages: how much of a question a passage's subwords cover."""

from __future__ import annotations

import array
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.vocabulary import Vocabulary
from tts_rag.index.arrays import Arrays
from tts_rag.text.languages import detect_language

# The cosines at which a subword starts to count and counts fully. A translation is never as near
# as the word itself, so one scale for both would favour the question's language.
_SAME_LANGUAGE = (0.3, 0.8)
_OTHER_LANGUAGE = (0.1, 0.5)
_LONGEST_QUERY = 128


@dataclass(frozen=True, eq=False)
class SubwordIndex(Arrays):
    prefix: ClassVar[str] = "subwords"

    tokens: NDArray[np.uint32]  # each passage's distinct subwords, end to end
    starts: NDArray[np.int64]  # where each passage's begin, and where the last one's end
    languages: NDArray[np.uint16]  # each passage's place in `codes`
    codes: NDArray[np.str_]

    @classmethod
    def build(cls, passages: Iterable[tuple[Sequence[int], str]]) -> SubwordIndex:
        """Take each passage's subwords and language."""
        tokens, starts, languages = array.array("I"), array.array("q", [0]), array.array("H")
        codes: dict[str, int] = {}
        for subwords, language in passages:
            tokens.extend(subwords or [0])  # no row may be empty
            starts.append(len(tokens))
            languages.append(codes.setdefault(language, len(codes)))
        names = np.array(list(codes), dtype=np.str_)
        return cls(np.array(tokens), np.array(starts), np.array(languages), names)

    @functools.cached_property
    def language_codes(self) -> list[str]:
        return list(self.codes.tolist())

    def coverage(
        self, query: str, numbers: NDArray[np.int64], vocabulary: Vocabulary
    ) -> NDArray[np.float32]:
        """Return the share, 0 to 1, of the query's subwords that each passage has in any language.

        A subword weighs more the fewer of these passages have it.
        """
        asked = np.array(vocabulary.subwords([query])[0][:_LONGEST_QUERY], np.int64)
        if not len(asked):
            return np.zeros(len(numbers), np.float32)
        rows = [self.tokens[self.starts[number] : self.starts[number + 1]] for number in numbers]
        distinct, places = np.unique(np.concatenate(rows), return_inverse=True)
        cosines = vocabulary.vectors(asked) @ vocabulary.vectors(distinct).T
        edges = np.cumsum([0, *map(len, rows[:-1])])
        nearest = np.maximum.reduceat(cosines.take(places, axis=1), edges, axis=1)

        same = self.codes[self.languages[numbers]] == detect_language(query, self.language_codes)
        low, high = np.where(same[:, None], _SAME_LANGUAGE, _OTHER_LANGUAGE).T
        matches = np.clip((nearest - low) / (high - low), 0, 1)  # (asked, passages)
        frequency = (matches**2).sum(axis=1)
        rarity = np.log1p((len(numbers) - frequency + 0.5) / (frequency + 0.5))
        return np.asarray(rarity @ matches / rarity.sum(), np.float32)
