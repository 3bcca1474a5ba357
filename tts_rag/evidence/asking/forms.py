"""A question's form, from a linear probe on the multilingual encoder's vector.

Run as a module to train the shipped weights; `make weights` does.
"""

from __future__ import annotations

import argparse
import functools
import random
import tomllib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from tts_rag.evidence.likeness import Embed
from tts_rag.evidence.parts import Form

WEIGHTS = Path(__file__).parents[2] / "weights" / "forms.safetensors"
EXAMPLES = Path(__file__).with_name("examples.toml")
_FORMS = sorted(Form)
_SURE = 0.6  # in doubt, a question asks for a value
_FILLINGS = 8
_REAL_QUESTIONS = 1500


def form_of(question: str, embed: Embed) -> Form:
    weights = _weights()
    odds = np.exp(weights["directions"] @ embed([question])[0] + weights["biases"])
    return _choose(odds / odds.sum())


def _choose(chances: NDArray[np.float32]) -> Form:
    sure = 1 - chances[_FORMS.index(Form.VALUE)] >= _SURE
    return max(
        _FORMS, key=lambda form: (form != Form.VALUE) == sure and chances[_FORMS.index(form)]
    )


@functools.cache
def _weights() -> dict[str, NDArray[np.float32]]:
    return load_file(WEIGHTS)


def _examples(chance: random.Random) -> Iterator[tuple[str, Form, str]]:
    """Yield a question, its form, and the pattern that it fills."""
    for words in tomllib.loads(EXAMPLES.read_text("utf-8")).values():
        for form in Form:
            for pattern in words[form] * _FILLINGS:
                a, b = chance.sample(words["things"], 2)
                yield pattern.format(a=a, b=b, do=chance.choice(words["actions"])), form, pattern


def train(xquad: Path, mlqa: Path) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold, cross_val_predict

    from tts_rag.encoding.encoder import load_encoder
    from tts_rag.evidence.reading.examples import read_items
    from tts_rag.settings import DEFAULT_ENCODER

    chance = random.Random(0)
    items = chance.sample(read_items(xquad, mlqa), _REAL_QUESTIONS)
    real = [chance.choice(item.versions).question for item in items]
    rows = [*_examples(chance), *((question, Form.VALUE, question) for question in real)]
    questions, forms, patterns = map(np.array, zip(*rows, strict=True))
    vectors = load_encoder(DEFAULT_ENCODER, "cpu").embed(questions.tolist())
    probe = LogisticRegression(C=30, max_iter=2000)
    chances = cross_val_predict(
        probe, vectors, forms, groups=patterns, cv=GroupKFold(10), method="predict_proba"
    )
    right = np.array(list(map(_choose, chances))) == forms
    print("On unseen patterns:", *(f"{form} {right[forms == form].mean():.1%}" for form in Form))
    probe.fit(vectors, forms)
    weights = {"directions": probe.coef_, "biases": probe.intercept_}
    save_file({k: np.ascontiguousarray(v, np.float32) for k, v in weights.items()}, WEIGHTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xquad", type=Path, help="folder of xquad.<language>.json files")
    parser.add_argument("mlqa", type=Path, help="MLQA triples with answers, as JSONL")
    train(**vars(parser.parse_args()))
