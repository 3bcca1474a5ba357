"""How likely a text is to answer a question, by a multilingual cross-encoder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tts_rag.errors import ModelError
from tts_rag.loading import Precision, loaded_once, resolve_device
from tts_rag.models.model import Model
from tts_rag.runtime.memo import Memo
from tts_rag.settings import DEFAULT_RERANKER

_MAX_TOKENS = 320


class Reranker:
    def __init__(self, name: str, model: Model) -> None:
        if len(model.labels) > 1:
            raise ModelError(f"{name!r} gives several scores. Set reranker to a cross-encoder.")
        self._model = model
        self.log_odds = Memo(self._score, size=32768)  # of (question, text) pairs

    def _score(self, pairs: Sequence[tuple[str, str]]) -> Iterator[float]:
        inputs = [self._model.tokenizer.cut(*pair, _MAX_TOKENS) for pair in pairs]
        return (logits.item() for logits in self._model.logits(inputs))


@loaded_once
def load_reranker(name: str, device: str, precision: Precision) -> Reranker:
    from tts_rag.models import published, tuned

    if name == DEFAULT_RERANKER and resolve_device(device) == "cpu":
        return Reranker(name, tuned.roberta_classifier(name, precision))
    architecture = "AutoModelForSequenceClassification"
    return Reranker(name, published.PublishedModel(name, architecture, device, precision))
