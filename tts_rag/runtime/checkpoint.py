"""A model's files. Its weights are mapped, so the rows of unused words are never read."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import orjson
import torch
from safetensors.torch import load_file
from torch import Tensor

from tts_rag.runtime.linear import Linear


class Checkpoint:
    def __init__(self, folder: Path, updates: Path | None = None) -> None:
        """`updates` holds low-rank ones to some layers, as "encoder.LAYER.up" and ".down"."""
        self.config: dict[str, Any] = orjson.loads((folder / "config.json").read_bytes())
        self.is_deberta = self.config["model_type"] == "deberta-v2"
        self.family = self.config["model_type"].removesuffix("-v2").removeprefix("xlm-")
        prefix = f"{self.family}."
        file = folder / "model.safetensors"
        self.weights = {name.removeprefix(prefix): each for name, each in load_file(file).items()}
        self._updates = load_file(updates) if updates else {}
        # By content, or each installation's copy of the updates would get weights of its own.
        stat, checksum = file.stat(), zlib.crc32(updates.read_bytes()) if updates else None
        self.stamp = str(file.resolve()), stat.st_size, stat.st_mtime_ns, checksum

    def linear(self, name: str) -> Linear:
        weight, bias = self._parameters(name)
        return Linear(updated(weight, name, self._updates), bias)

    def norm(self, name: str) -> Callable[[Tensor], Tensor]:
        (weight, bias), epsilon = self._parameters(name), self.config["layer_norm_eps"]
        return lambda states: torch.layer_norm(states, weight.shape, weight, bias, epsilon)

    def _parameters(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"].float(), self.weights[f"{name}.bias"].float()


def updated(weight: Tensor, layer: str, updates: Mapping[str, Tensor]) -> Tensor:
    """Folded into a weight, an update costs nothing to run."""
    if f"encoder.{layer}.up" not in updates:
        return weight
    up, down = (updates[f"encoder.{layer}.{part}"].float() for part in ("up", "down"))
    return torch.addmm(weight.float(), up, down)
