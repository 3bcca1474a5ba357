"""The multilingual reader: low-rank updates and a span head on the NLI model's encoder."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

BASE_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
WEIGHTS = Path(__file__).parents[1] / "weights" / "reader.safetensors"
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


def span_head() -> dict[str, torch.Tensor]:
    shipped = load_file(WEIGHTS)
    return {part: shipped[f"head.{part}"].float() for part in ("weight", "bias")}
