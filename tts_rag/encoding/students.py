"""The two things that alignment can train: a linear layer on frozen vectors, or the encoder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import torch
from sentence_transformers.sentence_transformer.modules import Dense, Normalize
from sentence_transformers.util import batch_to_device
from torch import Tensor, nn

from tts_rag.encoding.encoder import Vectors
from tts_rag.encoding.prompts import Prompts
from tts_rag.encoding.triples import Triple
from tts_rag.loading import fastest_dtype

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

_TEXTS_AT_ONCE = {"cpu": 8}  # of like length: padding costs a CPU as much as text
_GPU_TEXTS_AT_ONCE = 128
_PASSAGES_FOR_THE_SCALE = 16


class Student(Protocol):
    @property
    def module(self) -> nn.Module: ...

    def embed(self, texts: Sequence[str], prompt: str) -> Tensor: ...

    def save(self, folder: Path) -> None: ...


class FullStudent:
    def __init__(self, model: SentenceTransformer, *, freeze_embeddings: bool) -> None:
        self.module = model
        first: Any = model[0]
        if freeze_embeddings and hasattr(first, "auto_model"):
            first.auto_model.get_input_embeddings().requires_grad_(False)

    def embed(self, texts: Sequence[str], prompt: str) -> Tensor:
        device = self.module.device
        narrow = fastest_dtype(device.type) == torch.bfloat16
        order = sorted(range(len(texts)), key=lambda number: len(texts[number]))
        step = _TEXTS_AT_ONCE.get(device.type, _GPU_TEXTS_AT_ONCE)
        parts = []
        with torch.autocast(device.type, torch.bfloat16, enabled=narrow):
            for start in range(0, len(order), step):
                batch = [texts[number] for number in order[start : start + step]]
                features = batch_to_device(self.module.preprocess(batch, prompt=prompt), device)
                parts.append(self.module(features)["sentence_embedding"].float())
        return torch.cat(parts)[torch.tensor(order).argsort()]

    def save(self, folder: Path) -> None:
        self.module.save(str(folder), create_model_card=False)


class LightStudent:
    """`frozen` gives the unit vectors of texts under a prompt, from a cache."""

    def __init__(
        self,
        model: SentenceTransformer,
        frozen: Callable[[Sequence[str], str], Vectors],
        passages: Sequence[str],
    ) -> None:
        self._model, self._frozen = model, frozen
        sample = model.encode(list(passages[:_PASSAGES_FOR_THE_SCALE]), show_progress_bar=False)
        # The loss's softmax depends on scale, so vectors get back the length that the model gives.
        self._scale = float(np.linalg.norm(sample, axis=1).mean())
        width = sample.shape[1]
        self.module = nn.Linear(width, width)
        self._set(np.eye(width), np.zeros(width))

    def whiten(self, rows: Sequence[Triple], prompts: Prompts) -> None:
        """Start from a map that shrinks the directions in which translations differ."""
        question, english, target, asked = (
            self._frozen(column, prompt).astype(np.float64)
            for column, prompt in zip(zip(*rows, strict=True), column_prompts(prompts), strict=True)
        )
        gaps = np.concatenate([question - asked, english - target])
        variances, axes = np.linalg.eigh(gaps.T @ gaps)
        # Adding the mean variance leaves alone the directions that few rows say nothing about.
        weight = axes * (variances / max(variances.mean(), 1e-12) + 1) ** -0.5 @ axes.T
        centre = np.concatenate([question, english, target, asked]).mean(axis=0)
        weight /= np.linalg.norm((english - centre) @ weight, axis=1).mean()
        self._set(weight, -weight @ centre)

    def embed(self, texts: Sequence[str], prompt: str) -> Tensor:
        mapped: Tensor = self.module(torch.from_numpy(self._frozen(texts, prompt)))
        return self._scale * mapped

    def save(self, folder: Path) -> None:
        weight, bias = (self._scale * part.detach() for part in self.module.parameters())
        self._model.append(Normalize())
        self._model.append(Dense(len(bias), len(bias), True, None, weight, bias))
        self._model.save(str(folder), create_model_card=False)

    def _set(self, weight: Any, bias: Any) -> None:
        self.module.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})


def column_prompts(prompts: Prompts) -> tuple[str, str, str, str]:
    """The prompt for each field of a `Triple`."""
    return prompts.query, prompts.passage, prompts.passage, prompts.query
