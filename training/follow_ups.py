"""Train the probe that tells a follow-up from a new question."""

from __future__ import annotations

import random
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from tts_rag.conversation.probe import WEIGHTS, Lack, Vectors, features_of
from tts_rag.encoding.encoder import load_encoder
from tts_rag.settings import DEFAULT_ENCODER
from tts_rag.text.words import split_words

EXAMPLES = Path(__file__).with_name("questions") / "follow-ups.toml"
_FILLINGS = 6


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
    languages = tomllib.loads(EXAMPLES.read_text("utf-8"))
    listed = {kind: words.split() for kind, words in languages.pop("anchors").items()}
    rows = list(_examples(languages, random.Random(0)))
    texts = [text for row in rows for text in (row[0], *map(str.lower, split_words(row[0])))]
    encoder = load_encoder(DEFAULT_ENCODER, "cpu")
    known = dict(zip(texts, encoder.embed(texts), strict=True))
    anchors = {kind: encoder.embed(words) for kind, words in listed.items()}

    def embed(texts: Sequence[str]) -> Vectors:
        return np.stack([known[text] for text in texts])

    features = np.stack([features_of(row[0], row[1], embed, anchors) for row in rows])
    lacks, patterns = (np.array([row[column] for row in rows]) for column in (2, 3))
    probe = LogisticRegression(C=3, max_iter=2000)
    right = cross_val_predict(probe, features, lacks, groups=patterns, cv=GroupKFold(10)) == lacks
    print("On unseen patterns:", *(f"{lack} {right[lacks == lack].mean():.0%}" for lack in Lack))
    probe.fit(features, lacks)
    weights = {"directions": probe.coef_, "biases": probe.intercept_, **anchors}
    save_file({k: np.ascontiguousarray(v, np.float32) for k, v in weights.items()}, WEIGHTS)


if __name__ == "__main__":
    train()
