"""Ten times the corpus. Generated text is really read and split; its vectors are random.

The encoder's time, which grows exactly as the corpus does, would only hide the rest.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from corpora import PASSAGES_A_DOCUMENT, Words
from gauges import apart, load_models, ratios, timed_build

from tts_rag import Source
from tts_rag.encoding.encoder import load_encoder, unit

_PASSAGES = 40_000


def growth(data: Path, work: Path, shrink: int) -> dict[str, Any]:
    words, builds = Words(data), []
    for passages in (_PASSAGES // shrink // 10, _PASSAGES // shrink):
        folder = work / str(passages)
        _write_corpus(words, folder / "docs", passages // PASSAGES_A_DOCUMENT)
        builds.append(apart(_build, folder))
    return {"text": "generated", "vectors": "random", "builds": builds, "ratios": ratios(*builds)}


def _write_corpus(words: Words, folder: Path, documents: int) -> None:
    """Half the documents are files, and half are the rows of one large file."""
    folder.mkdir(parents=True)
    with (folder / "rows.jsonl").open("w") as rows:
        for number in range(documents):
            text = "\n\n".join(map(words.text, words.document(number)))
            if number % 2:
                (folder / f"{number}.txt").write_text(text)
            else:
                print(json.dumps({"text": text}), file=rows)


def _build(folder: Path) -> dict[str, Any]:
    load_models()
    encoder, draw = load_encoder(), np.random.default_rng(0)

    def embed(texts: list[str], prompt: str) -> Any:
        return unit(draw.standard_normal((len(texts), encoder.width), np.float32))

    with mock.patch.object(encoder, "embed", embed):
        figures = timed_build(folder / "docs", folder / "index")
        addition = timed_build([Source("new", "One more source.")], folder / "index")
    return {**figures, "adding_one_source_cpu_s": addition["cpu_s"]}
