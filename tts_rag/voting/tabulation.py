"""From drafts and stances to the table that rules read."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from tts_rag.evidence.matter import on_one_matter
from tts_rag.evidence.variants import Field
from tts_rag.filing.paths import path_of
from tts_rag.parts import Excerpt, Form, Question, Statement
from tts_rag.records import Source
from tts_rag.scoring.table import ABSTAIN, CONTRADICT, SUPPORT, Flags, Integers, Role, Table, linked
from tts_rag.voting import relations as rivalry
from tts_rag.voting.ballots import FIRM, pool_readings, without_misreadings
from tts_rag.voting.copies import Embed
from tts_rag.voting.schedules import Drafts
from tts_rag.voting.voters import find_originals, group_voters, voters_by_text


def tabulate(
    question: Question,
    excerpts: Sequence[Excerpt],
    claims: Sequence[Statement],
    drafts: Drafts,
    stances: Integers,
    lookalikes: Flags,
    embed: Embed,
    is_yes_no: Callable[[], bool],
) -> tuple[Table, Integers, Flags]:
    """Return the table, the row of each source's original, and whose answers are not in force."""
    sources = [excerpt.source for excerpt in excerpts]
    roles = np.array([claim.role for claim in claims], dtype=np.int64)
    listed = _listed(claims, drafts)
    supports = stances == SUPPORT
    drafted = (supports if drafts.leave_one_out else listed) & (roles != Role.DECOY)
    own = drafted & supports
    comparable = _of_one_scope(claims)
    alike = _pairs(claims, rivalry.worded_alike) & comparable
    equal, rivals = rivalry.relate_claims(claims, alike, own, stances, embed)
    equal, rivals = equal & comparable, rivals & comparable
    denials = [a for a, b in np.argwhere(rivals) if rivalry.is_bare_denial(claims[a], claims[b])]
    if denials and not is_yes_no():
        drafted[:, denials] = False

    # Lookalikes read alike, so they second nothing. They part only once their ballots are known.
    families = voters_by_text(sources, lookalikes)
    values = rivalry.number_values(claims, equal, _holders(claims, own, families))
    by_line = all(excerpt.is_document for excerpt in excerpts if excerpt.passages)
    admit = functools.partial(on_one_matter, embed) if by_line else None
    ballots = pool_readings(claims, drafted, values, families, admit)
    stances = without_misreadings(stances, claims, drafted, ballots)
    answering = ((ballots > 0) & (roles == Role.ANSWER)).any(axis=1)
    aside, apart = Field(question, excerpts, claims, ballots > 0, values, rivals).settle()
    ballots, rivals = ballots * ~aside, rivals & ~apart
    stances = _within_force(stances, claims, ballots > 0, aside, apart)
    held = (ballots > 0) & (roles == Role.ANSWER)
    variants = linked(linked(held, apart | ~comparable), held.T) & ~linked(held, held.T)
    distinct = _disagreement(held, values, rivals, stances) | variants
    distinct |= np.not_equal.outer(*[answering & ~held.any(axis=1)] * 2)
    originals = find_originals(sources, lookalikes, distinct)
    voters = group_voters(sources, originals)
    firm = np.array([(claim.negates or claim).confidence >= FIRM for claim in claims], dtype=bool)
    table = Table(
        stances=stances,
        drafted=ballots,
        scored=_scored(listed & firm, alike, voters, drafts.leave_one_out),
        voters=voters,
        trust=np.array([source.trust for source in sources], dtype=float),
        dates=_dates(sources, held.any(axis=1)),
        roles=roles,
        values=values,
        rivals=rivals,
        decrees=_decrees(sources),
        divisible=question.form != Form.VALUE or any(len(set(e.bearings)) > 1 for e in excerpts),
    )
    return table, originals, answering & ~held.any(axis=1)


def _of_one_scope(claims: Sequence[Statement]) -> Flags:
    scopes = list(dict.fromkeys(claim.scope for claim in claims))
    meet = np.array([[not one.differs(other) for other in scopes] for one in scopes], dtype=bool)
    own = [scopes.index(claim.scope) for claim in claims]
    return meet.reshape(len(scopes), len(scopes))[np.ix_(own, own)]


def _within_force(
    stances: Integers, claims: Sequence[Statement], held: Flags, aside: Flags, apart: Flags
) -> Integers:
    """A source does not contradict a claim by holding one that is no rival of it."""
    silent = (linked(held, apart) & ~held) | aside
    column = {claim: at for at, claim in enumerate(claims)}
    subjects = [column[claim.negates or claim] for claim in claims]
    opposed = (stances == CONTRADICT) | aside
    return np.where((silent & opposed)[:, subjects], ABSTAIN, stances)


def _dates(sources: Sequence[Source], answering: Flags) -> Integers:
    """Beside a dated file, undated pages count as older. Beside a dated snippet they do not."""
    undated = any(source.day and path_of(source) for source in compress(sources, answering))
    return np.array([s.day.toordinal() if s.day else undated for s in sources], dtype=np.int64)


def _decrees(sources: Sequence[Source]) -> Integers:
    """A document that says from when it is valid is newer than every page that does not."""
    days = (s.day.toordinal() if s.day and "valid_from" in s.metadata else 1 for s in sources)
    return np.fromiter(days, dtype=np.int64)


def _listed(claims: Sequence[Statement], drafts: Drafts) -> Flags:
    """Return (S, K): the claim, or what it negates, is in the source's draft."""
    subjects = [claim.negates or claim for claim in claims]
    rows = [[subject in draft for subject in subjects] for draft in map(set, drafts.claims)]
    return np.array(rows, dtype=bool).reshape(len(drafts.claims), len(claims))


def _pairs(claims: Sequence[Statement], related: Callable[[Statement, Statement], bool]) -> Flags:
    pairs = np.eye(len(claims), dtype=bool)
    for row, one in enumerate(claims):
        for column, other in enumerate(claims[:row]):
            pairs[row, column] = pairs[column, row] = related(one, other)
    return pairs


def _disagreement(held: Flags, values: Integers, rivals: Flags, stances: Integers) -> Flags:
    """Return (S, S): the two hold rival answers, or one only denies the other's."""
    same = values[:, None] == values
    backed = linked(held, same)
    opposed = linked(linked(backed, rivals & ~same), backed.T)
    denied = linked(held, (stances == CONTRADICT).T) & ~held.any(axis=1)
    return opposed | denied | denied.T


def _holders(claims: Sequence[Statement], own: Flags, voters: Integers) -> Integers:
    """How many voters hold each claim in exactly its words."""
    texts = np.array([claim.text for claim in claims], dtype=object)
    held = linked(own, np.asarray(texts[:, None] == texts, dtype=bool))
    return np.array([len(set(voters[column])) for column in held.T], dtype=np.int64)


def _scored(listed: Flags, alike: Flags, voters: Integers, leave_one_out: bool) -> Flags:
    """Each source's claims. Equal ones are merged among those alone, so its wording stays out."""
    scored = np.zeros_like(listed)
    for row, voter in enumerate(voters):
        offered = listed[row] if leave_one_out else listed[voters != voter].any(axis=0)
        for claim in np.flatnonzero(offered):
            scored[row, claim] = not (alike[claim] & scored[row]).any()
    return scored
