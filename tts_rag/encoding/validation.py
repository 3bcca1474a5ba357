"""Retrieval among held-out passages of all languages, to show what training changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from tts_rag.encoding.encoder import Vectors, unit
from tts_rag.encoding.prompts import Prompts
from tts_rag.encoding.students import Student
from tts_rag.encoding.triples import Triple

MOST_ROWS = 2000


@dataclass(frozen=True, slots=True)
class Validation:
    """Shares of the rows. Versions of a row's passage in third languages are left out."""

    found_first: float  # the English question ranks the target passage above all unrelated ones
    complete_at_10: float  # the target question has both passages in its top ten
    inclination: float  # it ranks an unrelated English passage above the target one


@torch.no_grad()
def validate(student: Student, rows: Sequence[Triple], prompts: Prompts) -> Validation:
    def embed(texts: Sequence[str], prompt: str) -> Vectors:
        return unit(student.embed(texts, prompt).cpu().numpy())

    student.module.eval()
    # Each passage stands once in the pool, with the English passage that it is a version of.
    original = {row.passage_target: row.passage_en for row in rows}
    original |= {row.passage_en: row.passage_en for row in rows}
    place = {text: number for number, text in enumerate(original)}
    pool = embed(list(original), prompts.passage)
    originals = np.array([place[text] for text in original.values()])
    english = np.array([place[row.passage_en] for row in rows])
    target = np.array([place[row.passage_target] for row in rows])
    unrelated = (originals != english[:, None]) & (originals != originals[target][:, None])

    def above(scores: Vectors, relevant: NDArray[np.int64]) -> NDArray[np.bool_]:
        return np.asarray(unrelated & (scores >= scores[np.arange(len(rows)), relevant][:, None]))

    from_english = embed([row.query_en for row in rows], prompts.query) @ pool.T
    from_target = embed([row.query_target for row in rows], prompts.query) @ pool.T
    ahead = np.maximum(above(from_target, english).sum(1), above(from_target, target).sum(1))
    is_english = originals == np.arange(len(pool))
    return Validation(
        found_first=float((~above(from_english, target).any(1)).mean()),
        complete_at_10=float((ahead + 2 <= 10).mean()),
        inclination=float(above(from_target, target)[:, is_english].any(1).mean()),
    )
