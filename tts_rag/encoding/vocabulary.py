"""An encoder's subwords and their input vectors, which a multilingual model keeps aligned."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from tokenizers import Tokenizer
    from torch import Tensor

_ROWS_FOR_THE_MEAN = 20_000


class Vocabulary:
    """Threads may share it."""

    def __init__(self, tokenizer: Tokenizer, embeddings: Tensor) -> None:
        """The tokenizer must be one that nothing reconfigures later."""
        self._tokenizer = tokenizer
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        added = self._tokenizer.get_added_tokens_decoder()
        self._special = {number for number, token in added.items() if token.special}

        self._weights = embeddings.detach()
        step = max(1, len(self._weights) // _ROWS_FOR_THE_MEAN)
        self._mean = self._weights[::step].float().mean(0).cpu().numpy()
        # Filled on demand and from the top, so that the rest takes no memory.
        self._vectors = np.zeros(self._weights.shape, np.float32)
        self._rows = np.full(len(self._weights), -1, np.int32)  # each subword's, once it has one
        self._filled = 0
        self._lock = threading.Lock()

    def count(self, texts: Sequence[str], *, framed: bool = False) -> list[int]:
        """Return each text's number of tokens; `framed` adds those that the model puts around."""
        encoded = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=framed)
        return [len(tokens) for tokens in encoded]

    def subwords(self, texts: Sequence[str]) -> list[list[int]]:
        """Return each text's distinct subwords, without the one for "unknown"."""
        encoded = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [[n for n in dict.fromkeys(text.ids) if n not in self._special] for text in encoded]

    def vectors(self, subwords: NDArray[np.integer[Any]]) -> NDArray[np.float32]:
        """Return centred unit vectors: translations of a word have a cosine of about 0.5."""
        with self._lock:
            if len(new := np.unique(subwords[self._rows[subwords] < 0])):
                rows = self._weights[new.tolist()].float().cpu().numpy() - self._mean
                free = np.arange(self._filled, self._filled + len(new))
                self._vectors[free] = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)
                self._filled += len(new)
                self._rows[new] = free
        return self._vectors.take(self._rows[subwords], axis=0)
