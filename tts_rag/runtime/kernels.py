"""Calls into kernels.c, which is compiled at installation where there is a compiler."""

from __future__ import annotations

import ctypes
import functools
import zlib
from pathlib import Path

import torch
from torch import Tensor

_LANES = 16


def available() -> bool:
    return _library() is not None


def round_rows(states: Tensor, *, gelu: bool, spread: bool) -> tuple[Tensor, Tensor]:
    rows, width = states.shape
    _require(states.dtype == torch.float32 and width % (4 * _LANES) == 0)
    rounded, scales = torch.empty_like(states, dtype=torch.int8), states.new_empty(rows, 1)
    _call("round_rows", states, rows, width, gelu, spread, rounded, scales)
    return rounded, scales


def restore_rows(sums: Tensor, row_scales: Tensor, scales: Tensor, bias: Tensor) -> Tensor:
    rows, width = sums.shape
    _require(rows == len(row_scales) and width == len(scales) == len(bias) and width % _LANES == 0)
    _call("restore_rows", sums, rows, width, row_scales, scales, bias)
    return sums.view(torch.float32)


def softmax_rows(scores: Tensor) -> Tensor:
    _require(scores.dtype == torch.float32)
    _call("softmax_rows", scores, scores.numel() // scores.shape[-1], scores.shape[-1])
    return scores


def _call(name: str, *arguments: Tensor | int) -> None:
    getattr(_library(), name)(*map(_word, arguments))


def _word(argument: Tensor | int) -> ctypes.c_int64:
    if isinstance(argument, int):
        return ctypes.c_int64(argument)
    _require(argument.is_contiguous())
    return ctypes.c_int64(argument.data_ptr())


def _require(fits: bool) -> None:
    """C would read past an array that does not fit."""
    if not fits:
        raise ValueError("The kernels cannot take tensors of this shape.")


@functools.cache
def _library() -> ctypes.CDLL | None:
    """It is named after its source, so one that an edit has outdated is never loaded."""
    source, vectors = Path(__file__).with_suffix(".c"), torch.backends.cpu.get_cpu_capability()
    try:
        name = f"kernels-{vectors.lower()}-{zlib.crc32(source.read_bytes()):08x}.so"
        return ctypes.CDLL(str(source.with_name(name)))
    except OSError:
        return None
