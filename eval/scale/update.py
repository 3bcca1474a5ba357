"""An update after 1% of 20,000 real passages change, with the real encoder."""

from __future__ import annotations

import random
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from corpora import real_documents, xquad_paragraphs
from gauges import apart, load_models, timed_build

from tts_rag import Index, Source
from tts_rag.encoding.adapter import adapt
from tts_rag.index import dense
from tts_rag.index.dense_types import write_dense
from tts_rag.ingest.passages import split_passages

_PASSAGES = 20_000


def update(data: Path, work: Path, shrink: int) -> dict[str, Any]:
    return dict(apart(_measure, data, work, _PASSAGES // shrink))


def _measure(data: Path, work: Path, size: int) -> dict[str, Any]:
    load_models()
    start_up = time.process_time()
    docs, out = work / "docs", work / "index"
    docs.mkdir()
    passages: list[tuple[Path, str]] = []
    for number, text in enumerate(real_documents(data)):
        if len(passages) < size:
            (file := docs / f"{number}.txt").write_text(text, "utf-8")
            passages += [(file, p.text) for p in split_passages(Source(file.name, text))]
    full = timed_build(docs, out)
    edits = random.Random(0).sample(passages, len(passages) // 100)
    for file, text in edits:
        edited = text[: len(text) // 2] + " 14 " + text[len(text) // 2 :]
        file.write_text(file.read_text("utf-8").replace(text, edited, 1), "utf-8")
    again = timed_build(docs, out)
    return {
        "text": "real",
        "vectors": "real",
        "files": len(list(docs.iterdir())),
        "passages_edited": len(edits),
        "start_up_cpu_s": round(start_up, 1),
        "full": full,
        "update": again,
        "share_of_full_build": round(again["cpu_s"] / full["cpu_s"], 3),
        "recall_at_10_on_real_vectors": _recall(data, work),
    }


def _recall(data: Path, work: Path) -> dict[str, float]:
    """A check on the generated vectors: XQuAD's questions, and a million's share of the lists."""
    ranker = Index.open(work / "index")._generation.ranker
    vectors = ranker.dense.vectors(np.arange(len(ranker.dense)))
    asked = [qa["question"] for p in xquad_paragraphs(data, "*") for qa in p["qas"]]
    encoder = ranker.encoder
    questions = encoder.embed(random.Random(0).sample(asked, 300), encoder.prompts.query)
    questions = adapt(questions, ranker.adapter)
    exact = np.argsort(-(questions @ vectors.T), axis=1)[:, :10]
    recalls = {}
    for kind in ("ivfpq", "hnsw"):
        write_dense(work, kind, [vectors], encoder.width)
        index = dense.DenseIndex.load(work)
        with mock.patch.object(dense, "_FEWEST_PROBED", 1):
            found = [index.nearest(question, 64, None)[0][:10] for question in questions]
        recalls[kind] = round(float(np.mean(list(map(np.isin, found, exact)))), 3)
    return recalls
