"""Text to unit vectors, with any sentence-transformers model."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.embedders import PublishedEmbedder, TunedEmbedder
from tts_rag.encoding.prompts import prompts_for
from tts_rag.errors import ModelError
from tts_rag.loading import Precision, loaded_once, model_folder, resolve_device
from tts_rag.runtime.memo import Memo
from tts_rag.settings import DEFAULT_ENCODER

Vectors = NDArray[np.float32]

_RECENT_TEXTS = 16_384
_UNRELATED = (
    "Simmer the soup for ten minutes.",
    "The court dismissed the appeal.",
    "Jupiter has dozens of moons.",
    "She scored in the second half.",
    "Restart the server after the update.",
    "Interest rates rose last year.",
)


class Encoder:
    """A model as published, without an adapter. Threads may share it."""

    def __init__(self, name: str, folder: Path, device: str, precision: Precision = "auto") -> None:
        self.name = name
        self._folder = folder
        self._model = model = (
            TunedEmbedder(name, folder, precision)
            if name == DEFAULT_ENCODER and device == "cpu"
            else PublishedEmbedder(name, folder, device, precision)
        )
        self.vocabulary, self.width = model.vocabulary, model.width
        self.variant = model.variant  # how its vectors are rounded; "" in full precision
        self.prompts = prompts_for(name, model.prompts)
        # Tokens left for a passage's own text.
        self.room = model.limit - self.vocabulary.count([self.prompts.passage], framed=True)[0]
        self._recent = {
            prompt: Memo(functools.partial(self._embed_to_keep, prompt), _RECENT_TEXTS)
            for prompt in ("", self.prompts.query)
        }

    @functools.cached_property
    def contrast(self) -> float:
        """How far unrelated texts fall below a cosine of 1: about 1, but 0.3 for some models."""
        vectors = self.embed(_UNRELATED, self.prompts.passage)
        return float(1 - (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())

    @functools.cached_property
    def revision(self) -> str:
        """A hub model's commit, or the digest of a folder's weights."""
        if not Path(self.name).is_absolute():
            return self._folder.name
        digest = hashlib.sha256()
        for weights in _weight_files(self._folder):
            with weights.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return f"sha256:{digest.hexdigest()[:32]}"

    def embed(self, texts: Sequence[str], prompt: str = "") -> Vectors:
        """Return one unit vector a text. For search, pass one of `prompts`."""
        distinct = list(dict.fromkeys(texts))
        found = dict(zip(distinct, self._model.embed(distinct, prompt), strict=True))
        return unit(np.array([found[text] for text in texts]).reshape(len(texts), self.width))

    def embed_query(self, query: str) -> Vectors:
        return self._recent[self.prompts.query]([query])[0].copy()

    def embed_recurring(self, texts: Sequence[str]) -> Vectors:
        """As `embed`, for texts that may come again: the latest ones' vectors are kept."""
        return np.array(self._recent[""](texts), np.float32).reshape(len(texts), self.width)

    def _embed_to_keep(self, prompt: str, texts: Sequence[str]) -> list[Vectors]:
        # Copies, or one row would keep its whole batch in memory.
        return [vector.copy() for vector in self.embed(texts, prompt)]


def load_encoder(
    name: str | None = None,
    device: str = "auto",
    revision: str | None = None,
    precision: Precision = "auto",
) -> Encoder:
    """Return the process's one copy of an encoder, given by hub name or folder."""
    name = canonical_name(name)
    stamp = _last_change(Path(name)) if Path(name).is_absolute() else 0
    return _load(name, _folder(name, revision), resolve_device(device), precision, stamp)


def canonical_name(name: str | None) -> str:
    """A folder is named by its absolute path, so that an index finds it from anywhere."""
    path = Path(name or DEFAULT_ENCODER).expanduser()
    return str(path.resolve()) if path.is_dir() else name or DEFAULT_ENCODER


def unit(vectors: NDArray[Any]) -> Vectors:
    vectors = np.asarray(vectors, dtype=np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))


@functools.cache
def _folder(name: str, revision: str | None) -> Path:
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise ModelError(f"There is no encoder folder {name}. Check the path.")
    return model_folder(name, revision)


def _weight_files(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.safetensors")) or sorted(folder.rglob("*.bin"))


def _last_change(folder: Path) -> int:
    """A folder that was trained again must be loaded again."""
    return max((file.stat().st_mtime_ns for file in _weight_files(folder)), default=0)


@loaded_once
def _load(name: str, folder: Path, device: str, precision: Precision, _stamp: int) -> Encoder:
    return Encoder(name, folder, device, precision)
