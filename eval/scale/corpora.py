"""Real documents, and generated text and vectors that are modelled on them."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from tts_rag.encoding.encoder import Vectors, unit

PASSAGES_A_DOCUMENT = 8
_WORDS_A_PASSAGE = 60
_VOCABULARY = 200_000


def real_documents(data: Path) -> list[str]:
    """XQuAD's and MLQA's paragraphs and NTREX's stories in all their languages, shuffled."""
    documents = [p["context"] for p in xquad_paragraphs(data, "*")]
    for row in _rows(data / "triples/mlqa-dev.jsonl"):
        documents += [row["passage_en"], row["passage_target"]]
    stories = defaultdict(list)
    for row in _rows(data / "triples/ntrex.jsonl"):
        for language in (key for key in row if len(key) == 2 and key != "id"):
            stories[row["document"], language].append(row[language])
    distinct = list(dict.fromkeys([*documents, *map(" ".join, stories.values())]))
    return [distinct[n] for n in np.random.default_rng(0).permutation(len(distinct))]


def xquad_paragraphs(data: Path, language: str) -> list[dict[str, Any]]:
    files = sorted(data.glob(f"xquad/xquad.{language}.json"))
    articles = (article for file in files for article in json.loads(file.read_bytes())["data"])
    return [paragraph for article in articles for paragraph in article["paragraphs"]]


class Words:
    """English words at their real frequencies, and a Zipf tail of made-up rarer ones."""

    def __init__(self, data: Path) -> None:
        text = " ".join({row["passage_en"] for row in _rows(data / "triples/mlqa-dev.jsonl")})
        counts = Counter(re.findall("[a-z]+", text.lower()))
        real = sorted((w for w in counts if counts[w] > 1), key=lambda w: (-counts[w], w))
        halves = np.random.default_rng(0).integers(len(real), size=(_VOCABULARY - len(real), 2))
        self.all = np.array([*real, *(real[a][:4] + real[b][-4:] for a, b in halves)], object)
        tail = len(real) / np.arange(len(real), _VOCABULARY)
        weights = np.cumsum(np.concatenate([[counts[word] for word in real], tail]))
        self._edges = weights / weights[-1]

    def document(self, number: int) -> Any:
        """Return its passages as rows of word numbers. They share a few words, as real ones do."""
        draw = np.random.default_rng(number)
        words = self._edges.searchsorted(draw.random((PASSAGES_A_DOCUMENT, _WORDS_A_PASSAGE)))
        words[:, ::10] = draw.choice(words[0], words[:, ::10].shape)
        return words

    def text(self, words: Any) -> str:
        sentences = (" ".join(self.all[words[at : at + 20]]) for at in range(0, len(words), 20))
        return " ".join(f"{sentence.capitalize()}." for sentence in sentences)

    def question(self, passage: int) -> str:
        words = self.document(passage // PASSAGES_A_DOCUMENT)[passage % PASSAGES_A_DOCUMENT]
        return " ".join(self.all[np.random.default_rng(passage).choice(words, 10, replace=False)])


class Clusters:
    """Topics are real passages' vectors. Documents scatter around a topic, and passages around a
    document, both with the real vectors' covariance, so that topics overlap."""

    def __init__(self, real: Vectors) -> None:
        self._mean = real.mean(axis=0)
        self._topics = real - self._mean
        _, spreads, axes = np.linalg.svd(self._topics, full_matrices=False)
        self._shape = (spreads[:, None] * axes / len(real) ** 0.5).astype(np.float32)

    def passages(self, documents: int, seed: int) -> Vectors:
        draw = np.random.default_rng(seed)
        # Some topics are far larger than others.
        topics = self._topics[(draw.random(documents) ** 2 * len(self._topics)).astype(int)]
        centres = 0.35**0.5 * topics + self._noise(draw, documents, 0.3)
        around = np.repeat(centres, PASSAGES_A_DOCUMENT, axis=0)
        return unit(self._mean + around + self._noise(draw, len(around), 0.35))

    def questions(self, answers: Vectors) -> Vectors:
        noise = self._noise(np.random.default_rng(10**9), len(answers), 0.65)
        return unit(self._mean + 0.35**0.5 * (answers - self._mean) + noise)

    def _noise(self, draw: np.random.Generator, count: int, variance: float) -> Vectors:
        normal = draw.standard_normal((count, len(self._shape)), np.float32)
        return variance**0.5 * normal @ self._shape


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]
