"""Word matching that crosses languages: how much of a question a passage's subwords cover."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.vocabulary import Vocabulary
from tts_rag.index.arrays import Arrays, read_spans
from tts_rag.text.languages import detect_language

# The cosines at which a subword starts to count and counts fully. A translation is never as near
# as the word itself, so one scale for both would favour the question's language.
_SAME_LANGUAGE = (0.3, 0.8)
_OTHER_LANGUAGE = (0.1, 0.5)
_LONGEST_QUERY = 128
_BLOCK = 256  # subword vectors, which fit the CPU's cache
_CODE = "<U16"


@dataclass(frozen=True, eq=False)
class SubwordIndex(Arrays):
    prefix: ClassVar[str] = "subwords"
    scattered: ClassVar[tuple[str, ...]] = ("tokens",)

    tokens: NDArray[np.uint32]  # each passage's distinct subwords, end to end
    starts: NDArray[np.int64]  # where each passage's begin, and where the last one's end
    languages: NDArray[np.uint16]  # each passage's place in `codes`
    codes: NDArray[np.str_]

    @classmethod
    def pieces(cls, pages: Iterable[Sequence[tuple[bytes, str]]]) -> Iterator[SubwordIndex]:
        """Take pages of each passage's `pack_subwords` and language."""
        codes: dict[str, int] = {}
        end = 0
        for page in pages:
            tokens = np.frombuffer(b"".join(subwords for subwords, _ in page), "<u4")
            lengths = np.array([len(subwords) // 4 for subwords, _ in page], np.int64)
            languages = [codes.setdefault(language, len(codes)) for _, language in page]
            starts = end + np.cumsum(lengths) - lengths
            yield cls(tokens, starts, np.array(languages, np.uint16), np.array([], _CODE))
            end += len(tokens)
        yield cls(
            np.array([], "<u4"),
            np.array([end], np.int64),
            np.array([], np.uint16),
            np.array(list(codes), _CODE),
        )

    @functools.cached_property
    def language_codes(self) -> list[str]:
        return list(self.codes.tolist())

    def in_language_of(self, query: str, numbers: NDArray[np.int64]) -> NDArray[np.bool_]:
        language = detect_language(query, self.language_codes)
        return np.asarray(self.codes[self.languages[numbers]] == language)

    def coverage(
        self, query: str, numbers: NDArray[np.int64], vocabulary: Vocabulary
    ) -> NDArray[np.float32]:
        """Return the share, 0 to 1, of the query's subwords that each passage has in any language.

        A subword weighs more the fewer of these passages have it.
        """
        asked = np.array(vocabulary.subwords([query])[0][:_LONGEST_QUERY], np.int64)
        if not len(asked):
            return np.zeros(len(numbers), np.float32)
        starts, ends = self.starts[numbers], self.starts[numbers + 1]
        distinct, places = np.unique(read_spans(self.tokens, starts, ends), return_inverse=True)
        words = vocabulary.vectors(asked).T.copy()
        blocks = (distinct[start : start + _BLOCK] for start in range(0, len(distinct), _BLOCK))
        cosines = np.concatenate([vocabulary.vectors(block) @ words for block in blocks])
        # Short passages repeat their last subword: a maximum over a rectangle is the quickest.
        lengths = ends - starts
        grid = (
            np.cumsum(lengths) - lengths + np.arange(lengths.max())[:, None].clip(None, lengths - 1)
        )
        nearest = cosines.take(places[grid], axis=0).max(axis=0).T

        same = self.in_language_of(query, numbers)
        low, high = np.where(same[:, None], _SAME_LANGUAGE, _OTHER_LANGUAGE).T
        matches = np.clip((nearest - low) / (high - low), 0, 1)  # (asked, passages)
        frequency = (matches**2).sum(axis=1)
        rarity = np.log1p((len(numbers) - frequency + 0.5) / (frequency + 0.5))
        return np.asarray(rarity @ matches / rarity.sum(), np.float32)


def pack_subwords(subwords: Sequence[int]) -> bytes:
    return np.array(subwords or [0], "<u4").tobytes()  # no row may be empty
