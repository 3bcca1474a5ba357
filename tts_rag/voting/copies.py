"""Which excerpts repeat each other, in one language or in two."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from tts_rag.parts import Excerpt, Question
from tts_rag.text.copies import is_copy
from tts_rag.text.sentences import split_sentences
from tts_rag.text.words import split_words

Embed = Callable[[Sequence[str]], NDArray[np.float32]]

FIGURE = regex.compile(r"\d(?:[\d.,:]*\d)?")

_TRANSLATED = 0.8  # cosine of a sentence and its translation
_FEWEST_TRANSLATED_WORDS = 18


def is_translation(one: Excerpt, other: Excerpt, embed: Embed) -> bool:
    """Whether two texts in different languages say the same, sentence for sentence.

    A single short sentence never counts: any honest source would say as much.
    """
    if one.language == other.language or _figures(one.text) != _figures(other.text):
        return False
    if min(len(split_words(excerpt.text)) for excerpt in (one, other)) < _FEWEST_TRANSLATED_WORDS:
        return False
    own, theirs = (embed(split_sentences(e.text, e.language)) for e in (one, other))
    cosines = own @ theirs.T
    return bool(min(cosines.max(axis=0).mean(), cosines.max(axis=1).mean()) >= _TRANSLATED)


def lookalikes(question: Question, excerpts: Sequence[Excerpt], embed: Embed) -> NDArray[np.bool_]:
    """Return (S, S): which excerpts are copies, light rewrites or translations of each other."""
    alike = np.eye(len(excerpts), dtype=bool)
    for row, one in enumerate(excerpts):
        for column, other in enumerate(excerpts[:row]):
            alike[row, column] = alike[column, row] = is_copy(
                one.text, other.text, question.text
            ) or is_translation(one, other, embed)
    return alike


def with_one_figure(text: str) -> str:
    """Two short sentences that differ only in a figure are far apart to an encoder."""
    return FIGURE.sub("10", text)


def _figures(text: str) -> set[int]:
    return {int(digits) for digits in regex.findall(r"\d{3,9}", regex.sub(r"[.,\s]", "", text))}
