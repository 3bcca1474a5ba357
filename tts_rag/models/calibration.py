"""The small fitted models that turn scores into chances. `tts-rag fit` writes their file."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from tts_rag.errors import InputError

SHIPPED = Path(__file__).parents[1] / "weights" / "calibration.json"

Features = Mapping[str, float]

_SUREST = 1e-4


class Logistic(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    bias: float
    weights: dict[str, float]

    def __call__(self, features: Features) -> float:
        terms = (self.weights.get(name, 0.0) * value for name, value in features.items())
        return chance_of(self.bias + sum(terms))


class Calibration(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    relevance: Logistic  # a passage answers, before it is read
    answer: Logistic  # the words around a reader's mark answer
    exactness: Logistic  # the mark itself is the answer, given that they do
    rivalry: Logistic  # two different marks are about the same thing
    confidence: Logistic  # an answer is right
    floor: float  # a question whose best chance is below this is declined

    def unread(self, relevance: float) -> float:
        """The chance that a passage answers, where no reader has a say."""
        return self.answer({"relevance": log_odds(relevance)})


def chance_of(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2


def log_odds(chance: float) -> float:
    chance = min(max(chance, _SUREST), 1 - _SUREST)
    return math.log(chance / (1 - chance))


@functools.cache
def load_calibration(file: str | None) -> Calibration:
    path = Path(file).expanduser() if file else SHIPPED
    try:
        return Calibration.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check `calibration`.") from None
    except ValidationError:
        raise InputError(f"{path} is no calibration. Write one with `tts-rag fit`.") from None
