"""The inputs and the contenders of each comparison."""

from __future__ import annotations

import json
import random
import sys
from pathlib import Path
from typing import Any

import numpy as np

from eval.bench.arena import Arena, ratio
from eval.scale.corpora import PASSAGES_A_DOCUMENT, Clusters, Words, real_documents
from tts_rag import Index, Source
from tts_rag.encoding.encoder import load_encoder
from tts_rag.evaluation.cases import read_cases
from tts_rag.ingest.passages import split_passages
from tts_rag.loading import model_folder
from tts_rag.models.reader import ENGLISH_READER
from tts_rag.runtime.linear import fastest_rounding
from tts_rag.settings import DEFAULT_ENCODER, DEFAULT_RERANKER

Figures = dict[str, Any]

_HANDBOOK = "real/dev/handbook"
_LOADING_EVERY_MODEL = [
    "Who approves leave?",
    "Can I work from home?",
    "¿Quién aprueba los viajes?",
]
_WARM_UP = 2
_QUESTIONS = 25
_PAGE_QUESTIONS = 10
_PAGE_CHARACTERS = 8000
_BUILT_PASSAGES = 200
_ONNX_BATCH = 4
_SEARCHED_PASSAGES = 100_000
_SEARCHES = 20


def answer(arena: Arena, data: Path) -> Figures:
    """Our filtered answer beside the reader alone, on real cases of seven sources."""
    cases = _cases(data, sources=7, count=_WARM_UP + _QUESTIONS)
    contenders = {
        "tts-rag": arena.start("ours.answer"),
        "haystack": arena.start("peers.haystack_reader", model=str(model_folder(ENGLISH_READER))),
    }
    times = arena.race(contenders, cases[:_WARM_UP], cases[_WARM_UP:])
    return {"questions": _QUESTIONS, **times, "ours_over_haystack": ratio(*times.values())}


def handbook(arena: Arena, data: Path) -> Figures:
    """Our filtered answer over a real handbook's index, beside Haystack's unfiltered pipeline."""
    folder, passages = arena.scratch / "index", arena.scratch / "passages.json"
    with Index.build([data / _HANDBOOK / "docs"], folder) as index:
        texts = sorted({p.text for stored in index.stored_sources() for p in stored.passages})
    rows = zip(texts, load_encoder().embed(texts).tolist(), strict=True)
    passages.write_text(json.dumps([{"content": text, "embedding": own} for text, own in rows]))
    names = {"encoder": DEFAULT_ENCODER, "reranker": DEFAULT_RERANKER, "reader": ENGLISH_READER}
    models = {part: str(model_folder(name)) for part, name in names.items()}
    contenders = {
        "tts-rag": arena.start("ours.answer_from", index=str(folder)),
        "haystack": arena.start("peers.haystack_pipeline", passages=str(passages), **models),
    }
    questions = [case.query.question for case in read_cases(data / _HANDBOOK / "cases.jsonl")]
    times = arena.race(contenders, _LOADING_EVERY_MODEL, questions)
    ours = times["tts-rag"]
    return {
        "questions": len(questions),
        **times,
        "ours_over_haystack": ratio(*times.values()),
        "our_p95_over_median": round(ours["p95_s"] / ours["median_s"], 2),
    }


def cold(arena: Arena, data: Path) -> Figures:
    """`tts-rag ask --index` in a new process, once the rounded weights are on disk."""
    Index.build([data / _HANDBOOK / "docs"], arena.scratch / "index").close()
    question = _LOADING_EVERY_MODEL[0]
    ask = [Path(sys.executable).with_name("tts-rag"), "ask", question, "--index", "index"]
    _, *runs = (arena.usage_of(ask) for _ in range(4))
    return {
        "median_s": round(float(np.median([run.ru_utime + run.ru_stime for run in runs])), 2),
        "peak_mib": max(run.ru_maxrss for run in runs) // 1024,
    }


def pages(arena: Arena, data: Path) -> Figures:
    """Each of a case's ten snippets stands in the middle of a page of other paragraphs."""
    chance = random.Random(0)
    rows = map(json.loads, (data / "triples/mlqa-dev.jsonl").read_bytes().splitlines())
    paragraphs = sorted({row["passage_en"] for row in rows})

    def page(snippet: str) -> str:
        others = [chance.choice(paragraphs)]
        while sum(map(len, others)) < _PAGE_CHARACTERS:
            others.append(chance.choice(paragraphs))
        others.insert(len(others) // 2, snippet)
        return "\n\n".join(others)

    cases = _cases(data, sources=10, count=1 + _PAGE_QUESTIONS)
    cases = [case | {"texts": list(map(page, case["texts"]))} for case in cases]
    return {
        "questions": _PAGE_QUESTIONS,
        "characters_a_page": round(np.mean([len(t) for case in cases for t in case["texts"]])),
        **arena.race({"tts-rag": arena.start("ours.answer")}, cases[:1], cases[1:]),
    }


def build(arena: Arena, data: Path) -> Figures:
    """Every contender gets passages that fit the encoder, so all embed the same tokens."""
    documents = real_documents(data)[: _BUILT_PASSAGES + 16]
    texts = [split_passages(Source("-", text))[0].text for text in documents]
    model, exported = str(model_folder(DEFAULT_ENCODER)), str(arena.scratch / "onnx")
    onnx = "avx512_vnni" if fastest_rounding() == "int8" else "avx2"
    exporter = arena.start("peers.export", model=model, onnx=onnx)
    exporter.ask(input=exported)
    exporter.process.terminate()
    fast = {"model": exported, "onnx": onnx}
    contenders = {
        "tts-rag": arena.start("ours.build"),
        "haystack": arena.start("peers.haystack_build", model=model),
        "llama-index": arena.start("peers.llama_index_build", model=model),
        # LlamaIndex does not sort by length, so any batch but one is padded.
        "haystack-onnx": arena.start("peers.haystack_build", **fast, batch_size=_ONNX_BATCH),
        "llama-index-onnx": arena.start("peers.llama_index_build", **fast, embed_batch_size=1),
    }
    times = arena.race(contenders, [texts[_BUILT_PASSAGES:]], [texts[:_BUILT_PASSAGES]])
    for figures in times.values():
        figures["passages_a_second"] = round(_BUILT_PASSAGES / figures["median_s"], 1)

    def lead_over(*names: str) -> Figures:
        fastest = min(names, key=lambda name: times[name]["median_s"])
        return {"peer": fastest, **ratio(times[fastest], times["tts-rag"])}

    return {
        "passages": _BUILT_PASSAGES,
        **times,
        "speed_over_defaults": lead_over("haystack", "llama-index"),
        "speed_over_fastest": lead_over("haystack-onnx", "llama-index-onnx"),
    }


def search(arena: Arena, data: Path) -> Figures:
    """Text and vectors are generated, modelled on real ones. Questions are really embedded."""
    words, count = Words(data), _SEARCHED_PASSAGES // PASSAGES_A_DOCUMENT
    documents = [list(map(words.text, words.document(number))) for number in range(count)]
    (arena.scratch / "documents.json").write_text(json.dumps(documents))
    topics = load_encoder().embed([text[:200] for text in real_documents(data)[:500]])
    np.save(arena.scratch / "vectors.npy", Clusters(topics).passages(count, seed=0))
    model, folder = str(model_folder(DEFAULT_ENCODER)), str(arena.scratch)
    contenders = {
        "langchain": arena.start("peers.langchain_search", model=model, folder=folder),
        "tts-rag": arena.start("ours.search", folder=folder),
    }
    questions = [case["question"] for case in _cases(data, 7, _WARM_UP + _SEARCHES)]
    times = arena.race(contenders, questions[:_WARM_UP], questions[_WARM_UP:])
    return {
        "passages": _SEARCHED_PASSAGES,
        "questions": _SEARCHES,
        **times,
        "speed_over_langchain": ratio(*times.values()),
    }


def _cases(data: Path, sources: int, count: int) -> list[dict[str, Any]]:
    """A seeded sample of the English cases with that many sources."""
    files = (file for file in sorted(data.glob("conflicts/*.jsonl")) if "-zh" not in file.stem)
    found = [
        {"question": case.query.question, "texts": [source.text for source in case.query.sources]}
        for file in files
        for case in read_cases(file)
        if case.query.sources and len(case.query.sources) == sources
    ]
    return random.Random(0).sample(found, count)
