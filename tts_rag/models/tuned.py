"""The default readers and NLI model on a CPU."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer, models, pre_tokenizers, processors

from tts_rag.loading import Precision, model_folder, reading_files
from tts_rag.models.adapter import BASE_MODEL, WEIGHTS, span_head
from tts_rag.models.model import SharedTokenizer
from tts_rag.runtime.checkpoint import Checkpoint
from tts_rag.runtime.linear import Linear
from tts_rag.runtime.network import Network, Step
from tts_rag.runtime.tokenizing import stored_tokenizer
from tts_rag.scoring.table import Floats
from tts_rag.settings import DEFAULT_ENCODER


class TunedModel:
    def __init__(
        self,
        checkpoint: Checkpoint,
        tokenizer: SharedTokenizer,
        head: Step,
        precision: Precision,
        *,
        classifies: bool = False,
    ) -> None:
        self._network = Network(checkpoint, precision, spread=True)
        self._head, self._classifies = head, classifies
        self.tokenizer = tokenizer
        self.labels = checkpoint.config.get("id2label", {})

    def logits(self, inputs: Sequence[Encoding]) -> Iterator[Floats]:
        texts = [tokens.ids for tokens in inputs]
        for states in self._network.states(texts, first_only=self._classifies):
            yield self._head(states).double().numpy()

    def states(self, tokens: Encoding, layer: int) -> NDArray[np.float32]:
        return next(self._network.states([tokens.ids], depth=layer)).numpy()


def roberta_reader(name: str, precision: Precision) -> TunedModel:
    folder = model_folder(name)
    with reading_files(name, folder):
        checkpoint = Checkpoint(folder)
        head = checkpoint.linear("qa_outputs")
        return TunedModel(checkpoint, _roberta_tokenizer(folder), head, precision)


def adapted_reader(precision: Precision) -> TunedModel:
    folder = model_folder(BASE_MODEL)
    with reading_files(BASE_MODEL, folder):
        checkpoint, head = Checkpoint(folder, WEIGHTS), Linear(**span_head())
        return TunedModel(checkpoint, _stored_tokenizer(folder), head, precision)


def deberta_classifier(name: str, precision: Precision) -> TunedModel:
    folder = model_folder(name)
    with reading_files(name, folder):
        checkpoint = Checkpoint(folder)
        pool, classify = checkpoint.linear("pooler.dense"), checkpoint.linear("classifier")
        return TunedModel(
            checkpoint,
            _stored_tokenizer(folder),
            lambda first: classify(torch.nn.functional.gelu(pool(first))),
            precision,
            classifies=True,
        )


def roberta_classifier(name: str, precision: Precision) -> TunedModel:
    """The default reranker, whose tokenizer is the default encoder's."""
    folder = model_folder(name)
    with reading_files(name, folder):
        checkpoint = Checkpoint(folder)
        pool, classify = map(checkpoint.linear, ("classifier.dense", "classifier.out_proj"))
        return TunedModel(
            checkpoint,
            _stored_tokenizer(model_folder(DEFAULT_ENCODER)),
            lambda first: classify(torch.tanh(pool(first))),
            precision,
            classifies=True,
        )


def _stored_tokenizer(folder: Path) -> SharedTokenizer:
    return SharedTokenizer(stored_tokenizer(folder))


def _roberta_tokenizer(folder: Path) -> SharedTokenizer:
    """The model comes without a tokenizer.json."""
    files = (str(folder / name) for name in ("vocab.json", "merges.txt"))
    tokenizer = Tokenizer(models.BPE.from_file(*files))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    end, start = ("</s>", 2), ("<s>", 0)
    tokenizer.post_processor = processors.RobertaProcessing(end, start, add_prefix_space=False)
    return SharedTokenizer(tokenizer)
