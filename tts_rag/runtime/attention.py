"""Self-attention within each text of a packed batch.

Each text is attended to alone and unpadded, so its neighbours cannot change one bit of it.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import torch
from torch import Tensor

from tts_rag.runtime import kernels


class Attention:
    """BERT's and RoBERTa's. The queries come scaled."""

    def __init__(self, heads: int, fused: bool) -> None:
        self._heads, self._fused = heads, fused

    def __call__(self, projected: Tensor, lengths: Sequence[int]) -> Tensor:
        """Map each token's query, key and value, (tokens, 3 * width), to (tokens, width)."""
        by_head = projected.view(len(projected), 3, self._heads, -1).permute(1, 2, 0, 3)
        texts = zip(*(part.split(list(lengths), dim=1) for part in by_head), strict=True)
        return torch.cat([self._attend(*text).transpose(0, 1) for text in texts]).flatten(1)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        scores = self._scores(query, key)
        return torch.bmm(kernels.softmax_rows(scores) if self._fused else scores.softmax(-1), value)

    def _scores(self, query: Tensor, key: Tensor) -> Tensor:
        return torch.bmm(query, key.mT)


class DisentangledAttention(Attention):
    """DeBERTa's, which adds a term for each token's content against the other's distance."""

    def __init__(
        self, heads: int, fused: bool, queries: Tensor, keys: Tensor, farthest: int
    ) -> None:
        """`queries` and `keys` are the layer's projections of the distance buckets."""
        super().__init__(heads, fused)
        self._queries, self._keys, self._reversed_keys = (
            table.view(len(table), heads, -1).transpose(0, 1).contiguous()
            for table in (queries, keys, keys.flip(0))
        )
        self._farthest = farthest

    def _scores(self, query: Tensor, key: Tensor) -> Tensor:
        length, middle = query.shape[1], self._keys.shape[1] // 2
        if length <= middle // 2:  # near distances have a bucket each
            keys = self._reversed_keys[:, middle - length : middle + length - 1]
            queries = self._queries[:, middle - length + 1 : middle + length]
        else:
            buckets = _buckets(length, middle, self._farthest)
            keys, queries = self._keys[:, buckets.flip(0)], self._queries[:, buckets]
        scores = super()._scores(query, key).add_(_by_pair(torch.bmm(query, keys.mT)))
        return scores.add_(_by_pair(torch.bmm(key, queries.mT)).mT)


def _by_pair(scores: Tensor) -> Tensor:
    """View scores by token and distance, (heads, n, 2n - 1), by token and token: (heads, n, n)."""
    heads, length, distances = scores.shape
    strides = length * distances, distances - 1, 1
    return scores.as_strided((heads, length, length), strides, length - 1)


@functools.cache
def _buckets(length: int, middle: int, farthest: int) -> Tensor:
    """The bucket of each distance from 1 - length to length - 1. Far ones share theirs."""
    distances, near = torch.arange(1 - length, length), middle // 2
    far = torch.log(distances.abs().clamp(min=near) / near) / math.log((farthest - 1) / near)
    far = (torch.ceil(far * (near - 1)).long() + near) * distances.sign()
    return (torch.where(distances.abs() <= near, distances, far) + middle).clamp(0, 2 * middle - 1)
