"""Claims as they are worded: which are equal on their face, and which words stand for a value."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from tts_rag.parts import Statement
from tts_rag.scoring.table import Flags, Integers
from tts_rag.text.values.compare import compatible, read_value
from tts_rag.text.words import content_words, fold, split_words, stems


def alike_pairs(claims: Sequence[Statement]) -> Flags:
    """Return (K, K): the two are equal on their face. No source's stance enters into it."""
    pairs = np.eye(len(claims), dtype=bool)
    for row, one in enumerate(claims):
        for column, other in enumerate(claims[:row]):
            pairs[row, column] = pairs[column, row] = _alike(one, other)
    return pairs


def number_values(claims: Sequence[Statement], equal: Flags, holders: Integers) -> Integers:
    """Number the groups of equal claims, each by its most held claim.

    A claim must equal all of a group, so "Ash or Elm" can join either name but not make the two
    one. Short forms of a more common wording, "Ada" and "Byron", need not equal each other.
    """
    values = np.full(len(claims), -1)
    leads: list[int] = []

    def fits(claim: int, lead: int) -> bool:
        shorter = len(claims[claim].text) < len(claims[lead].text)
        short_form = equal[claim, lead] and shorter and holders[claim] < holders[lead]
        return bool(short_form or equal[claim, values == lead].all())

    for claim in np.argsort(-holders, kind="stable").tolist():
        values[claim] = next((lead for lead in leads if fits(claim, lead)), claim)
        if values[claim] == claim:
            leads.append(claim)
    return values


def is_bare_denial(claim: Statement, target: Statement) -> bool:
    """Whether a claim that contradicts `target` offers nothing in its place."""
    if claim.value is not None or target.value is not None:
        return claim.value is None
    return _stems(target) <= _stems(claim) and len(claim.text) > len(target.text)


def _alike(one: Statement, other: Statement) -> bool:
    if one.role != other.role or one.scope.differs(other.scope):
        return False
    if one.negates and other.negates:
        return _alike(one.negates, other.negates)
    if (
        one.extracted and other.extracted and one.value and other.value
    ):  # both answer the whole question
        values = read_value(one.value, one.language), read_value(other.value, other.language)
        return compatible(*values)
    return folded_words(one.text) == folded_words(other.text)


@functools.lru_cache(maxsize=4096)
def folded_words(text: str) -> tuple[str, ...]:
    return tuple(split_words(fold(text)))


def _stems(claim: Statement) -> set[str]:
    return stems(content_words(claim.text, claim.language))
