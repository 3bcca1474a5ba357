"""Natural-language inference: whether one text supports or contradicts another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tts_rag.errors import ModelError
from tts_rag.loading import Precision, loaded_once, resolve_device
from tts_rag.models.model import Model
from tts_rag.runtime.memo import Memo
from tts_rag.settings import DEFAULT_NLI

_MAX_TOKENS = 448


@dataclass(frozen=True, slots=True)
class Inference:
    entails: float
    contradicts: float


class Entailment:
    def __init__(self, name: str, model: Model) -> None:
        self._model = model
        columns = {label.lower(): int(column) for column, label in model.labels.items()}
        if not {"entailment", "contradiction"} <= columns.keys():
            raise ModelError(
                f"{name!r} has no entailment and contradiction labels. Set nli to an NLI model."
            )
        self._columns = [columns["entailment"], columns["contradiction"]]
        self.infer_many = Memo(self._infer, size=16384)  # of (premise, hypothesis) pairs

    def token_states(self, text: str, layer: int) -> NDArray[np.float32]:
        return self._model.states(self._model.tokenizer.cut(text, None, _MAX_TOKENS), layer)

    def _infer(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Inference]:
        inputs = [self._model.tokenizer.cut(*pair, _MAX_TOKENS) for pair in pairs]
        for (logits,) in self._model.logits(inputs):
            odds = np.exp(logits - logits.max())
            yield Inference(*(odds / odds.sum())[self._columns].tolist())


@loaded_once
def load_entailment(name: str, device: str, precision: Precision) -> Entailment:
    from tts_rag.models import published, tuned

    if name == DEFAULT_NLI and resolve_device(device) == "cpu":
        return Entailment(name, tuned.deberta_classifier(name, precision))
    architecture = "AutoModelForSequenceClassification"
    return Entailment(name, published.PublishedModel(name, architecture, device, precision))
