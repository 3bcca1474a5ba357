"""Train the probe that tells what a sentence asks for: a value, yes or no, steps, and so on."""

from __future__ import annotations

import argparse
import random
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
import regex
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

from training.examples import read_items
from tts_rag.backends.local.forms import WEIGHTS, Asks, choose, features
from tts_rag.backends.local.messages import sentences_of

EXAMPLES = Path(__file__).with_name("questions")
_FILLINGS = 3
_REAL_QUESTIONS = 150  # from each set
_RETYPED = 0.25  # the share of examples with an opening, and of those typed carelessly
# These sets label no forms, so their few yes/no and how-to questions are left out.
_NO_VALUE = regex.compile(
    r"^(?:is|are|was|were|do|does|did|can|could|has|have|will|would|should|how (?:to|can|do))\b",
    regex.I,
)


class Example(NamedTuple):
    text: str
    asks: Asks
    group: str  # examples of one group stay on one side of a split
    origin: str


def _written(chance: random.Random) -> Iterator[Example]:
    for words in tomllib.loads((EXAMPLES / "forms.toml").read_text("utf-8")).values():
        for asks in Asks:
            for pattern in words[asks] * _FILLINGS:
                a, b = chance.sample(words["things"], 2)
                text = pattern.format(a=a, b=b, do=chance.choice(words["actions"]))
                if chance.random() < _RETYPED:
                    opening = chance.choice(words["openings"])
                    text = opening + " " * (opening[-1] not in "、，") + text[0].lower() + text[1:]
                yield Example(text, asks, pattern, "model-written")
    for line in (EXAMPLES / "yes-no.txt").read_text("utf-8").splitlines():
        if asked := {"+": Asks.YES_NO, "-": Asks.VALUE}.get(line[0]):
            yield Example(line[2:], asked, line, "model-written")


def _real(data: Path, chance: random.Random) -> Iterator[Example]:
    def questions(name: str) -> list[str]:
        lines = (data / "real" / "train" / name / "cases.jsonl").read_bytes().splitlines()
        return [orjson.loads(line)["question"].strip() for line in lines]

    def sample(texts: list[str], asks: Asks, origin: str) -> Iterator[Example]:
        distinct = sorted(set(texts))
        for text in chance.sample(distinct, min(len(distinct), _REAL_QUESTIONS)):
            yield Example(text, asks, text, origin)

    for name in ("covidqa", "qacc", "native"):
        yield from sample([q for q in questions(name) if not _NO_VALUE.match(q)], Asks.VALUE, name)
    items = read_items(data / "xquad", data / "triples" / "mlqa-dev.jsonl")
    translated = [chance.choice(item.versions).question for item in items]
    yield from sample([q for q in translated if not _NO_VALUE.match(q)], Asks.VALUE, "xquad, mlqa")
    messages = [sentences_of(question, "en") for question in questions("sharc")]
    yield from sample([m[-1] for m in messages if _NO_VALUE.match(m[-1])], Asks.YES_NO, "sharc")
    scenes = [m[0] for m in messages if m[0].endswith(".") and not _NO_VALUE.match(m[0])]
    yield from sample(scenes, Asks.NOTHING, "sharc")


def read_examples(data: Path) -> list[Example]:
    chance = random.Random(0)
    return [
        example._replace(text=example.text.lower().strip("¿?？؟.。 "))
        if chance.random() < _RETYPED
        else example
        for example in dict.fromkeys([*_real(data, chance), *_written(chance)])
    ]


def train(data: Path) -> None:
    texts, labels, groups, origins = map(np.array, zip(*read_examples(data), strict=True))
    vectors = np.stack([features(str(text), "cpu", "auto") for text in texts])
    probe = LogisticRegression(C=0.3, max_iter=1000)
    folds = StratifiedGroupKFold(5)
    chances = cross_val_predict(
        probe, vectors, labels, groups=groups, cv=folds, method="predict_proba"
    )
    right = np.array([choose(row) for row in chances]) == labels
    for origin, label in sorted(set(zip(origins, labels, strict=True))):
        rows = right[(origins == origin) & (labels == label)]
        print(f"Cross-validated, {origin}, {label}: {rows.mean():.1%} of {len(rows)}")
    probe.fit(vectors, labels)
    assert list(probe.classes_) == list(Asks)
    weights = {"directions": probe.coef_, "biases": probe.intercept_}
    save_file({k: np.ascontiguousarray(v, np.float32) for k, v in weights.items()}, WEIGHTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with real/train/, xquad/ and triples/")
    train(parser.parse_args().data)
