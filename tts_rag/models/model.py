"""What the readers and the entailment step ask of a model, whichever runtime it is in."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from tts_rag.scoring.table import Floats

if TYPE_CHECKING:
    from tokenizers import Encoding, Tokenizer

_Input = TypeVar("_Input")

_GPU_BATCH = 32


class SharedTokenizer:
    """Threads and models may share it: each call sets its own limits, and calls take turns."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # a "[SEP]" in a source is only text
        self._turn = threading.Lock()

    def offsets(self, text: str) -> list[tuple[int, int]]:
        with self._turn:
            self._tokenizer.no_truncation()
            return list(self._tokenizer.encode(text, add_special_tokens=False).offsets)

    def cut(self, text: str, second: str | None, most: int) -> Encoding:
        """Encode a text or a pair, shortening the longer one to `most` tokens in all."""
        return self._encode(text, second or None, max_length=most)

    def windows(self, question: str, text: str, most: int, overlap: int) -> list[Encoding]:
        """Pair the question with each stretch of the text."""
        first = self._encode(
            question, text, max_length=most, stride=overlap, strategy="only_second"
        )
        return [first, *first.overflowing]

    def _encode(self, text: str, second: str | None, **limits: Any) -> Encoding:
        with self._turn:
            self._tokenizer.enable_truncation(**limits)
            return self._tokenizer.encode(text, second)


class Model(Protocol):
    """Threads may share it. On a CPU, an input's results never depend on the other inputs."""

    tokenizer: SharedTokenizer
    labels: Mapping[Any, str]  # by column

    def logits(self, inputs: Sequence[Encoding]) -> Iterator[Floats]:
        """Yield a reader's (tokens, 2) start and end logits, or a classifier's (1, labels)."""

    def states(self, tokens: Encoding, layer: int) -> NDArray[np.float32]:
        """Return the (tokens, width) states after that many layers."""


def batches_for(device: str, inputs: Sequence[_Input]) -> list[Sequence[_Input]]:
    """Padding gains a CPU nothing, and makes an input's last bits vary with the others."""
    size = 1 if device == "cpu" else _GPU_BATCH
    return [inputs[at : at + size] for at in range(0, len(inputs), size)]
