"""Turning a reader's uncertain answers into ballots.

A reader is better at which span answers than at whether any does, so readings are pooled. This
happens after drafting, and leaves the claims on which a source is scored as they are.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tts_rag.parts import Statement
from tts_rag.scoring.table import ABSTAIN, Flags, Floats, Integers
from tts_rag.text.values.compare import read_value, same_kind

FIRM = 0.5  # a reading this sure can put its value on the ballot
_FIRM_TOGETHER = 0.8  # and so can fainter ones of several voters that add up to this
_CLEAR = 0.95  # a reading this sure is on the ballot, however sure its rivals are
_LEAST_ODDS = 0.12  # any other needs this share of the odds of the surest reading
_SECONDED = 10.0  # what each further voter multiplies a value's odds by
_FAINT_VOTE = 0.8  # nearly a whole one: confident wording must not buy a liar weight

# From the claims, and (voters, K) how surely each voter gives each value, to those on the ballot.
Admission = Callable[[Sequence[Statement], Floats], Flags]


def pool_readings(
    claims: Sequence[Statement],
    drafted: Flags,
    values: Integers,
    voters: Integers,
    admit: Admission | None = None,
) -> Floats:
    """Return (S, K): the share of a vote that each source puts behind each claim it drafted."""
    confidence = drafted * np.array([claim.confidence for claim in claims])
    read = _were_read(claims)
    if not (drafted & read).any():
        return confidence
    same = values[:, None] == values
    by_voter = np.zeros((len(set(voters)), len(claims)))
    for voter in np.unique(voters):
        by_voter[voter] = (same * confidence[voters == voter].max(axis=0)).max(axis=1)
    held = drafted & (~read | (admit or _on_ballot)(claims, by_voter * read))

    # Of its several readings for one scope, a source keeps the one that peers find too.
    for scope in dict.fromkeys(claim.scope for claim in claims):
        readings = read & np.array([claim.scope == scope for claim in claims], dtype=bool)
        for row, voter in enumerate(voters):
            seconded = FIRM + by_voter.sum(axis=0) - by_voter[voter]
            merit = held[row] * readings * confidence[row] * seconded
            if merit.any():
                held[row] &= ~readings | same[merit.argmax()]
    return held * (_FAINT_VOTE + (1 - _FAINT_VOTE) * confidence)


def without_misreadings(
    stances: Integers, claims: Sequence[Statement], drafted: Flags, ballots: Floats
) -> Integers:
    """A source whose every reading was thrown out is on another matter, and so abstains."""
    read = _were_read(claims)
    misread = (drafted & read).any(axis=1) & ~(ballots * read).any(axis=1)
    return np.where(np.outer(misread, read), ABSTAIN, stances)


def _were_read(claims: Sequence[Statement]) -> Flags:
    subjects = (claim.negates or claim for claim in claims)
    return np.array([bool(claim.value and claim.quote) for claim in subjects], dtype=bool)


def _on_ballot(claims: Sequence[Statement], by_voter: Floats) -> Flags:
    """Which values are answers at all, and not the nearest thing in a text on another matter."""
    surest = by_voter.max(axis=0)
    firm = (surest >= FIRM) | (by_voter.sum(axis=0) >= _FIRM_TOGETHER)
    seconders = np.clip((by_voter > 0).sum(axis=0) - 1, 0, 10)
    odds = _odds(surest) * _SECONDED**seconders
    needed = min(_LEAST_ODDS * _odds(surest).max(), float(_odds(np.float64(_CLEAR))))
    # "How long?" can mean metres or minutes, but not both at once.
    values = [read_value(claim.value or "", claim.language) for claim in claims]
    fitting = np.array([same_kind(value, values[odds.argmax()]) for value in values])
    # Once the question has a firm answer, a faint one that several voters give is its rival.
    heard = firm | (firm.any() & (seconders > 0))
    return np.asarray(heard & (odds >= needed) & fitting)


def _odds(chance: Floats | np.float64) -> Floats:
    return np.asarray(chance / np.maximum(1 - chance, 1e-6))
