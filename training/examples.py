"""Training examples for the multilingual reader, from XQuAD and MLQA."""

from __future__ import annotations

import random
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from tts_rag.text.sentences import sentence_spans

CROSS_LANGUAGE_SHARE = 0.25
UNANSWERABLE_SHARE = 0.25


@dataclass(frozen=True, slots=True)
class Example:
    question: str
    passage: str
    language: str
    answer: tuple[int, int] | None


@dataclass(frozen=True, slots=True)
class Item:
    """One question in all its languages. Items of one topic stay on one side of the split."""

    topic: str
    versions: tuple[Example, ...]


def read_items(xquad: Path, mlqa: Path) -> list[Item]:
    versions: dict[tuple[str, str], dict[str, Example]] = defaultdict(dict)
    for file in sorted(xquad.glob("xquad.*.json")):
        language = file.name.split(".")[1]
        for topic, article in enumerate(orjson.loads(file.read_bytes())["data"]):
            for paragraph in article["paragraphs"]:
                for row in paragraph["qas"]:
                    start, text = row["answers"][0]["answer_start"], row["answers"][0]["text"]
                    versions[f"xquad {topic}", row["id"]][language] = Example(
                        row["question"], paragraph["context"], language, (start, start + len(text))
                    )
    for row in map(orjson.loads, mlqa.read_bytes().splitlines()):
        for side, language in (("en", "en"), ("target", row["language"])):
            passage, text = row[f"passage_{side}"], row[f"answer_{side}"]
            start = passage.index(text)
            versions[row["passage_en"], row["query_en"]][language] = Example(
                row[f"query_{side}"], passage, language, (start, start + len(text))
            )
    return [Item(topic, tuple(found.values())) for (topic, _), found in versions.items()]


def draw_example(item: Item, chance: random.Random) -> Example:
    """Pick a language, sometimes another for the question, and crop to snippet length."""
    example = chance.choice(item.versions)
    question = example.question
    if chance.random() < CROSS_LANGUAGE_SHARE:
        question = chance.choice(item.versions).question
    if chance.random() < 0.3:  # people type queries without the mark
        question = question.strip("¿?？؟ ")
    return _crop(replace(example, question=question), chance)


def _crop(example: Example, chance: random.Random) -> Example:
    assert example.answer is not None
    passage, (start, end) = example.passage, example.answer
    spans = sentence_spans(passage, example.language)
    before = [span for span in spans if span[1] <= start]
    after = [span for span in spans if span[0] >= end]
    # The answer's neighbours are hard negatives: right topic, no answer.
    neighbours = [passage[left:right] for left, right in before[-1:] + after[:1]]
    others = " ".join(text for text in neighbours if passage[start:end] not in text)
    if others and chance.random() < UNANSWERABLE_SHARE:
        return replace(example, passage=others, answer=None)
    holding = spans[len(before) : len(spans) - len(after)] or [(start, end)]
    left = before[-1][0] if before and chance.random() < 0.4 else min(start, holding[0][0])
    right = after[0][1] if after and chance.random() < 0.4 else max(end, holding[-1][1])
    return replace(example, passage=passage[left:right], answer=(start - left, end - left))
