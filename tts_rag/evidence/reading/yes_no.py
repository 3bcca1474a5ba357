"""Whether a question asks for yes or no: a linear probe on the NLI model's token states.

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

from tts_rag.loading import Precision
from tts_rag.models.entailment import load_entailment
from tts_rag.settings import DEFAULT_NLI

WEIGHTS = Path(__file__).parents[2] / "weights" / "yes-no.safetensors"
EXAMPLES = Path(__file__).with_name("yes_no_examples.txt")
_LAYER = 7  # middle layers know grammar best, and share it across languages
_OPEN_QUESTIONS = 700


@functools.lru_cache(maxsize=1024)
def asks_yes_or_no(question: str, device: str, precision: Precision) -> bool:
    weights = load_file(WEIGHTS)
    features = _features(question, device, precision)
    return bool(features @ weights["direction"] + weights["bias"][0] > 0)


def _features(question: str, device: str, precision: Precision) -> NDArray[np.float32]:
    """One word can decide it, so each dimension's extremes count beside its mean."""
    states = load_entailment(DEFAULT_NLI, device, precision).token_states(question, _LAYER)
    states = states[1:-1] if len(states) > 2 else states  # without the start and end tokens
    return np.concatenate([states.mean(axis=0), states.max(axis=0), states.min(axis=0)])


def train(xquad: Path, mlqa: Path) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    from training.examples import read_items

    chance = random.Random(0)
    lines = [line for line in EXAMPLES.read_text("utf-8").splitlines() if line[0] in "+-"]
    items = chance.sample(read_items(xquad, mlqa), _OPEN_QUESTIONS)
    lines += [f"- {chance.choice(item.versions).question}" for item in items]
    features = np.stack([_features(line[2:], "auto", "full") for line in lines])
    labels = np.array([line[0] == "+" for line in lines])
    probe = LogisticRegression(C=0.3, max_iter=1000)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    held_out = cross_val_predict(probe, features, labels, cv=folds)
    print(f"Cross-validated: finds {held_out[labels].mean():.0%} of yes/no questions", end=", ")
    print(f"and takes {held_out[~labels].mean():.1%} of the others for one")
    probe.fit(features, labels)
    weights = {"direction": probe.coef_[0], "bias": probe.intercept_}
    save_file({name: value.astype(np.float32) for name, value in weights.items()}, WEIGHTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xquad", type=Path, help="folder of xquad.<language>.json files")
    parser.add_argument("mlqa", type=Path, help="MLQA triples with answers, as JSONL")
    train(**vars(parser.parse_args()))
