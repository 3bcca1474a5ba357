"""Turning a reader's uncertain answers into ballots.

A reader is better at which span answers than at whether any does, so readings are pooled. This
happens after drafting, and leaves the claims on which a source is scored as they are.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

import numpy as np

from tts_rag.evidence.parts import Statement
from tts_rag.scoring.table import Flags, Floats, Integers

FIRM = 0.5  # a reading this sure puts its value on the ballot
_FIRM_TOGETHER = float(
    os.environ.get("FT", 0.8)
)  # and so do fainter ones of several voters that add up to this
_FAINT_VOTE = float(os.environ.get("FV", 0.8))


def pool_readings(
    claims: Sequence[Statement], drafted: Flags, values: Integers, voters: Integers
) -> Floats:
    """Return (S, K): the share of a vote that each source puts behind each claim it drafted."""
    confidence = drafted * np.array([claim.confidence for claim in claims])
    same = values[:, None] == values
    by_voter = np.zeros((len(set(voters)), len(claims)))
    for voter in np.unique(voters):
        surest = confidence[voters == voter].max(axis=0)
        by_voter[voter] = (same * surest).max(axis=1, initial=0)
    pooled = by_voter.sum(axis=0)
    on_ballot = (by_voter >= FIRM).any(axis=0) | (pooled >= _FIRM_TOGETHER)
    held = drafted & on_ballot

    # Of its several readings of one question, a source keeps the one that peers find too.
    read = np.array([bool(claim.value and claim.quote) for claim in claims], dtype=bool)
    for row, voter in enumerate(voters):
        merit = held[row] * read * confidence[row] * (FIRM + pooled - by_voter[voter])
        if merit.any():
            held[row] &= ~read | same[merit.argmax()]
    return held * (_FAINT_VOTE + (1 - _FAINT_VOTE) * confidence)
