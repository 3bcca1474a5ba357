"""From drafts and stances to the table that rules read."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tts_rag.filing.paths import path_of
from tts_rag.parts import Excerpt, Form, Question, Relations, Statement
from tts_rag.records import Source
from tts_rag.scoring.table import CONTRADICT, SUPPORT, Flags, Integers, Role, Table, linked
from tts_rag.voting.ballots import FIRM, cast_ballots
from tts_rag.voting.schedules import Drafts
from tts_rag.voting.variants import settle_variants
from tts_rag.voting.voters import find_originals, group_voters, voters_by_text
from tts_rag.voting.wordings import alike_pairs, is_bare_denial, number_values

_IN_FORCE = 10**7  # later than any day


@dataclass(frozen=True, slots=True, eq=False)
class Tabulated:
    table: Table
    originals: Integers  # (S,) the row of each source's original
    silenced: Flags  # (S,) it answers, but not for the scope or the time that was asked about
    earlier: Flags  # (S, K) what an outdated edition would have voted for


def drafted_by(claims: Sequence[Statement], drafts: Drafts, stances: Integers) -> Flags:
    """Return (S, K): the source put the claim forward itself."""
    drafted = stances == SUPPORT if drafts.leave_one_out else _listed(claims, drafts)
    return drafted & np.array([claim.role != Role.DECOY for claim in claims], dtype=bool)


def tabulate(
    question: Question,
    excerpts: Sequence[Excerpt],
    claims: Sequence[Statement],
    drafts: Drafts,
    stances: Integers,
    relations: Relations,
    lookalikes: Flags,
    floor: float,
) -> Tabulated:
    sources = list(map(as_voter, excerpts))
    roles = np.array([claim.role for claim in claims], dtype=np.int64)
    answers, comparable = roles == Role.ANSWER, _of_one_scope(claims)
    drafted = drafted_by(claims, drafts, stances)
    own = drafted & (stances == SUPPORT)
    equal, rivals = relations.equal & comparable, relations.rivals & comparable
    if not question.yes_no:
        drafted[:, [a for a, b in np.argwhere(rivals) if is_bare_denial(claims[a], claims[b])]] = 0

    # Lookalikes read alike, so they second nothing. They part only once their ballots are known.
    families = voters_by_text(sources, lookalikes)
    values = number_values(claims, equal, _holders(claims, own, families))
    ballots = cast_ballots(question, excerpts, claims, drafted, values, families, floor)
    answering = ((ballots > 0) & answers).any(axis=1)
    outdated = np.array([excerpt.is_outdated for excerpt in excerpts], dtype=bool)
    outdated &= (answering & ~outdated).any()  # alone, an old edition may answer
    earlier = (ballots > 0) & answers & outdated[:, None]
    ballots[outdated] = 0
    aside, apart = settle_variants(question, excerpts, claims, ballots > 0, values, rivals)
    ballots, rivals = ballots * ~(aside & answers), rivals & ~apart

    held = (ballots > 0) & answers
    silenced = answering & ~held.any(axis=1)
    variants = linked(linked(held, apart | ~comparable), held.T) & ~linked(held, held.T)
    distinct = _disagreement(held, values, rivals, stances) | variants
    distinct |= silenced != silenced[:, None]
    originals = find_originals(sources, lookalikes, distinct, held.any(axis=1))
    voters = group_voters(sources, originals)
    firm = np.array([(claim.negates or claim).confidence >= FIRM for claim in claims], dtype=bool)
    offered = _listed(claims, drafts) & firm
    table = Table(
        stances=stances,
        drafted=ballots,
        scored=_scored(offered, alike_pairs(claims), voters, drafts.leave_one_out),
        voters=voters,
        trust=np.array([source.trust for source in sources], dtype=float),
        dates=_dates(sources, held.any(axis=1)),
        roles=roles,
        values=values,
        rivals=rivals,
        decrees=np.array(list(map(_valid_from, excerpts)), dtype=np.int64),
        divisible=question.form != Form.VALUE
        or any(len({match.scope for match in e.matches}) > 1 for e in excerpts),
    )
    return Tabulated(table, originals, silenced, earlier)


def as_voter(excerpt: Excerpt) -> Source:
    """Editions of one page share its vote, as pages of one publisher do."""
    edition, source = excerpt.edition, excerpt.source
    own_origin = source.origin == source.id
    return dataclasses.replace(source, origin=edition.family) if edition and own_origin else source


def _of_one_scope(claims: Sequence[Statement]) -> Flags:
    scopes = list(dict.fromkeys(claim.scope for claim in claims))
    meet = np.array([[not one.differs(other) for other in scopes] for one in scopes], dtype=bool)
    own = [scopes.index(claim.scope) for claim in claims]
    return meet.reshape(len(scopes), len(scopes))[np.ix_(own, own)]


def _dates(sources: Sequence[Source], answering: Flags) -> Integers:
    """Beside a dated file, undated pages count as older. Beside a dated snippet they do not."""
    undated = any(source.day and path_of(source) for source in compress(sources, answering))
    return np.array([s.day.toordinal() if s.day else undated for s in sources], dtype=np.int64)


def _valid_from(excerpt: Excerpt) -> int:
    """A document that says from when it is valid is newer than every page that does not."""
    source = excerpt.source
    if excerpt.edition and excerpt.edition.in_force:
        return _IN_FORCE
    return source.day.toordinal() if source.day and "valid_from" in source.metadata else 1


def _listed(claims: Sequence[Statement], drafts: Drafts) -> Flags:
    """Return (S, K): the claim, or what it negates, is in the source's draft."""
    subjects = [claim.negates or claim for claim in claims]
    rows = [[subject in draft for subject in subjects] for draft in map(set, drafts.claims)]
    return np.array(rows, dtype=bool).reshape(len(drafts.claims), len(claims))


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
