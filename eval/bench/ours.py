"""tts-rag with its defaults. Each function loads, and returns the step to time."""

from __future__ import annotations

import functools
import gc
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest import mock
from zlib import crc32

import numpy as np

from tts_rag import Index, Pipeline, Source
from tts_rag.encoding.encoder import load_encoder
from tts_rag.runtime import kernels
from tts_rag.runtime.linear import fastest_rounding
from tts_rag.runtime.memo import Memo

Step = Callable[[Any], int]  # returns how many answers, passages or hits it made

_LRU_CACHE = type(functools.cache(int))


def answer() -> Step:
    pipeline = Pipeline()

    def run(case: dict[str, Any]) -> int:
        sources = [Source(str(number), text) for number, text in enumerate(case["texts"])]
        return int(bool(pipeline.answer(case["question"], sources=sources).citations))

    return run


def answer_from(index: str) -> Step:
    pipeline = Pipeline(Index.open(index))
    return lambda question: int(bool(pipeline.answer(question).citations))


def build() -> Step:
    """All of it: languages, splitting, vectors, BM25, the catalog and writing to disk."""

    def run(texts: list[str]) -> int:
        with Index.build([Source(str(number), text) for number, text in enumerate(texts)]) as index:
            return len(index)

    return run


def search(folder: str) -> Step:
    documents = json.loads(Path(folder, "documents.json").read_bytes())
    passages = (text for document in documents for text in document)
    vectors = np.load(Path(folder, "vectors.npy"))
    given = dict(zip(passages, vectors, strict=True))

    def embed(texts: list[str], prompt: str) -> Any:
        # The few paragraphs that the index divides or joins borrow another's vector.
        return np.stack([given.get(t, vectors[crc32(t.encode()) % len(vectors)]) for t in texts])

    sources = (
        Source(str(n), "\n\n".join(texts), language="en") for n, texts in enumerate(documents)
    )
    with mock.patch.object(load_encoder(), "embed", embed):
        index = Index.build(sources, Path(folder, "index"))
    print(f"tts-rag holds {len(index):,} passages.")
    return lambda question: len(index.search(question, k=10))


def forget() -> None:
    """Empty every cache by content. Those without a size hold models and language data."""
    for found in gc.get_objects():
        if type(found) is Memo or (
            type(found) is _LRU_CACHE
            and str(found.__module__).startswith("tts_rag")
            and found.cache_parameters()["maxsize"]
        ):
            found.cache_clear()


def versions() -> dict[str, Any]:
    packages = {name: version(name) for name in ("tts-rag", "torch")}
    return packages | {"rounding": fastest_rounding(), "kernels": kernels.available()}
