"""A model's files. Its weights are mapped, so the rows of unused words are never read."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson
import torch
from safetensors.torch import load_file
from torch import Tensor

from tts_rag.runtime.linear import Linear


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.config: dict[str, Any] = orjson.loads((folder / "config.json").read_bytes())
        self.is_deberta = self.config["model_type"] == "deberta-v2"
        self.family = self.config["model_type"].removesuffix("-v2").removeprefix("xlm-")
        prefix = f"{self.family}."
        stored = load_file(folder / "model.safetensors")
        self.weights = {name.removeprefix(prefix): tensor for name, tensor in stored.items()}

    def linear(self, name: str) -> Linear:
        return Linear(*self._parameters(name))

    def norm(self, name: str) -> Callable[[Tensor], Tensor]:
        (weight, bias), epsilon = self._parameters(name), self.config["layer_norm_eps"]
        return lambda states: torch.layer_norm(states, weight.shape, weight, bias, epsilon)

    def _parameters(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"].float(), self.weights[f"{name}.bias"].float()
