"""A shortcut for DeBERTa models.

Every layer projects the same 512 position vectors on every call, which for a short text is most
of the work. They never change, so they are projected once.
"""

from __future__ import annotations

import torch
from torch import nn


class _Remembering(nn.Module):
    def __init__(self, projection: nn.Module, positions: torch.Tensor) -> None:
        super().__init__()
        self.projection = projection
        self._positions = positions
        self._projected: torch.Tensor | None = None

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        if states.data_ptr() != self._positions.data_ptr():
            return self.projection(states)
        if self._projected is None:
            self._projected = self.projection(states)
        return self._projected


@torch.no_grad()
def remember_positions(model: nn.Module) -> None:
    """Change nothing but the time taken. Call it last, once the weights are final."""
    for encoder in list(model.modules()):
        if type(encoder).__name__ != "DebertaV2Encoder":
            continue
        positions = encoder.get_rel_embedding()  # type: ignore[operator]
        if positions is None:
            continue
        encoder.get_rel_embedding = lambda fixed=positions: fixed  # type: ignore[assignment]
        for name, module in list(encoder.named_modules()):
            if name.endswith(("key_proj", "query_proj")):
                encoder.set_submodule(name, _Remembering(module, positions))
