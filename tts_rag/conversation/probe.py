"""What a question lacks without its conversation, from a linear probe on the encoder's vector."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from tts_rag.text.words import fold, stop_words, word_spans

WEIGHTS = Path(__file__).parents[1] / "weights" / "follow-ups.safetensors"
_ANCHORS = ("asking", "pointing", "joining")
_STRANGE = np.array([0.15, 0.25, 0.35])  # a word's distances from all that can be asked of anything
SAME_WORD = 0.88  # cosine
_SIGN_WEIGHT = 0.7

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]
Anchors = Mapping[str, Vectors]


class Lack(StrEnum):
    NOTHING = "alone"
    QUESTION = "question"  # "And the museum?"
    SUBJECT = "subject"  # "When did it open?"


def chances_of(question: str, language: str, embed: Embed) -> dict[Lack, float]:
    weights = _weights()
    features = features_of(question, language, embed, weights)
    odds = np.exp(weights["directions"] @ features + weights["biases"])
    return dict(zip(Lack, (odds / odds.sum()).tolist(), strict=True))


@dataclass(frozen=True, slots=True, eq=False)
class Word:
    start: int
    end: int
    vector: Vectors
    meaningful: bool  # it is no stop word
    strangeness: float  # its distance from all that can be asked of anything, such as "cost"
    pointing: bool  # "it", "there"
    joining: bool  # "and"

    @property
    def topical(self) -> bool:
        return self.meaningful and self.strangeness > _STRANGE[1]

    @property
    def specific(self) -> bool:
        """It may be part of a subject, as "permit" is of "parking permit" and "cost" is not."""
        return self.meaningful and self.strangeness > _STRANGE[0]


def read_words(
    text: str, language: str, embed: Embed, anchors: Anchors | None = None
) -> list[Word]:
    anchors = anchors or _weights()
    spans, words = word_spans(text), []
    vectors = embed([text[start:end].lower() for start, end in spans]) if spans else ()
    for (start, end), vector in zip(spans, vectors, strict=True):
        asking, pointing, joining = (float((anchors[kind] @ vector).max()) for kind in _ANCHORS)
        meaningful = fold(text[start:end]) not in stop_words(language)
        roles = pointing > SAME_WORD, joining > SAME_WORD
        words.append(Word(start, end, vector, meaningful, 1 - asking, *roles))
    return words


def features_of(question: str, language: str, embed: Embed, anchors: Anchors) -> Vectors:
    """Its meaning, and whether its words name a subject or point to an earlier one."""
    words = read_words(question, language, embed, anchors)
    strange = sorted([0, 0, *(word.strangeness for word in words if word.meaningful)])
    signs = [
        *(strange[-1] > _STRANGE),
        *(strange[-2] > _STRANGE),
        *(len(strange) - 2 > np.arange(4)),
        any(question[word.start].isupper() and word.end - word.start > 1 for word in words[1:]),
        any(word.pointing for word in words),
        any(word.joining for word in words[:1]),
    ]
    return np.concatenate([embed([question])[0], _SIGN_WEIGHT * np.array(signs, dtype=np.float32)])


@functools.cache
def _weights() -> dict[str, Vectors]:
    return load_file(WEIGHTS)
