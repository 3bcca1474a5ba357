"""Text to unit vectors, with any sentence-transformers model."""

from __future__ import annotations

import functools
import hashlib
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.prompts import prompts_for
from tts_rag.encoding.vocabulary import Vocabulary
from tts_rag.errors import ModelError
from tts_rag.models import fastest_dtype, loaded_once, model_folder, resolve_device
from tts_rag.settings import DEFAULT_ENCODER

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Vectors = NDArray[np.float32]

_CPU_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 32_768
_RECENT_QUERIES = 10_000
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

    def __init__(self, name: str, folder: Path, device: str) -> None:
        self.name = name
        self._folder = folder
        self._model = load_model(name, folder, device)
        _run_in_fastest_dtype(self._model, device)
        self._batch_tokens = _CPU_BATCH_TOKENS if device == "cpu" else _GPU_BATCH_TOKENS
        self._lock = threading.Lock()  # the model's tokenizer is reconfigured on every call
        self._limit = int(min(self._model.max_seq_length or 512, 8192))
        self.vocabulary = Vocabulary(self._model)
        self.prompts = prompts_for(name, self._model.prompts)
        self.width = int(self._model.get_embedding_dimension() or 0)
        # Tokens left for a passage's own text.
        self.room = self._limit - self.vocabulary.count([self.prompts.passage], framed=True)[0]
        self.embed_query = functools.lru_cache(_RECENT_QUERIES)(self._embed_query)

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
        # Sorting saves padding, and makes the rounding independent of the order of the texts.
        batches: list[list[str]] = [[]]
        for length, text in sorted(zip(self.vocabulary.count(distinct), distinct, strict=True)):
            if len(batches[-1]) * min(length + 2, self._limit) > self._batch_tokens:
                batches.append([])
            batches[-1].append(text)
        found: dict[str, Any] = {}
        for batch in filter(None, batches):
            with self._lock:
                vectors = self._model.encode(
                    batch, prompt=prompt, batch_size=len(batch), show_progress_bar=False
                )
            found.update(zip(batch, vectors, strict=True))
        return unit(np.array([found[text] for text in texts]).reshape(len(texts), self.width))

    def _embed_query(self, query: str) -> Vectors:
        vector: Vectors = self.embed([query], self.prompts.query)[0]
        vector.flags.writeable = False  # it is cached
        return vector


def load_encoder(
    name: str | None = None, device: str = "auto", revision: str | None = None
) -> Encoder:
    """Return the process's one copy of an encoder, given by hub name or folder."""
    name = canonical_name(name)
    stamp = _last_change(Path(name)) if Path(name).is_absolute() else 0
    return _load(name, _folder(name, revision), resolve_device(device), stamp)


def canonical_name(name: str | None) -> str:
    """A folder is named by its absolute path, so that an index finds it from anywhere."""
    path = Path(name or DEFAULT_ENCODER).expanduser()
    return str(path.resolve()) if path.is_dir() else name or DEFAULT_ENCODER


def load_model(name: str, folder: Path, device: str) -> SentenceTransformer:
    """Load a private float32 copy of a model."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        return SentenceTransformer(
            str(folder), device=device, local_files_only=True, model_kwargs={"dtype": torch.float32}
        )
    except Exception as error:  # each of the libraries underneath has errors of its own
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Cannot load the encoder {name!r} ({cause}). "
            "Give the name or folder of a sentence-transformers model."
        ) from error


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
def _load(name: str, folder: Path, device: str, _stamp: int) -> Encoder:
    return Encoder(name, folder, device)


def _run_in_fastest_dtype(model: SentenceTransformer, device: str) -> None:
    """Only the transformer is narrowed: pooling and later layers keep their precision."""

    def widen(_module: Any, _inputs: Any, features: dict[str, Any]) -> None:
        features["token_embeddings"] = features["token_embeddings"].float()

    if hasattr(model[0], "auto_model"):
        model[0].to(fastest_dtype(device))
        model[0].register_forward_hook(widen)
