"""Natural-language inference: whether one text supports or contradicts another."""

from __future__ import annotations

import functools
from dataclasses import dataclass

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

    def _infer(self, premise: str, hypothesis: str) -> Inference:
        with self._runtime.running():
            inputs = self._runtime.tokenizer(
                premise,
                hypothesis,
                truncation=True,
                max_length=_MAX_TOKENS,
                split_special_tokens=True,
                return_tensors="pt",
            )
            logits = self._runtime.model(**inputs.to(self._runtime.device)).logits[0]
            return Inference(*logits.float().softmax(0)[self._columns].tolist())


@loaded_once
def load_entailment(name: str, device: str) -> Entailment:
    return Entailment(name, device)
