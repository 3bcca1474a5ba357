"""Natural-language inference: whether one text supports or contradicts another."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tts_rag.errors import ModelError
from tts_rag.evidence.reading.runtime import Runtime
from tts_rag.models import loaded_once

_MAX_TOKENS = 448


@dataclass(frozen=True, slots=True)
class Inference:
    entails: float
    contradicts: float


class Entailment:
    def __init__(self, name: str, device: str) -> None:
        from tts_rag.evidence.reading.positions import remember_positions

        self._runtime = Runtime(name, "AutoModelForSequenceClassification", device)
        remember_positions(self._runtime.model)
        labels = self._runtime.model.config.id2label
        columns = {label.lower(): column for column, label in labels.items()}
        if not {"entailment", "contradiction"} <= columns.keys():
            raise ModelError(
                f"{name!r} has no entailment and contradiction labels. Set nli to an NLI model."
            )
        self._columns = [columns["entailment"], columns["contradiction"]]
        self.infer = functools.lru_cache(maxsize=16384)(self._infer)

    def token_states(self, text: str, layer: int) -> NDArray[np.float32]:
        with self._runtime.running():
            states = self._run(text, output_hidden_states=True).hidden_states[layer][0]
            return np.asarray(states.float().cpu())

    def _infer(self, premise: str, hypothesis: str) -> Inference:
        with self._runtime.running():
            logits = self._run(premise, hypothesis).logits[0]
            return Inference(*logits.float().softmax(0)[self._columns].tolist())

    def _run(self, *texts: str, output_hidden_states: bool = False) -> Any:
        inputs = self._runtime.tokenizer(
            *texts,
            truncation=True,
            max_length=_MAX_TOKENS,
            split_special_tokens=True,
            return_tensors="pt",
        ).to(self._runtime.device)
        return self._runtime.model(**inputs, output_hidden_states=output_hidden_states)


@loaded_once
def load_entailment(name: str, device: str) -> Entailment:
    return Entailment(name, device)
