"""Whether a question asks for yes or no: a linear probe on the multilingual encoder.

Run as a module to train the shipped weights; `make weights` does.
"""

from __future__ import annotations

import argparse
import functools
import random
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

WEIGHTS = Path(__file__).parents[2] / "weights" / "yes-no.safetensors"
EXAMPLES = Path(__file__).with_name("yes_no_examples.txt")
_OPEN_QUESTIONS = 1200


def asks_yes_or_no(question_vector: NDArray[np.float32]) -> bool:
    weights = _weights()
    return bool(question_vector @ weights["direction"] + weights["bias"][0] > 0)


@functools.cache
def _weights() -> dict[str, NDArray[np.float32]]:
    return dict(load_file(WEIGHTS))


def train(xquad: Path, mlqa: Path) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    from tts_rag.encoding.encoder import load_encoder
    from tts_rag.evidence.reading.examples import read_items

    chance = random.Random(0)
    lines = [line for line in EXAMPLES.read_text("utf-8").splitlines() if line[0] in "+-"]
    items = chance.sample(read_items(xquad, mlqa), _OPEN_QUESTIONS)
    lines += [f"- {chance.choice(item.versions).question}" for item in items]
    vectors = load_encoder().embed([line[2:] for line in lines])
    labels = np.array([line[0] == "+" for line in lines])
    probe = LogisticRegression(C=30, class_weight={True: 2, False: 1}, max_iter=1000)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    held_out = cross_val_predict(probe, vectors, labels, cv=folds)
    print(f"Cross-validated: finds {held_out[labels].mean():.0%} of yes/no questions", end=", ")
    print(f"and takes {held_out[~labels].mean():.1%} of the others for one")
    probe.fit(vectors, labels)
    weights = {"direction": probe.coef_[0], "bias": probe.intercept_}
    save_file({name: value.astype(np.float32) for name, value in weights.items()}, WEIGHTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xquad", type=Path, help="folder of xquad.<language>.json files")
    parser.add_argument("mlqa", type=Path, help="MLQA triples with answers, as JSONL")
    train(**vars(parser.parse_args()))
