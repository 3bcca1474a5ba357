"""Training rows: read and checked, split by passage, and batched without duplicates."""

from __future__ import annotations

import os
import random
from collections.abc import Sequence
from typing import NamedTuple

from tts_rag.errors import InputError
from tts_rag.ingest.documents import take
from tts_rag.ingest.jsonl import read_rows

FEWEST_PASSAGES = 8
_REQUIRED = ("query_en", "passage_en", "passage_target")
_PROBLEMS_SHOWN = 10


class Triple(NamedTuple):
    query_en: str
    passage_en: str
    passage_target: str
    query_target: str  # the English question again, where a row has no translation of it


def read_triples(path: str | os.PathLike[str]) -> list[Triple]:
    """Return the rows, or raise one error that names the bad lines."""
    triples, problems = [], []
    for line, row in read_rows(path):
        if isinstance(row, InputError):
            problems.append(str(row))
            continue
        texts = {name: take(row, (name,)) for name in Triple._fields}
        bad = [name for name in _REQUIRED if not _is_text(texts[name])]
        if not isinstance(texts["query_target"], str | None):
            bad.append("query_target")
        if bad:
            problems.append(f"{path}, line {line}: {', '.join(bad)}: missing, empty or not text.")
            continue
        if not _is_text(texts["query_target"]):
            texts["query_target"] = texts["query_en"]
        triples.append(Triple(*(text.strip() for text in texts.values())))
    if problems:
        more = len(problems) - _PROBLEMS_SHOWN
        listed = problems[:_PROBLEMS_SHOWN] + [f"And {more} more lines."] * (more > 0)
        raise InputError("\n".join([*listed, f"Give each row {', '.join(_REQUIRED)}."]))
    if (passages := len(_groups(triples))) < FEWEST_PASSAGES:
        raise InputError(
            f"{path} has too few rows: {len(triples)}, about {passages} different passages. "
            f"Give rows about at least {FEWEST_PASSAGES}; a thousand is a useful start."
        )
    return triples


def split_by_passage(
    triples: Sequence[Triple], share: float, seed: int
) -> tuple[list[Triple], list[Triple]]:
    """Return training and validation rows that have no passage in common."""
    groups = _groups(triples)
    random.Random(seed).shuffle(groups)
    held = min(max(2, round(len(groups) * share)), len(groups) - 2)
    training, validation = groups[held:], groups[:held]
    return [row for rows in training for row in rows], [row for rows in validation for row in rows]


def batches(triples: Sequence[Triple], size: int, seed: str) -> list[list[int]]:
    """Shuffle the rows into batches. A text twice in a batch would be its own negative."""
    order = list(range(len(triples)))
    random.Random(seed).shuffle(order)
    full: list[list[int]] = []
    filling: list[tuple[list[int], set[str]]] = []
    for number in order:
        free = (
            place for place, (_, seen) in enumerate(filling) if seen.isdisjoint(triples[number])
        )
        place = next(free, len(filling))
        if place == len(filling):
            filling.append(([], set()))
        rows, texts = filling[place]
        rows.append(number)
        texts.update(triples[number])
        if len(rows) == size:
            full.append(filling.pop(place)[0])
    return full + [rows for rows, _ in filling if len(rows) > 1]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _groups(triples: Sequence[Triple]) -> list[list[Triple]]:
    """Rows that are linked by a shared passage, in either language."""
    parent: dict[str, str] = {}

    def root(text: str) -> str:
        while parent.setdefault(text, text) != text:
            parent[text] = parent[parent[text]]
            text = parent[text]
        return text

    for row in triples:
        parent[root(row.passage_target)] = root(row.passage_en)
    groups: dict[str, list[Triple]] = {}
    for row in triples:
        groups.setdefault(root(row.passage_en), []).append(row)
    return list(groups.values())
