"""Which claims say the same, and which exclude each other."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tts_rag.evidence.parts import Statement
from tts_rag.evidence.values.compare import compatible, read_value
from tts_rag.scoring.table import CONTRADICT, SUPPORT, Flags, Integers, Role, linked
from tts_rag.text.words import content_words, fold, split_words

_STEM = 4  # letters: enough to match "open" with "opened" in any language


def worded_alike(one: Statement, other: Statement) -> bool:
    """Whether two claims are equal on their face. No source's stance enters into it."""
    if one.role != other.role:
        return False
    if one.negates and other.negates:
        return worded_alike(one.negates, other.negates)
    if one.quote and other.quote and one.value and other.value:  # both answer the whole question
        return compatible(
            read_value(one.value, one.language), read_value(other.value, other.language)
        )
    return split_words(fold(one.text)) == split_words(fold(other.text))


def group_claims(claims: Sequence[Statement], alike: Flags, own: Flags, stances: Integers) -> Flags:
    """Return (K, K): equal by wording, or because those who hold each support the other."""
    supported = _holders(own, stances == SUPPORT)
    opposed = _holders(own, stances == CONTRADICT)
    mutual = supported & supported.T & ~opposed & ~opposed.T & _same_role(claims)
    # Two claims of one source are two facts, though their holder supports both.
    return alike | (mutual & ~_holders(own, own) & ~_told_apart(stances))


def number_values(equal: Flags, holders: Integers) -> Integers:
    """Number the groups in which every claim equals every other, the most held first.

    So "Ash or Elm" can join either name, but cannot make the two one.
    """
    values = np.full(len(equal), -1)
    for claim in np.argsort(-holders, kind="stable"):
        groups = dict.fromkeys(
            values[values >= 0][np.argsort(-holders[values >= 0], kind="stable")]
        )
        fitting = (value for value in groups if equal[claim, values == value].all())
        values[claim] = next(fitting, claim)
    return values


def find_rivals(claims: Sequence[Statement], own: Flags, stances: Integers, equal: Flags) -> Flags:
    """Claims are rivals when each one's holders contradict the other.

    One side's word is enough where both name a value.
    """
    opposed = _holders(own, stances == CONTRADICT)
    valued = np.array([claim.value is not None for claim in claims], dtype=bool)
    rivals = (opposed & opposed.T) | ((opposed | opposed.T) & np.outer(valued, valued))
    return rivals & _same_role(claims) & ~equal


def is_bare_denial(claim: Statement, target: Statement) -> bool:
    """Whether a claim that contradicts `target` offers nothing in its place."""
    if claim.value is not None:
        return False
    if target.value is not None:
        return True
    stems = [
        {word[:_STEM] if word.isalpha() else word for word in content_words(c.text, c.language)}
        for c in (claim, target)
    ]
    return stems[1] <= stems[0] and len(claim.text) > len(target.text)


def _holders(own: Flags, stance: Flags) -> Flags:
    """Return (K, K): some holder of the row's claim takes the stance on the column's."""
    return linked(own.T, stance)


def _told_apart(stances: Integers) -> Flags:
    """Return (K, K): some source supports one claim and contradicts the other."""
    clashes = linked((stances == SUPPORT).T, stances == CONTRADICT)
    return clashes | clashes.T


def _same_role(claims: Sequence[Statement]) -> Flags:
    roles = np.array([claim.role for claim in claims], dtype=np.int64)
    return np.asarray((roles[:, None] == roles) & (roles != Role.DECOY))
