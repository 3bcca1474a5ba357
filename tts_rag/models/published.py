"""Any reader or NLI model, on any device, as transformers runs it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Encoding
from torch.nn.utils.rnn import pad_sequence

from tts_rag.errors import ModelError
from tts_rag.journal import stop_if_cancelled
from tts_rag.loading import (
    Precision,
    fastest_dtype,
    gpu_memory,
    loading,
    model_folder,
    quietly,
    resolve_device,
)
from tts_rag.models.adapter import BASE_MODEL, WEIGHTS, SpanModel, span_head
from tts_rag.models.model import SharedTokenizer, batches_for
from tts_rag.models.positions import remember_positions
from tts_rag.runtime.checkpoint import updated
from tts_rag.scoring.table import Floats

_INPUTS = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}


class PublishedModel:
    def __init__(
        self,
        name: str,
        architecture: str,
        device: str,
        precision: Precision,
        adapt: Callable[[Any], Any] = lambda model: model,
    ) -> None:
        import transformers

        folder = model_folder(name)
        self._device = resolve_device(device)
        self._turn = threading.Lock()
        with quietly(), loading(repr(name), "Choose another model."):
            tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
            self.tokenizer = SharedTokenizer(tokenizer.backend_tokenizer)
            model, report = getattr(transformers, architecture).from_pretrained(
                folder,
                dtype=fastest_dtype(self._device, precision),
                use_safetensors=True,
                output_loading_info=True,
            )
        if report["missing_keys"]:  # transformers would fill them at random
            raise ModelError(
                f"{name!r} was not trained as a {architecture.removeprefix('Auto')}. "
                "Choose a model that was."
            )
        self.labels = model.config.id2label
        self._input_names = {*tokenizer.model_input_names, "attention_mask"} & _INPUTS.keys()
        self._padding = {"input_ids": tokenizer.pad_token_id or 0}
        with gpu_memory():
            self._model = adapt(model).to(self._device).eval()
            remember_positions(self._model)

    def logits(self, inputs: Sequence[Encoding]) -> Iterator[Floats]:
        for batch in batches_for(self._device, inputs):
            output = self._run(batch)
            classifies = hasattr(output, "logits")
            logits = output.logits[:, None] if classifies else torch.stack(output[:2], dim=-1)
            # Apple's GPUs have no float64.
            for tokens, own in zip(batch, logits.cpu().double().numpy(), strict=True):
                yield own[: len(tokens)]

    def states(self, tokens: Encoding, layer: int) -> NDArray[np.float32]:
        states = self._run([tokens], output_hidden_states=True).hidden_states[layer][0]
        return np.asarray(states.float().cpu())

    def _run(self, batch: Sequence[Encoding], **options: bool) -> Any:
        def padded(name: str) -> torch.Tensor:
            rows = [torch.tensor(getattr(tokens, _INPUTS[name])) for tokens in batch]
            filler = self._padding.get(name, 0)
            return pad_sequence(rows, batch_first=True, padding_value=filler).to(self._device)

        with self._turn, torch.inference_mode(), gpu_memory():
            stop_if_cancelled()
            return self._model(**{name: padded(name) for name in self._input_names}, **options)


def adapted_reader(device: str, precision: Precision) -> PublishedModel:
    def adapt(encoder: Any) -> SpanModel:
        model, updates = SpanModel(encoder, encoder.config.hidden_size), load_file(WEIGHTS)
        model.head.load_state_dict(span_head())
        weights = encoder.state_dict().items()
        encoder.load_state_dict(
            {n: updated(w, n.removesuffix(".weight"), updates) for n, w in weights}
        )
        return model

    return PublishedModel(BASE_MODEL, "AutoModel", device, precision, adapt)
