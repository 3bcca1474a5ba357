"""A small linear map on an encoder's vectors that brings its languages together."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import safetensors.numpy

from tts_rag.encoding.encoder import Vectors, unit
from tts_rag.settings import DEFAULT_ENCODER

SHIPPED = Path(__file__).parents[1] / "weights" / "retriever.safetensors"


@dataclass(frozen=True, slots=True, eq=False)
class Adapter:
    weight: Vectors  # (width, width)
    bias: Vectors  # (width,)

    @classmethod
    def load(cls, path: Path) -> Adapter:
        tensors = safetensors.numpy.load(path.read_bytes())
        return cls(tensors["linear.weight"], tensors["linear.bias"])

    def save(self, path: Path) -> None:
        """Write the weights as a sentence-transformers Dense module holds them."""
        tensors = {"linear.weight": self.weight, "linear.bias": self.bias}
        path.write_bytes(safetensors.numpy.save(tensors))


def adapt(vectors: Vectors, adapter: Adapter | None) -> Vectors:
    """Map unit vectors to unit vectors."""
    return vectors if adapter is None else unit(vectors @ adapter.weight.T + adapter.bias)


def shipped_adapter(encoder: str) -> Adapter | None:
    """The package's weights, which fit the default encoder only."""
    return Adapter.load(SHIPPED) if encoder == DEFAULT_ENCODER else None
