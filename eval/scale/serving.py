"""Memory, speed and recall of a built index, beside bare FAISS and bm25s on the same data."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from corpora import Words
from gauges import load_models, own_mb, resident_mb

from tts_rag import Index
from tts_rag.encoding.adapter import adapt
from tts_rag.encoding.encoder import Vectors, load_encoder
from tts_rag.index.dense import DenseIndex, probed_lists
from tts_rag.index.devices import load_faiss
from tts_rag.index.lexical import hash_terms
from tts_rag.index.ranking import Ranker
from tts_rag.index.terms import passage_terms

QUESTIONS = 1000
_TIMED = 300
_FILTER = {"metadata": {"team": 3}}  # a tenth of the sources


def serve(data: Path, folder: Path) -> dict[str, Any]:
    stored, words = np.load(folder / "questions.npz"), Words(data)
    asked = dict(zip(map(words.question, stored["answers"]), stored["vectors"], strict=True))
    load_models()
    load_encoder().embed_query = asked.__getitem__  # question encoding aside
    before, own_before, start = resident_mb(), own_mb(), time.process_time()
    index = Index.open(folder / "index")
    opening = time.process_time() - start
    for question in asked:
        index.search(question)
    held = resident_mb() - before
    # The system may have dropped mapped pages, so the share counts them all.
    mapped = {part.path for part in psutil.Process().memory_maps() if part.path.endswith(".npy")}
    most = own_mb() - own_before + sum(Path(path).stat().st_size for path in mapped) / 1e6

    ranker = index._generation.ranker
    float32_mb = len(index) * ranker.encoder.width * 4 / 1e6
    vectors = adapt(stored["vectors"], ranker.adapter)
    start = time.process_time()
    index.search(next(iter(asked)), where=_FILTER)
    first_filter = time.process_time() - start
    contenders = {
        "hybrid": index.search,
        "hybrid_filtered": lambda question: index.search(question, where=_FILTER),
        **_bare(ranker, dict(zip(asked, vectors, strict=True))),
    }
    spent = _interleaved(contenders, list(asked)[:: QUESTIONS // _TIMED][:_TIMED])
    mean = {name: np.mean(times) for name, times in spent.items()}
    return {
        "recall": _recall(ranker.dense, vectors),
        "memory": {
            "resident_mb": round(held),
            "with_every_mapped_page_mb": round(most),
            "float32_vectors_mb": round(float32_mb),
            "share": round(max(held, most) / float32_mb, 3),
            "after_searches": len(asked),
        },
        "open_cpu_s": round(opening, 2),
        "new_filter_cpu_s": round(first_filter, 2),
        "search_cpu_ms": {
            name: {
                "mean": round(mean[name], 2),
                "median": round(np.median(times), 2),
                "p95": round(np.percentile(times, 95), 2),
            }
            for name, times in spent.items()
        },
        "hybrid_over_faiss_plus": {
            name: round(mean["hybrid"] / (mean["faiss"] + mean[name]), 2)
            for name in ("bm25s", "bm25s_without_stop_words")
        },
    }


def _bare(ranker: Ranker, vectors: dict[str, Vectors]) -> dict[str, Callable[[str], Any]]:
    """FAISS has the same index and probes; bm25s the same postings, in memory, and ready ids."""
    import bm25s
    from bm25s.stopwords import STOPWORDS_EN

    lexical, dense = ranker.lexical, ranker.dense._index
    options = load_faiss().SearchParametersIVF(nprobe=probed_lists(dense.nlist))
    model = bm25s.BM25(method="lucene")
    model.nonoccurrence_array = None
    model.scores = {
        "data": np.array(lexical.weights),
        "indices": np.array(lexical.passages),
        "indptr": np.append(lexical.spans[:, 0], len(lexical.passages)),
        "num_docs": len(ranker.dense),
    }

    def searcher(left_out: Any) -> Callable[[str], Any]:
        ids = {}
        for question in vectors:
            kept = " ".join(word for word in question.split() if word not in left_out)
            hashes = np.frombuffer(hash_terms(set(passage_terms(kept, "en"))), "<u8")
            ids[question] = lexical.terms.searchsorted(hashes).tolist()
        return lambda question: bm25s.selection.topk(model.get_scores_from_ids(ids[question]), 10)

    return {
        "faiss": lambda question: dense.search(vectors[question][None], 10, params=options),
        "bm25s": searcher(()),
        "bm25s_without_stop_words": searcher(STOPWORDS_EN),
    }


def _interleaved(
    contenders: dict[str, Callable[[str], Any]], questions: list[str]
) -> dict[str, list[float]]:
    spent: dict[str, list[float]] = {name: [] for name in contenders}
    draw = np.random.default_rng(0)
    for question in questions:
        for name in draw.permutation(list(contenders)):
            start = time.process_time()
            contenders[name](question)
            spent[name].append(1000 * (time.process_time() - start))
    return spent


def _recall(dense: DenseIndex, questions: Vectors) -> dict[str, float]:
    heap = load_faiss().ResultHeap(len(questions), 10, keep_max=True)
    for numbers in np.array_split(np.arange(len(dense)), len(dense) // 10_000):
        cosines, places = load_faiss().knn(
            questions, dense.vectors(numbers), 10, load_faiss().METRIC_INNER_PRODUCT
        )
        heap.add_result(cosines, numbers[places])
    heap.finalize()
    found = [dense.nearest(question, 64, None)[0][:10] for question in questions]  # as a search
    shares = np.mean(list(map(np.isin, found, heap.I)), axis=1)
    return {
        "at_10": round(float(shares.mean()), 4),
        "margin_95": round(float(1.96 * shares.std() / len(shares) ** 0.5), 4),
        "cosine_of_first": round(float(heap.D[:, 0].mean()), 2),
        "cosine_of_tenth": round(float(heap.D[:, 9].mean()), 2),
    }
