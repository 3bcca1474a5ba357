"""The local models that the settings name. Each loads on first use."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tts_rag.evidence.reading.entailment import Inference, load_entailment
from tts_rag.evidence.reading.reader import (
    ENGLISH_READER,
    Reader,
    multilingual_reader,
    pretrained_reader,
)
from tts_rag.evidence.reading.yes_no import asks_yes_or_no
from tts_rag.settings import DEFAULT_ENCODER, Settings


class Toolkit:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def reader(self, *languages: str) -> Reader:
        settings = self._settings
        if settings.reader or set(languages) == {"en"}:
            return pretrained_reader(settings.reader or ENGLISH_READER, settings.device)
        return multilingual_reader(settings.device)

    def infer(self, premise: str, hypothesis: str) -> Inference:
        return load_entailment(self._settings.nli, self._settings.device).infer(premise, hypothesis)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors from the default encoder, to which the thresholds here are fitted."""
        return np.stack([_vector(text, self._settings.device) for text in texts])

    def is_yes_no(self, question: str) -> bool:
        return asks_yes_or_no(question, self._settings.device)


@functools.lru_cache(maxsize=16384)
def _vector(text: str, device: str) -> NDArray[np.float32]:
    from tts_rag.encoding.encoder import load_encoder

    return np.asarray(load_encoder(DEFAULT_ENCODER, device).embed([text])[0])
