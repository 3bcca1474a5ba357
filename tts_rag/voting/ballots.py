"""From uncertain readings to ballots. It leaves the claims on which a source is scored alone."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tts_rag.parts import Statement
from tts_rag.scoring.table import Flags, Floats, Integers

FIRM = 0.5  # the chance from which a reading is firm: its source's peers are scored on it

HEARD = 0.3  # a value this likely is on the ballot, however sure its rivals are
NEAR_BEST = 0.7  # and so is one with this share of the best chance
_LEAST_VOTE = 0.85  # nearly a whole one: confident wording must not buy a liar weight


def cast_ballots(
    claims: Sequence[Statement],
    drafted: Flags,
    values: Integers,
    voters: Integers,
    echoing: Flags,
    floor: float,
) -> Floats:
    """Return (S, K): the share of a vote that each source puts behind each claim it drafted."""
    marked = np.array([bool(claim.extracted and claim.value) for claim in claims], dtype=bool)
    others = (drafted & ~marked).astype(float)
    chances = (drafted & marked) * np.array([claim.confidence for claim in claims])
    if not chances.any():
        return others
    same = values[:, None] == values
    # A page that repeats the question does not set the bar for the others.
    bar = max(floor, min(HEARD, NEAR_BEST * chances[~echoing].max(initial=0)))
    chances *= (same * chances.max(axis=0)).max(axis=1) >= bar

    # Of its best readings for one scope, a source keeps the one that peers find too.
    exactness = np.array([claim.exactness for claim in claims])
    by_voter = {
        v: (same * (chances * exactness)[voters == v].max(axis=0)).max(axis=1) for v in voters
    }
    total = np.sum(list(by_voter.values()), axis=0)
    merits = chances * (1 + exactness * (total - np.array([by_voter[v] for v in voters])))
    for scope in dict.fromkeys(claim.scope for claim in claims):
        in_scope = np.array([claim.scope == scope for claim in claims], dtype=bool)
        own = chances * in_scope
        contenders = own >= NEAR_BEST * own.max(axis=1, keepdims=True)
        chances *= ~in_scope | same[(merits * in_scope * contenders).argmax(axis=1)]
    votes = np.minimum(chances / bar, 1) * (_LEAST_VOTE + (1 - _LEAST_VOTE) * chances)
    return np.asarray(others + votes)
