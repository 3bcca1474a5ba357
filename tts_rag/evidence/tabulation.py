"""From drafts and stances to the table that rules read."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tts_rag.evidence import rivalry
from tts_rag.evidence.parts import Statement
from tts_rag.evidence.schedules import Drafts
from tts_rag.evidence.voters import find_originals, group_voters
from tts_rag.records import Source
from tts_rag.scoring.table import CONTRADICT, SUPPORT, Flags, Floats, Integers, Role, Table

FIRM = 0.5  # a reading this sure puts its value on the ballot


def tabulate(
    sources: Sequence[Source],
    claims: Sequence[Statement],
    drafts: Drafts,
    stances: Integers,
    lookalikes: Flags,
    is_yes_no: Callable[[], bool],
) -> tuple[Table, Integers]:
    """Return the table, and the row of each source's original."""
    roles = np.array([claim.role for claim in claims], dtype=np.int64)
    listed = _listed(claims, drafts)
    own = (stances == SUPPORT) & (roles != Role.DECOY) & (True if drafts.leave_one_out else listed)
    alike = _pairs(claims, rivalry.worded_alike)
    equal = rivalry.group_claims(claims, alike, own, stances)
    rivals = rivalry.find_rivals(claims, own, stances, equal)
    denials = [
        one
        for one, other in np.argwhere(rivals)
        if rivalry.is_bare_denial(claims[one], claims[other])
    ]
    if denials and not is_yes_no():
        own[:, denials] = False

    answers = own & (roles == Role.ANSWER)
    disagree = answers.astype(np.float32) @ (stances == CONTRADICT).T > 0
    originals = find_originals(sources, lookalikes, disagree | disagree.T)
    voters = group_voters(sources, originals)
    holders = np.array(
        [len(set(voters[own[:, row].any(axis=1)])) for row in _identical(claims)], dtype=np.int64
    )
    values = rivalry.number_values(equal, holders)
    table = Table(
        stances=stances,
        drafted=_firmness(claims, own, values),
        scored=_scored(listed, alike, voters, drafts.leave_one_out),
        voters=voters,
        trust=np.array([source.trust for source in sources], dtype=float),
        dates=np.array([s.day.toordinal() if s.day else 0 for s in sources], dtype=np.int64),
        roles=roles,
        values=values,
        rivals=rivals,
    )
    return table, originals


def _listed(claims: Sequence[Statement], drafts: Drafts) -> Flags:
    """Return (S, K): the claim, or what it negates, is in the source's draft."""
    rows = [
        [(claim.negates or claim) in draft for claim in claims] for draft in map(set, drafts.claims)
    ]
    return np.array(rows, dtype=bool).reshape(len(drafts.claims), len(claims))


def _pairs(claims: Sequence[Statement], related: Callable[[Statement, Statement], bool]) -> Flags:
    pairs = np.eye(len(claims), dtype=bool)
    for row, one in enumerate(claims):
        for column, other in enumerate(claims[:row]):
            pairs[row, column] = pairs[column, row] = related(one, other)
    return pairs


def _identical(claims: Sequence[Statement]) -> Flags:
    texts = np.array([claim.text for claim in claims], dtype=object)
    return np.asarray(texts[:, None] == texts, dtype=bool)


def _scored(listed: Flags, alike: Flags, voters: Integers, leave_one_out: bool) -> Flags:
    """Each source's claims. Equal ones are merged among those alone, so its wording stays out."""
    scored = np.zeros_like(listed)
    for row, voter in enumerate(voters):
        offered = listed[row] if leave_one_out else listed[voters != voter].any(axis=0)
        for claim in np.flatnonzero(offered):
            scored[row, claim] = not (alike[claim] & scored[row]).any()
    return scored


def _firmness(claims: Sequence[Statement], own: Flags, values: Integers) -> Floats:
    """A faint reading cannot put a value on the ballot, but can second one that is."""
    confidence = own * np.array([claim.confidence for claim in claims])
    surest = confidence.max(axis=0, initial=0)
    on_ballot = ((values[:, None] == values) * surest).max(axis=1, initial=0) >= FIRM
    return confidence * on_ballot
