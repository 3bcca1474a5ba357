"""What a rule reads and what it returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

SUPPORT, ABSTAIN, CONTRADICT = 1, 0, -1


class Role(IntEnum):
    ANSWER = 0  # answers the question
    CONTEXT = 1  # another fact of a source: it tests the source and never reaches the answer
    DECOY = 2  # the negation of another claim, so that agreement can be informative


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """Everything known about S sources and K claims, as arrays."""

    stances: Integers  # (S, K) SUPPORT, ABSTAIN or CONTRADICT
    drafted: Floats  # (S, K) how firmly the source put the claim forward itself, 0 to 1
    scored: Flags  # (S, K) the claims on which the source is scored; none comes from its voter
    voters: Integers  # (S,) sources with the same number share one vote
    trust: Floats  # (S,)
    dates: Integers  # (S,) day ordinals; 0 is undated
    roles: Integers  # (K,) a Role
    values: Integers  # (K,) claims with the same number say the same
    rivals: Flags  # (K, K) the two claims cannot both be true; symmetric
    decrees: Integers | None = None  # (S,) like dates, of sources that say "valid from"
    divisible: bool = False  # the answer has many parts, and a source may be right on some
    given_trust: Floats | None = None  # (S,) the user's own, if a track record has lowered `trust`


@dataclass(frozen=True, slots=True, eq=False)
class Decision:
    kept: Flags  # (S,)
    scores: Floats  # (S,) NaN where there is nothing to compare


Rule = Callable[[Table], Decision]


def linked(first: Flags, second: Flags) -> Flags:
    """Chain two relations: i is linked to k if some j has first[i, j] and second[j, k]."""
    return first.astype(np.float32) @ second.astype(np.float32) > 0
