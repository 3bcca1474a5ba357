"""The multilingual reader: low-rank updates and a span head on the NLI model's encoder."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

import torch
from torch import nn

BASE_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
WEIGHTS = Path(__file__).parents[2] / "weights" / "reader.safetensors"
FIRST_TUNED_LAYER = 3


class SpanModel(nn.Module):
    """Gives each token a start and an end logit. The first token stands for "no answer"."""

    def __init__(self, encoder: nn.Module, width: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Linear(width, 2)

    def forward(self, **inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        states = self.encoder(**inputs).last_hidden_state
        start, end = self.head(states.float()).unbind(-1)
        return start, end

    def tuned_layers(self) -> Iterator[tuple[str, nn.Linear]]:
        layers = self.encoder.get_submodule("encoder.layer")
        for name, module in layers.named_modules(prefix="encoder.encoder.layer"):
            if isinstance(module, nn.Linear) and int(name.split(".")[3]) >= FIRST_TUNED_LAYER:
                yield name, module

    @torch.no_grad()
    def merge(self, weights: Mapping[str, torch.Tensor]) -> None:
        """Fold trained updates into the encoder, so that reading costs nothing extra."""
        for name, layer in self.tuned_layers():
            update = weights[f"{name}.up"].float() @ weights[f"{name}.down"].float()
            layer.weight.data = (layer.weight.float() + update).to(layer.weight.dtype)
        self.head.load_state_dict({key: weights[f"head.{key}"] for key in ("weight", "bias")})
