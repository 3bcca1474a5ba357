"""What a question lacks without its conversation, from a linear probe on the encoder's vector.

Run as a module to train the shipped weights.
"""

from __future__ import annotations

import functools
import random
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from tts_rag.text.words import fold, split_words, stop_words, word_spans
from tts_rag.voting.copies import Embed

WEIGHTS = Path(__file__).parents[1] / "weights" / "follow-ups.safetensors"
EXAMPLES = Path(__file__).with_name("examples.toml")
_FILLINGS = 6
_ANCHORS = ("asking", "pointing", "joining")
_STRANGE = np.array([0.15, 0.25, 0.35])  # a word's distances from all that can be asked of anything
SAME_WORD = 0.88  # cosine
_SIGN_WEIGHT = 0.7

Vectors = NDArray[np.float32]
Anchors = Mapping[str, Vectors]


class Lack(StrEnum):
    NOTHING = "alone"
    QUESTION = "question"  # "And the museum?"
    SUBJECT = "subject"  # "When did it open?"


def chances_of(question: str, language: str, embed: Embed) -> dict[Lack, float]:
    weights = _weights()
    features = _features(question, language, embed, weights)
    odds = np.exp(weights["directions"] @ features + weights["biases"])
    return dict(zip(Lack, (odds / odds.sum()).tolist(), strict=True))


@dataclass(frozen=True, slots=True)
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


def _features(question: str, language: str, embed: Embed, anchors: Anchors) -> Vectors:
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


def _examples(
    languages: Mapping[str, Any], chance: random.Random
) -> Iterator[tuple[str, str, Lack, str]]:
    """Yield a question, its language, its lack, and the pattern that it fills."""
    for language, words in languages.items():
        for lack in Lack:
            for pattern in words[lack] * _FILLINGS:
                filled = pattern.format_map({slot: chance.choice(of) for slot, of in words.items()})
                yield filled[0].upper() + filled[1:], language, lack, pattern


def train() -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold, cross_val_predict

    from tts_rag.encoding.encoder import load_encoder
    from tts_rag.settings import DEFAULT_ENCODER

    languages = tomllib.loads(EXAMPLES.read_text("utf-8"))
    listed = {kind: words.split() for kind, words in languages.pop("anchors").items()}
    rows = list(_examples(languages, random.Random(0)))
    texts = [text for row in rows for text in (row[0], *map(str.lower, split_words(row[0])))]
    encoder = load_encoder(DEFAULT_ENCODER, "cpu")
    known = dict(zip(texts, encoder.embed(texts), strict=True))
    anchors = {kind: encoder.embed(words) for kind, words in listed.items()}

    def embed(texts: Sequence[str]) -> Vectors:
        return np.stack([known[text] for text in texts])

    features = np.stack([_features(row[0], row[1], embed, anchors) for row in rows])
    lacks, patterns = (np.array([row[column] for row in rows]) for column in (2, 3))
    probe = LogisticRegression(C=3, max_iter=2000)
    right = cross_val_predict(probe, features, lacks, groups=patterns, cv=GroupKFold(10)) == lacks
    print("On unseen patterns:", *(f"{lack} {right[lacks == lack].mean():.0%}" for lack in Lack))
    probe.fit(features, lacks)
    weights = {"directions": probe.coef_, "biases": probe.intercept_, **anchors}
    save_file({k: np.ascontiguousarray(v, np.float32) for k, v in weights.items()}, WEIGHTS)


if __name__ == "__main__":
    train()
