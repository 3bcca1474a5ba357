"""Any reader or NLI model, on any device, as transformers runs it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding

from tts_rag.errors import ModelError
from tts_rag.journal import stop_if_cancelled
from tts_rag.loading import (
    Precision,
    fastest_dtype,
    loading,
    model_folder,
    quietly,
    resolve_device,
)
from tts_rag.models.adapter import BASE_MODEL, SpanModel, merge_updates
from tts_rag.models.model import SharedTokenizer
from tts_rag.models.positions import remember_positions
from tts_rag.scoring.table import Floats


class PublishedModel:
    """Inputs run one by one: in a padded batch their logits would vary with the others."""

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
        self._input_names = tokenizer.model_input_names
        self._model = adapt(model).to(self._device).eval()
        remember_positions(self._model)

    def logits(self, inputs: Sequence[Encoding]) -> Iterator[Floats]:
        for tokens in inputs:
            output = self._run(tokens)
            logits = output.logits if hasattr(output, "logits") else torch.cat(output[:2]).T
            yield logits.double().cpu().numpy()

    def states(self, tokens: Encoding, layer: int) -> NDArray[np.float32]:
        states = self._run(tokens, output_hidden_states=True).hidden_states[layer][0]
        return np.asarray(states.float().cpu())

    def _run(self, tokens: Encoding, **options: bool) -> Any:
        rows = {
            "input_ids": tokens.ids,
            "token_type_ids": tokens.type_ids,
            "attention_mask": tokens.attention_mask,
        }
        inputs = {
            name: torch.tensor([row], device=self._device)
            for name, row in rows.items()
            if name in self._input_names
        }
        with self._turn, torch.inference_mode():
            stop_if_cancelled()
            return self._model(**inputs, **options)


def adapted_reader(device: str, precision: Precision) -> PublishedModel:
    def adapt(encoder: Any) -> SpanModel:
        model, weights = SpanModel(encoder, encoder.config.hidden_size), encoder.state_dict()
        model.head.load_state_dict(merge_updates(weights))
        encoder.load_state_dict(weights)
        return model

    return PublishedModel(BASE_MODEL, "AutoModel", device, precision, adapt)
