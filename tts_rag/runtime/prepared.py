"""A model's layers in the form that they run in. Rounded ones are kept on disk, and mapped."""

from __future__ import annotations

import contextlib
import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch
from huggingface_hub import cached_assets_path
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from tts_rag.runtime.checkpoint import Checkpoint
from tts_rag.runtime.linear import Linear, Rounding, round_weight

_LAYOUT = 1  # raise it when the tensors change, so that old files are passed over


def prepared_layers(checkpoint: Checkpoint, rounding: Rounding, spread: bool) -> dict[str, Tensor]:
    """Each name is a layer's number, a part and a kind, such as "0.widen.bias"."""
    if not rounding:
        return dict(_tensors(checkpoint, rounding, spread))
    digest = hashlib.sha256(repr((_LAYOUT, checkpoint.stamp, rounding, spread)).encode())
    name = f"{digest.hexdigest()[:24]}.safetensors"
    with contextlib.suppress(OSError, SafetensorError):
        return load_file(_folder() / name)
    tensors = dict(_tensors(checkpoint, rounding, spread))
    # On a full or read-only disk, the next start only takes longer.
    with (
        contextlib.suppress(OSError, SafetensorError),
        tempfile.TemporaryDirectory(dir=_folder()) as unfinished,
    ):
        save_file(tensors, Path(unfinished, name))
        Path(unfinished, name).replace(_folder() / name)
    return tensors


def _folder() -> Path:
    return cached_assets_path("tts-rag", subfolder="rounded")


def _tensors(
    checkpoint: Checkpoint, rounding: Rounding, spread: bool
) -> Iterator[tuple[str, Tensor]]:
    for number in range(checkpoint.config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        query, key, value = _projections(checkpoint, layer)
        if checkpoint.is_deberta:
            distances = checkpoint.weights["encoder.rel_embeddings.weight"].float()
            distances = checkpoint.norm("encoder.LayerNorm")(distances)
            for kind, projection in (("queries", query), ("keys", key)):
                yield f"{number}.distances.{kind}", projection(distances)
        weights, biases = zip(*((p.weight, p.bias) for p in (query, key, value)), strict=True)
        parts = {
            "project": Linear(torch.cat(weights), torch.cat(biases)),
            "merge": checkpoint.linear(f"{layer}.attention.output.dense"),
            "widen": checkpoint.linear(f"{layer}.intermediate.dense"),
            "narrow": checkpoint.linear(f"{layer}.output.dense"),
        }
        for part, linear in parts.items():
            weight = linear.weight
            if rounding:
                weight, scales = round_weight(weight, rounding, spread=spread)
                yield f"{number}.{part}.scales", scales
            yield f"{number}.{part}.weight", weight
            yield f"{number}.{part}.bias", linear.bias


def _projections(checkpoint: Checkpoint, layer: str) -> tuple[Linear, Linear, Linear]:
    """The query's comes scaled."""
    suffix, terms = ("_proj", 3) if checkpoint.is_deberta else ("", 1)
    query, key, value = (
        checkpoint.linear(f"{layer}.attention.self.{part}{suffix}")
        for part in ("query", "key", "value")
    )
    scale = (terms * len(query.bias) / checkpoint.config["num_attention_heads"]) ** -0.5
    return Linear(query.weight * scale, query.bias * scale), key, value
