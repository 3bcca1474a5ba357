"""The settings of an alignment run."""

from __future__ import annotations

import math
from dataclasses import dataclass

from tts_rag.errors import InputError


@dataclass(frozen=True, slots=True)
class Objective:
    """The weights of the loss's terms. The defaults are the paper's objective."""

    jsd: float = 1.0
    nce: float = 1.0
    pool: float = 0.0
    temperature: float = 0.05

    def __post_init__(self) -> None:
        weights = (self.jsd, self.nce, self.pool)
        if not all(0 <= weight < math.inf for weight in weights) or not any(weights):
            raise InputError(f"The loss weights are {weights}. Give 0 or more, and not all 0.")
        if not 0 < self.temperature < math.inf:
            raise InputError(f"The temperature is {self.temperature}. Give a number above 0.")


@dataclass(frozen=True, slots=True)
class Recipe:
    """`light` trains one linear layer on the frozen encoder's vectors, instead of all of it."""

    light: bool
    objective: Objective
    epochs: int
    batch_size: int
    learning_rate: float
    whiten: bool = False  # light only
    freeze_embeddings: bool = False  # full only
    validation_share: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        checks = (
            (self.epochs >= 1, "Train for 1 epoch or more."),
            (self.batch_size >= 2, "Give a batch size of 2 or more: rows are each other's foils."),
            (0 < self.learning_rate < math.inf, "Give a learning rate above 0."),
            (0 < self.validation_share < 1, "Give a validation share between 0 and 1."),
            (self.seed >= 0, "Give a seed of 0 or more."),
        )
        for sound, fix in checks:
            if not sound:
                raise InputError(f"A training setting is out of range. {fix}")


LIGHT = Recipe(True, Objective(pool=1.0), epochs=3, batch_size=128, learning_rate=2e-4, whiten=True)
FULL = Recipe(False, Objective(pool=1.0), epochs=1, batch_size=32, learning_rate=2e-5)
