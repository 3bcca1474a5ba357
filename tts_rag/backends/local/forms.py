"""What a sentence asks for, from a linear probe on the NLI model's token states."""

from __future__ import annotations

import functools
from enum import StrEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from tts_rag.loading import Precision
from tts_rag.models.entailment import load_entailment
from tts_rag.settings import DEFAULT_NLI

WEIGHTS = Path(__file__).parents[2] / "weights" / "forms.safetensors"
_LAYER = 7  # middle layers know grammar best, and share it across languages
_SURE = 0.5  # below this chance of anything else, a sentence asks for a value


class Asks(StrEnum):
    """In the order of the probe's rows."""

    COMPARISON = "comparison"
    NOTHING = "statement"
    STEPS = "steps"
    SUMMARY = "summary"
    VALUE = "value"
    YES_NO = "yes_no"


@functools.lru_cache(maxsize=1024)
def what_it_asks(sentence: str, device: str, precision: Precision) -> Asks:
    weights = _weights()
    logits = weights["directions"] @ features(sentence, device, precision) + weights["biases"]
    odds = np.exp(logits - logits.max())
    return choose(odds / odds.sum())


def features(sentence: str, device: str, precision: Precision) -> NDArray[np.float32]:
    """One word can decide it, so each dimension's extremes count beside its mean."""
    states = load_entailment(DEFAULT_NLI, device, precision).token_states(sentence, _LAYER)
    states = states[1:-1] if len(states) > 2 else states  # without the start and end tokens
    return np.concatenate([states.mean(axis=0), states.max(axis=0), states.min(axis=0)])


def choose(chances: NDArray[np.float32]) -> Asks:
    return list(Asks)[int(chances.argmax())] if chances.max() > _SURE else Asks.VALUE


@functools.cache
def _weights() -> dict[str, NDArray[np.float32]]:
    return load_file(WEIGHTS)
