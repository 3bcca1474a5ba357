"""Linear layers in float32 and in int8."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from tts_rag.runtime import kernels

# Of the weights. Without VNNI, pairs of products are summed in 16 bits, which 8-bit ones overflow.
Rounding = Literal["int8", "int7", ""]

_BLOCK = 64
_TINY = 1e-12
_ZERO = 128  # of an unsigned byte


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

    def __init__(self, weight: Tensor, scales: Tensor, bias: Tensor, *, spread: bool) -> None:
        """The weight and its scales come from `round_weight`."""
        self._weight, self._scales, self._bias = weight, scales, bias
        self._spread, self._fused = spread, kernels.available()

    def __call__(self, states: Tensor, *, gelu: bool = False) -> Tensor:
        rounding = kernels.round_rows if self._fused else _round_rows
        return self._product(*rounding(states, gelu=gelu, spread=self._spread))

    def _product(self, rows: Tensor, scales: Tensor) -> Tensor:
        sums = torch._int_mm(rows, self._weight.T)
        if self._fused:
            return kernels.restore_rows(sums, scales, self._scales, self._bias)
        # In place: a second buffer of this size would not fit in the cache.
        outputs = sums.view(torch.float32).copy_(sums).mul_(self._scales)
        return torch.addcmul(self._bias, outputs, scales, out=outputs)


class Int7Linear(Int8Linear):
    """For AVX2, where torch's own product is a plain loop. oneDNN's takes unsigned inputs."""

    def __init__(self, weight: Tensor, scales: Tensor, bias: Tensor, *, spread: bool) -> None:
        super().__init__(
            torch.ops.onednn.qlinear_prepack(weight, None), scales, bias, spread=spread
        )
        self._zeros = torch.zeros(len(scales), dtype=torch.long)

    def _product(self, rows: Tensor, scales: Tensor) -> Tensor:
        inputs = rows.view(torch.uint8).bitwise_xor_(_ZERO), 1.0, _ZERO
        as_floats: tuple[object, ...] = None, 1.0, 0, torch.float32, "none", [], ""
        outputs = torch.ops.onednn.qlinear_pointwise(
            *inputs, self._weight, self._scales, self._zeros, *as_floats
        )
        return torch.addcmul(self._bias, outputs, scales, out=outputs)


def round_weight(weight: Tensor, rounding: Rounding, *, spread: bool) -> tuple[Tensor, Tensor]:
    steps = 127 if rounding == "int8" else 63
    rounded, scales = _round_rows(weight, gelu=False, spread=spread, steps=steps)
    return rounded, scales[:, 0] / (_BLOCK if spread else 1)


def fastest_rounding() -> Rounding:
    """ATEN_CPU_CAPABILITY can lower it. Other CPUs than x86-64 get none."""
    vectors = torch.backends.cpu.get_cpu_capability()
    if vectors not in ("AVX2", "AVX512") or not torch.backends.mkldnn.is_available():
        return ""
    has_vnni = vectors == "AVX512" and torch.cpu._is_vnni_supported() and _is_exact()
    return "int8" if has_vnni else "int7"


def _is_exact() -> bool:
    """Where ONEDNN_MAX_CPU_ISA withholds VNNI, sums saturate at 16 bits without a word."""
    largest = torch.full((_BLOCK, _BLOCK), 127, dtype=torch.int8)
    return bool((torch._int_mm(largest, largest.T) == _BLOCK * 127**2).all())


def _round_rows(
    rows: Tensor, *, gelu: bool, spread: bool, steps: int = 127
) -> tuple[Tensor, Tensor]:
    rows = _activated(rows, gelu)
    if spread:  # a product for each row: in a single one, rounding varies with its size
        blocks = rows.view(len(rows), -1, _BLOCK)
        rows = torch.bmm(blocks, _hadamard().expand(len(rows), -1, -1)).view_as(rows)
    largest = torch.maximum(rows.amax(1, keepdim=True), rows.amin(1, keepdim=True).neg_())
    scales = largest.clamp_(min=_TINY).div_(steps)
    scaled = torch.mul(rows, scales.reciprocal(), out=rows if spread else None)
    return scaled.round_().to(torch.int8), scales


def _activated(states: Tensor, gelu: bool) -> Tensor:
    return torch.ops.aten.gelu_(states) if gelu else states


@functools.cache
def _hadamard() -> Tensor:
    step = torch.tensor([[1, 1], [1, -1]], dtype=torch.float32)
    return functools.reduce(torch.kron, [step] * (_BLOCK.bit_length() - 1))
