"""The local models that the settings name. Each loads on first use.

Results are cached by content, and on a CPU never depend on what else was in a batch. A batch
is faster than its items one by one, so ask for all that you will need at once.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.encoder import Encoder, load_encoder
from tts_rag.loading import Precision, loaded_once
from tts_rag.models.calibration import load_calibration
from tts_rag.models.entailment import Inference, load_entailment
from tts_rag.models.reader import (
    ENGLISH_READER,
    Reader,
    multilingual_reader,
    pretrained_reader,
)
from tts_rag.models.reranker import load_reranker
from tts_rag.models.yes_no import load_yes_no
from tts_rag.settings import DEFAULT_ENCODER, Settings


class Toolkit:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._hardware = settings.device, settings.precision
        self.calibration = load_calibration(settings.calibration)

    def reader(self, *languages: str) -> Reader:
        if self._settings.reader or set(languages) == {"en"}:
            return pretrained_reader(self._settings.reader or ENGLISH_READER, *self._hardware)
        return multilingual_reader(*self._hardware)

    def infer(self, premise: str, hypothesis: str) -> Inference:
        return self.infer_many([(premise, hypothesis)])[0]

    def infer_many(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Return the inference for each (premise, hypothesis)."""
        if not pairs:
            return []
        return load_entailment(self._settings.nli, *self._hardware).infer_many(pairs)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors from the default encoder, to which the calibration is fitted."""
        return _encoder(*self._hardware).embed_recurring(texts)

    def relevance(self, question: str, texts: Sequence[str]) -> NDArray[np.float64]:
        """Return the log-odds that each text answers the question."""
        if not texts:
            return np.zeros(0)
        reranker = load_reranker(self._settings.reranker, *self._hardware)
        return np.array(reranker.log_odds([(question, text) for text in texts]))

    def affirms(self, question: str, texts: Sequence[str]) -> list[float]:
        """Return the log-odds that each English text answers an English question with yes."""
        pairs = [(question, text) for text in texts]
        return load_yes_no(*self._hardware).log_odds(pairs) if pairs else []


@loaded_once
def _encoder(device: str, precision: Precision) -> Encoder:
    return load_encoder(DEFAULT_ENCODER, device, precision=precision)
