"""A million passages. An engine generates passages and vectors; the rest of the build is real."""

from __future__ import annotations

import itertools
import json
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from corpora import PASSAGES_A_DOCUMENT, Clusters, Words, real_documents
from gauges import apart, load_models, ratios, timed_build
from serving import QUESTIONS, serve

from tts_rag import Source
from tts_rag.encoding.encoder import Vectors, load_encoder
from tts_rag.index import build
from tts_rag.index.entries import encode
from tts_rag.index.lexical import hash_terms
from tts_rag.index.preparing import recipe
from tts_rag.index.rows import PassageRow, Prepared, SourceRow
from tts_rag.index.subwords import pack_subwords
from tts_rag.index.terms import passage_terms
from tts_rag.ingest.documents import Document
from tts_rag.ingest.files import File

_PASSAGES = 1_000_000
_DOCUMENTS_A_FILE = 125
_PASSAGES_A_FILE = _DOCUMENTS_A_FILE * PASSAGES_A_DOCUMENT
_TOPICS = 2000


def million(data: Path, work: Path, shrink: int) -> dict[str, Any]:
    files = _PASSAGES // shrink // _PASSAGES_A_FILE
    builds = [apart(_build, data, work, count, shrink) for count in (files // 10, files)]
    return {
        "text": "generated",
        "vectors": "generated around real ones",
        "builds": builds,
        "ratios": ratios(*builds),
        **apart(serve, data, work / str(files)),
    }


class GeneratingEngine:
    def __init__(self, words: Words, clusters: Clusters) -> None:
        encoder = load_encoder()
        self.cpu_s = 0.0  # spent on generating, which is no part of a build
        self._words, self._clusters, self._recipe = words, clusters, recipe(encoder)
        self._terms = [hash_terms(passage_terms(word, "en")) for word in words.all]
        batches = np.array_split(words.all, 100)
        self._subwords = [row for batch in batches for row in encoder.vocabulary.subwords(batch)]

    def read(self, files: Sequence[File]) -> Iterator[tuple[File, Iterable[bytes]]]:
        for file in files:
            start, first = time.process_time(), int(file.path.stem) * _DOCUMENTS_A_FILE
            entries = list(map(self._document, range(first, first + _DOCUMENTS_A_FILE)))
            self.cpu_s += time.process_time() - start
            yield file, map(encode, entries)

    def embed(self, batches: Iterable[list[str]]) -> Iterator[tuple[list[str], Vectors]]:
        texts = itertools.chain.from_iterable(batches)  # all distinct, and in order
        for file in itertools.count():
            if not (batch := list(itertools.islice(texts, _PASSAGES_A_FILE))):
                return
            start, vectors = time.process_time(), self._clusters.passages(_DOCUMENTS_A_FILE, file)
            self.cpu_s += time.process_time() - start
            yield batch, vectors

    def close(self) -> None:
        pass

    def _document(self, number: int) -> Prepared:
        rows = []
        for place, words in enumerate(self._words.document(number).tolist()):
            terms = b"".join([self._terms[word] for word in words])
            subwords = pack_subwords(list({n for word in words for n in self._subwords[word]}))
            text = self._words.text(words)
            rows.append(PassageRow(text, f"line {2 * place + 1}", "en", None, terms, subwords))
        source = Source(f"d{number}", "", metadata={"team": number % 10})
        return Prepared(SourceRow.of(Document(source, source.id), self._recipe), rows)


def _build(data: Path, work: Path, files: int, shrink: int) -> dict[str, Any]:
    folder = work / str(files)
    if (folder / "build.json").exists():
        return dict(json.loads((folder / "build.json").read_bytes()))
    shutil.rmtree(folder, ignore_errors=True)
    load_models()
    if not (work / "topics.npy").exists():
        openings = [text[:300] for text in real_documents(data)[: max(400, _TOPICS // shrink)]]
        np.save(work / "topics.npy", load_encoder().embed(openings))
    clusters = Clusters(np.load(work / "topics.npy"))
    engine = GeneratingEngine(Words(data), clusters)
    (folder / "docs").mkdir(parents=True)
    for file in range(files):
        (folder / f"docs/{file:04}.txt").write_text("The engine generates this file's documents.")
    with mock.patch.object(build, "start_engine", lambda *_: engine):
        figures = timed_build(folder / "docs", folder / "index")
    for name in ("cpu_s", "reading_and_embedding_cpu_s"):
        figures[name] = round(figures[name] - engine.cpu_s, 1)

    answers = np.sort(np.random.default_rng(0).choice(figures["passages"], QUESTIONS, False))
    vectors = []
    for file, held in itertools.groupby(answers, lambda number: number // _PASSAGES_A_FILE):
        passages = clusters.passages(_DOCUMENTS_A_FILE, file)
        vectors += [passages[number % _PASSAGES_A_FILE] for number in held]
    np.savez(
        folder / "questions.npz", answers=answers, vectors=clusters.questions(np.array(vectors))
    )
    (folder / "build.json").write_text(json.dumps(figures))
    return figures
