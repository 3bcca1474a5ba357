"""Trains the multilingual reader's shipped weights. `make weights` runs it."""

from __future__ import annotations

import argparse
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import nn
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from training.examples import Example, Item, draw_example, read_items
from tts_rag.loading import fastest_dtype, model_folder, resolve_device
from tts_rag.models.adapter import BASE_MODEL, WEIGHTS, SpanModel

RANK = 12
BATCH = 16
LEARNING_RATE = 8e-4
MAX_TOKENS = 192
HELD_OUT_SHARE = 0.05

Batch = tuple[dict[str, torch.Tensor], torch.Tensor]  # model inputs; first and last answer token


class LowRankUpdate(nn.Module):
    """A frozen linear layer plus the trained product `up @ down` (LoRA)."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(RANK, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        update = states @ self.down.T.to(states.dtype) @ self.up.T.to(states.dtype)
        return self.frozen(states) + update


def train(items: Sequence[Item], out: Path, epochs: int, seed: int = 0) -> None:
    chance = random.Random(seed)
    torch.manual_seed(seed)
    device = resolve_device("auto")
    tokenizer = AutoTokenizer.from_pretrained(model_folder(BASE_MODEL))
    model = _trainable_model(device)
    topics = sorted({item.topic for item in items})
    held_out = set(chance.sample(topics, int(len(topics) * HELD_OUT_SHARE)))

    def batches(held: bool, repeats: int) -> list[Batch]:
        chosen = [item for item in items if (item.topic in held_out) == held] * repeats
        return _batch([draw_example(item, chance) for item in chosen], tokenizer, chance, device)

    checks = batches(held=True, repeats=3)
    rounds = [batches(held=False, repeats=1) for _ in range(epochs)]
    trained = {name: value for name, value in model.named_parameters() if value.requires_grad}
    optimiser = torch.optim.AdamW(trained.values(), lr=LEARNING_RATE)
    steps = sum(map(len, rounds))
    schedule = get_linear_schedule_with_warmup(optimiser, steps // 20, steps)
    for epoch, training in enumerate(rounds, start=1):
        for inputs, targets in training:
            nn.functional.cross_entropy(_logits(model, inputs), targets).backward()
            nn.utils.clip_grad_norm_(trained.values(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        save_file({name: value.detach().half().cpu() for name, value in trained.items()}, out)
        print(f"Epoch {epoch}: {_exact(model, checks):.1%} exact on held-out topics", flush=True)


def _trainable_model(device: str) -> SpanModel:
    encoder = AutoModel.from_pretrained(model_folder(BASE_MODEL), dtype=fastest_dtype(device))
    model = SpanModel(encoder.requires_grad_(False), encoder.config.hidden_size)
    for name, layer in list(model.tuned_layers()):
        model.set_submodule(name, LowRankUpdate(layer))
    return model.to(device).eval()  # dropout would take a third of the time on a CPU


def _batch(
    examples: Sequence[Example], tokenizer: Any, chance: random.Random, device: str
) -> list[Batch]:
    rows = []
    for example in examples:
        tokens = tokenizer(example.question, example.passage)
        target: tuple[int | None, int | None] = (0, 0)
        if example.answer:
            start, end = example.answer
            target = tokens.char_to_token(start, None, 1), tokens.char_to_token(end - 1, None, 1)
        if None not in target and len(tokens["input_ids"]) <= MAX_TOKENS:
            rows.append((tokens["input_ids"], target))
    rows.sort(key=lambda row: len(row[0]))  # equal lengths waste no time on padding
    batches = []
    for first in range(0, len(rows), BATCH):
        ids, targets = zip(*rows[first : first + BATCH], strict=True)
        inputs = tokenizer.pad({"input_ids": list(ids)}, return_tensors="pt").to(device)
        batches.append((dict(inputs), torch.tensor(targets, device=device)))
    chance.shuffle(batches)
    return batches


def _logits(model: SpanModel, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
    logits = torch.stack(model(**inputs), dim=-1)
    return logits.masked_fill(inputs["attention_mask"][..., None] == 0, -1e4)


@torch.no_grad()
def _exact(model: SpanModel, batches: Sequence[Batch]) -> float:
    right = [(_logits(model, inputs).argmax(1) == targets).all(1) for inputs, targets in batches]
    return torch.cat(right).float().mean().item()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xquad", type=Path, help="folder of xquad.<language>.json files")
    parser.add_argument("mlqa", type=Path, help="MLQA triples with answers, as JSONL")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--epochs", type=int, default=6)
    options = parser.parse_args()
    train(read_items(options.xquad, options.mlqa), options.out, options.epochs)
