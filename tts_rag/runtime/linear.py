"""Linear layers in float32 and in int8."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import torch
from torch import Tensor

from tts_rag.runtime import kernels

_BLOCK = 64
_TINY = 1e-12


@dataclass(frozen=True, slots=True)
class Linear:
    weight: Tensor  # (outputs, inputs)
    bias: Tensor

    def __call__(self, states: Tensor, *, gelu: bool = False) -> Tensor:
        """`gelu` activates the states first, which may overwrite them."""
        return torch.nn.functional.linear(_activated(states, gelu), self.weight, self.bias)


class Int8Linear:
    """Each token has a scale of its own and the sums are exact, so no token affects another.

    `spread` is for models with a few huge activations, which would leave the rest no bits. Inputs
    and weights are both turned by a Hadamard matrix, which evens them out and keeps their product
    (Ashkboos et al., "QuaRot", 2024). It needs no calibration data.
    """

    def __init__(self, layer: Linear, *, spread: bool) -> None:
        self._spread = spread
        weight, scales = self._rounded(layer.weight, gelu=False)
        self._weight = weight.T
        self._scales = scales[:, 0] / (_BLOCK if spread else 1)
        self._bias = layer.bias

    def __call__(self, states: Tensor, *, gelu: bool = False) -> Tensor:
        rounded, scales = self._rounded(states, gelu)
        return self._restored(torch._int_mm(rounded, self._weight), scales)

    def _restored(self, sums: Tensor, scales: Tensor) -> Tensor:
        # In place: a second buffer of this size would not fit in the cache.
        outputs = sums.view(torch.float32).copy_(sums).mul_(self._scales)
        return torch.addcmul(self._bias, outputs, scales, out=outputs)

    def _rounded(self, rows: Tensor, gelu: bool) -> tuple[Tensor, Tensor]:
        rows = _activated(rows, gelu)
        if self._spread:  # a product for each row: in a single one, rounding varies with its size
            blocks = rows.view(len(rows), -1, _BLOCK)
            rows = torch.bmm(blocks, _hadamard().expand(len(rows), -1, -1)).view_as(rows)
        largest = torch.maximum(rows.amax(1, keepdim=True), rows.amin(1, keepdim=True).neg_())
        scales = largest.clamp_(min=_TINY).div_(127)
        scaled = torch.mul(rows, scales.reciprocal(), out=rows if self._spread else None)
        return scaled.round_().to(torch.int8), scales


class FusedLinear(Int8Linear):
    """The same, with one pass over the rows before the product and one after it."""

    def _restored(self, sums: Tensor, scales: Tensor) -> Tensor:
        return kernels.restore_rows(sums, scales, self._scales, self._bias)

    def _rounded(self, rows: Tensor, gelu: bool) -> tuple[Tensor, Tensor]:
        return kernels.round_rows(rows, gelu=gelu, spread=self._spread)


def has_fast_int8() -> bool:
    """Without AVX-512 VNNI, torch multiplies int8 far more slowly than float32."""
    return torch.cpu._is_vnni_supported() and torch.backends.mkldnn.is_available() and _is_exact()


def _is_exact() -> bool:
    """Where ONEDNN_MAX_CPU_ISA withholds VNNI, sums saturate at 16 bits without a word."""
    largest = torch.full((_BLOCK, _BLOCK), 127, dtype=torch.int8)
    return bool((torch._int_mm(largest, largest.T) == _BLOCK * 127**2).all())


def _activated(states: Tensor, gelu: bool) -> Tensor:
    return torch.ops.aten.gelu_(states) if gelu else states


@functools.cache
def _hadamard() -> Tensor:
    step = torch.tensor([[1, 1], [1, -1]], dtype=torch.float32)
    return functools.reduce(torch.kron, [step] * (_BLOCK.bit_length() - 1))
