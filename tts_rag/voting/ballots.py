"""From uncertain readings to ballots. It leaves the claims on which a source is scored alone."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np

from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.scoring.table import Flags, Floats, Integers
from tts_rag.text.copies import echoes

FIRM = 0.5  # the chance from which a reading is firm: its source's peers are scored on it

HEARD = 0.3  # a value whose voters' chances add up to this is on the ballot,
NEAR_BEST = 0.7  # and so is one with this share of the best chance
_CLEAR = 0.4  # of the best chance
_LEAST_VOTE = 0.85  # nearly a whole one: confident wording must not buy a liar weight


def cast_ballots(
    question: Question,
    excerpts: Sequence[Excerpt],
    claims: Sequence[Statement],
    drafted: Flags,
    values: Integers,
    voters: Integers,
    floor: float,
) -> Floats:
    """Return (S, K): the share of a vote that each source puts behind each claim it drafted."""
    marked = np.array([bool(claim.extracted and claim.value) for claim in claims], dtype=bool)
    others = (drafted & ~marked) * np.array([c.extracted or c.confidence for c in claims], float)
    chances = (drafted & marked) * np.array([claim.confidence for claim in claims])
    if not chances.any() or chances.max() < floor:
        return others
    same = values[:, None] == values
    # A page that repeats the question does not set the bar for the others.
    echoing = np.array([echoes(excerpt.text, question.text) for excerpt in excerpts], dtype=bool)
    best = chances[~echoing].max(initial=0)
    bar = max(floor, min(HEARD, NEAR_BEST * best))
    exactness = np.array([claim.exactness for claim in claims])
    chances *= (chances >= bar) | (exactness >= FIRM)  # a faint reading seconds only by its words
    heard = _by_voter(chances, same, voters).sum(axis=0) >= bar
    # What takes the place of an old edition's answer is heard, however it is worded.
    old = compress(excerpts, (chances * heard).any(axis=1))
    heirs = {heir for excerpt in old if excerpt.edition for heir in excerpt.edition.current}
    own_best = chances[[excerpt.source.id in heirs for excerpt in excerpts]]
    heard |= same[own_best.argmax(axis=1)[own_best.max(axis=1) >= floor]].any(axis=0)
    chances *= heard

    # Of its best readings for one scope, a source keeps the one that peers find too.
    exact = _by_voter(chances * exactness, same, voters)
    merits = chances * (FIRM + (exact.sum(axis=0) - exact[voters]) * (not question.yes_no))
    ranks = np.array([claim.rank for claim in claims], dtype=float)
    for scope in dict.fromkeys(claim.scope for claim in claims):
        in_scope = np.array([claim.scope == scope for claim in claims], dtype=bool)
        own = chances * in_scope
        contenders = own >= NEAR_BEST * own.max(axis=1, keepdims=True)
        contenders |= ranks == ranks[own.argmax(axis=1), None]  # marked in the same passage
        chances *= ~in_scope | same[(merits * in_scope * contenders).argmax(axis=1)]
    # Common words recur in many pages, so a value that none of them gives clearly weighs less.
    clarity = np.minimum((same * chances.max(axis=0)).max(axis=1) / (_CLEAR * best or 1), 1)
    votes = (chances > 0) * (_LEAST_VOTE + (1 - _LEAST_VOTE) * chances)
    return np.asarray(others + votes * (clarity if best else 1))


def _by_voter(chances: Floats, same: Flags, voters: Integers) -> Floats:
    """Return (voters, K): each voter's best chance for the claim's value."""
    best = [chances[voters == voter].max(axis=0) for voter in range(voters.max() + 1)]
    return np.array([(same * own).max(axis=1) for own in best])
