"""The two ways to run an encoder. Each yields one vector a text, and threads may share it."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from tts_rag.encoding.vocabulary import Vocabulary
from tts_rag.journal import stop_if_cancelled
from tts_rag.loading import Precision, fastest_dtype, gpu_memory, loading, quietly, reading_files

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

_CPU_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 32_768


class TunedEmbedder:
    """The default encoder on a CPU: the mean of a BERT model's token states."""

    def __init__(self, name: str, folder: Path, precision: Precision) -> None:
        from tts_rag.runtime.checkpoint import Checkpoint
        from tts_rag.runtime.network import Network
        from tts_rag.runtime.tokenizing import stored_tokenizer

        with reading_files(name, folder):
            self._network = Network(Checkpoint(folder), precision, spread=False)
            self._tokenizer = stored_tokenizer(folder)
            config = orjson.loads((folder / "sentence_bert_config.json").read_bytes())
        self.limit = int(config["max_seq_length"])
        self.width = self._network.embeddings.shape[1]
        self.vocabulary = Vocabulary(self._tokenizer, self._network.embeddings)
        self.variant: str = self._network.rounding
        self.prompts: dict[str, str | None] = {}

    def embed(self, texts: Sequence[str], prompt: str) -> Iterator[NDArray[np.float32]]:
        encoded = self._tokenizer.encode_batch_fast([prompt + text for text in texts])
        cut = [ids[:-1][: self.limit - 1] + ids[-1:] for ids in (text.ids for text in encoded)]
        return (states.numpy().mean(axis=0) for states in self._network.states(cut))


class PublishedEmbedder:
    """Any sentence-transformers model, on any device."""

    def __init__(self, name: str, folder: Path, device: str, precision: Precision) -> None:
        import torch
        from tokenizers import Tokenizer

        self._model = model = load_model(name, folder, device)
        self._batch_tokens = _CPU_BATCH_TOKENS if device == "cpu" else _GPU_BATCH_TOKENS
        self._lock = threading.Lock()  # the model's tokenizer is reconfigured on every call
        self.limit = int(min(model.max_seq_length or 512, 8192))
        self.width = int(model.get_embedding_dimension() or 0)
        self.prompts = dict(model.prompts)
        first: Any = model[0]
        static = not hasattr(first, "auto_model")
        narrowed = not static and fastest_dtype(device, precision) == torch.bfloat16
        self.variant = "bfloat16" if narrowed else ""
        if narrowed:  # only the transformer: pooling and later layers keep their precision
            first.to(torch.bfloat16).register_forward_hook(_widen)
        shared: Any = model.tokenizer
        self.vocabulary = Vocabulary(
            Tokenizer.from_str(getattr(shared, "backend_tokenizer", shared).to_str()),
            (first.embedding if static else first.auto_model.get_input_embeddings()).weight,
        )

    def embed(self, texts: Sequence[str], prompt: str) -> Iterator[NDArray[np.float32]]:
        # Sorting saves padding, and makes the rounding independent of the order of the texts.
        batches: list[list[str]] = [[]]
        for length, text in sorted(zip(self.vocabulary.count(texts), texts, strict=True)):
            if len(batches[-1]) * min(length + 2, self.limit) > self._batch_tokens:
                batches.append([])
            batches[-1].append(text)
        found: dict[str, Any] = {}
        for batch in filter(None, batches):
            with self._lock, gpu_memory():
                stop_if_cancelled()
                vectors = self._model.encode(
                    batch, prompt=prompt, batch_size=len(batch), show_progress_bar=False
                )
            found.update(zip(batch, vectors, strict=True))
        return (found[text] for text in texts)


def load_model(name: str, folder: Path, device: str) -> SentenceTransformer:
    """Load a private float32 copy of a model."""
    import torch
    from sentence_transformers import SentenceTransformer

    fix = "Give the name or folder of a sentence-transformers model."
    with quietly(), loading(f"the encoder {name!r}", fix), gpu_memory():
        return SentenceTransformer(
            str(folder), device=device, local_files_only=True, model_kwargs={"dtype": torch.float32}
        )


def _widen(_module: Any, _inputs: Any, features: dict[str, Any]) -> None:
    features["token_embeddings"] = features["token_embeddings"].float()
