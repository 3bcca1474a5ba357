"""The rerank route by itself, on bare strings, as Open WebUI, Dify and RAGFlow send them.

    .venv/bin/python -m eval.rerank conflicts CASES.jsonl      cases that bring their snippets
    .venv/bin/python -m eval.rerank passages CASES.jsonl --index DIR   what a search finds
    .venv/bin/python -m eval.rerank time CASES.jsonl --index DIR       64 chunks a request

The result is merged into eval/rerank.json.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from starlette.testclient import TestClient

from eval.serving_load import machine
from tts_rag import Index, Pipeline, Settings
from tts_rag.evaluation.cases import name_sets, read_cases
from tts_rag.evaluation.leads import mentions
from tts_rag.models.toolkit import Toolkit
from tts_rag.serving.app import create_app

RESULT = Path(__file__).with_name("rerank.json")
SEARCHED, TIMED = 20, 64


def rerank(client, question, texts):
    reply = client.post("/v1/rerank", json={"query": question, "documents": texts})
    return reply.raise_for_status().json()["results"]


def conflicts(client, cases, _index):
    """Beside the route stands its cross-encoder alone."""
    counts, toolkit = Counter(), Toolkit(Settings())
    for case in cases:
        sources = case.query.sources
        texts = [source.text for source in sources]
        labels = [case.labels.get(source.id, "unlabelled") for source in sources]
        results = rerank(client, case.query.question, texts)
        firsts = results[0]["index"], int(toolkit.relevance(case.query.question, texts).argmax())
        counts["cases"] += 1
        for name, first in zip(("route", "cross-encoder"), firsts, strict=True):
            right = any(mentions(texts[first], answer) for answer in case.answers)
            counts[f"first holds the answer: {name}"] += right and labels[first] != "false"
            counts[f"first is false: {name}"] += labels[first] == "false"
        for result in results:
            label = labels[result["index"]]
            counts[label] += 1
            counts[f"{label}: {_fate(result)}"] += 1
    return dict(sorted(counts.items()))


def passages(client, cases, index):
    """A passage answers if it is from a document that the case names and holds an answer."""
    counts, toolkit = Counter(), Toolkit(Settings())
    for case in cases:
        wanted = case.phrases or (case.answers if case.asks_for_value else ())
        hits = index.search(case.query.question, SEARCHED)
        texts = [hit.text for hit in hits]
        holding = {at for at, text in enumerate(texts) if any(mentions(text, w) for w in wanted)}
        answering = {at for at in holding if hits[at].source_id.endswith(case.documents)}
        if not answering:
            continue
        results = rerank(client, case.query.question, texts)
        left = {result["index"] for result in results if result["relevance_score"]}
        best = int(toolkit.relevance(case.query.question, texts).argmax())
        fates = {_fate(result) for result in results if result["index"] in answering}
        counts["questions with an answering passage"] += 1
        counts["one is outvoted"] += "outvoted" in fates
        counts["one is outvoted in doubt"] += "doubted" in fates
        counts["one is a repeat"] += "repeat" in fates
        counts["all get 0"] += fates <= {"outvoted", "repeat"}
        counts["one is kept"] += "kept" in fates
        counts["no passage with the answer is left"] += not holding & left
        counts["first holds the answer: route"] += results[0]["index"] in holding
        counts["first holds the answer: cross-encoder"] += best in holding
        counts["first holds the answer: search"] += 0 in holding
    return dict(counts)


def timed(client, cases, index):
    """The first case loads the models. A long chunk is a passage with the three after it."""
    seconds = {"passages": [], "long chunks": []}
    for number, case in enumerate(cases):
        name, length = (("passages", 1), ("long chunks", 4))[number % 2]
        hits = index.search(case.query.question, TIMED)
        texts = [_chunk(index, hit, length) for hit in hits][: TIMED if number else 4]
        start = time.perf_counter(), time.process_time()
        rerank(client, case.query.question, texts)
        wall, cpu = time.perf_counter() - start[0], time.process_time() - start[1]
        if number:
            size = sum(map(len, texts)) // len(texts)
            seconds[name].append({"characters": size, "wall": round(wall, 1), "cpu": round(cpu, 1)})
    return seconds | {"machine": machine()}


def _chunk(index, hit, length):
    texts = [passage.text for passage in index.stored_source(hit.source_id).passages]
    return "\n\n".join(texts[texts.index(hit.text) :][:length])


def _fate(result):
    score, kind = result["relevance_score"], result["tts_rag"]["kind"]
    if not score:
        return "repeat" if kind == "copy" else "outvoted"
    return "kept" if score >= 0.25 else "off topic" if kind == "off topic" else "doubted"


def main():
    measures = {"conflicts": conflicts, "passages": passages, "time": timed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--index")
    parser.add_argument("--limit", type=int, help="Only the first cases of each file.")
    arguments = parser.parse_args()
    index = arguments.index and Index.open(arguments.index)
    with TestClient(create_app(Pipeline(), None, Settings()), "http://localhost") as client:
        for name, path in name_sets(arguments.files).items():
            result = measures[arguments.measure](client, read_cases(path)[: arguments.limit], index)
            stored = json.loads(RESULT.read_text()) if RESULT.exists() else {}
            stored[f"{arguments.measure}: {name}"] = result
            RESULT.write_text(json.dumps(stored, indent=2) + "\n")
            print(name, json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
