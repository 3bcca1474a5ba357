"""A BERT, RoBERTa or DeBERTa-v3 encoder over texts that are packed end to end."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import torch
from torch import Tensor

from tts_rag.journal import stop_if_cancelled
from tts_rag.loading import Precision
from tts_rag.runtime import kernels
from tts_rag.runtime.attention import Attention, DisentangledAttention
from tts_rag.runtime.checkpoint import Checkpoint
from tts_rag.runtime.linear import Int7Linear, Int8Linear, Linear, Rounding, fastest_rounding
from tts_rag.runtime.prepared import prepared_layers

Tokens = Sequence[int]
Step = Callable[[Tensor], Tensor]
Product = Linear | Int8Linear

_BATCH_TOKENS = 512  # for each thread: more make the products no faster


@dataclass(slots=True)
class _Layer:
    project: Product
    attend: Attention
    merge: Product
    first_norm: Step
    widen: Product
    narrow: Product
    second_norm: Step

    def __call__(self, states: Tensor, lengths: Sequence[int], only: Tensor | None) -> Tensor:
        attended = self.attend(self.project(states), lengths)
        if only is not None:
            states, attended = states[only], attended[only]
        states = self.first_norm(self.merge(attended).add_(states))
        return self.second_norm(self.narrow(self.widen(states), gelu=True).add_(states))


class Network:
    """Threads may share it. For `spread`, see Int8Linear."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision, *, spread: bool) -> None:
        self.rounding: Rounding = fastest_rounding() if precision == "auto" else ""
        tensors = prepared_layers(checkpoint, self.rounding, spread)

        def product(name: str) -> Product:
            weight, bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
            if not self.rounding:
                return Linear(weight, bias)
            rounded = Int8Linear if self.rounding == "int8" else Int7Linear
            return rounded(weight, tensors[f"{name}.scales"], bias, spread=spread)

        def attention(number: int) -> Attention:
            heads, fused = (
                config["num_attention_heads"],
                bool(self.rounding) and kernels.available(),
            )
            if not checkpoint.is_deberta:
                return Attention(heads, fused)
            queries, keys = (tensors[f"{number}.distances.{kind}"] for kind in ("queries", "keys"))
            farthest = config["max_position_embeddings"]
            return DisentangledAttention(heads, fused, queries, keys, farthest)

        config, weights = checkpoint.config, checkpoint.weights
        self.embeddings = weights["embeddings.word_embeddings.weight"]
        self._positions = None
        if not checkpoint.is_deberta:
            first = config["pad_token_id"] + 1 if checkpoint.family == "roberta" else 0
            self._positions = (
                weights["embeddings.position_embeddings.weight"][first:].float()
                + weights["embeddings.token_type_embeddings.weight"][0]
            )
        self._first_norm = checkpoint.norm("embeddings.LayerNorm")
        self._layers = [
            _Layer(
                product(f"{number}.project"),
                attention(number),
                product(f"{number}.merge"),
                checkpoint.norm(f"encoder.layer.{number}.attention.output.LayerNorm"),
                product(f"{number}.widen"),
                product(f"{number}.narrow"),
                checkpoint.norm(f"encoder.layer.{number}.output.LayerNorm"),
            )
            for number in range(config["num_hidden_layers"])
        ]
        # A batch keeps all of torch's threads busy. More run at once only if cores are left over.
        self._turn = threading.Semaphore(max(1, (os.cpu_count() or 1) // torch.get_num_threads()))

    def states(
        self, texts: Sequence[Tokens], *, depth: int | None = None, first_only: bool = False
    ) -> Iterator[Tensor]:
        """Yield each text's (tokens, width) states after `depth` layers, or its first token's."""
        for batch in _batches(texts, _BATCH_TOKENS * torch.get_num_threads()):
            with self._turn, torch.inference_mode():
                states = self._run(batch, depth, first_only)
            yield from states

    def _run(self, batch: Sequence[Tokens], depth: int | None, first_only: bool) -> list[Tensor]:
        lengths = [len(text) for text in batch]
        states = self.embeddings[torch.tensor(list(chain(*batch)))].float()
        if self._positions is not None:
            states += torch.cat([self._positions[:length] for length in lengths])
        states = self._first_norm(states)
        *layers, last = self._layers[:depth]
        for layer in layers:
            stop_if_cancelled()
            states = layer(states, lengths, None)
        firsts = torch.tensor([0, *accumulate(lengths[:-1])]) if first_only else None
        return list(last(states, lengths, firsts).split(1 if first_only else lengths))


def _batches(texts: Sequence[Tokens], most: int) -> Iterator[list[Tokens]]:
    batch: list[Tokens] = []
    tokens = 0
    for text in texts:
        if batch and tokens + len(text) > most:
            yield batch
            batch, tokens = [], 0
        batch.append(text)
        tokens += len(text)
    if batch:
        yield batch
