"""Between a question's evidence and the record: the facts that it adds, the votes that it gets."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tts_rag.records import Source
from tts_rag.scoring.table import SUPPORT, Flags, Floats, Role
from tts_rag.track_record.scores import Scores
from tts_rag.track_record.store import Fact
from tts_rag.voting.ballots import cast_ballots
from tts_rag.voting.evidence import Evidence
from tts_rag.voting.lost import require_unaffected
from tts_rag.voting.outcome import Outcome

# The ids that sources get for their place in a request. Next time they mean another source.
POSITION = re.compile(r"(document |attachment #)?\d+")


def contested_facts(outcome: Outcome) -> Sequence[Fact]:
    """The answers on which independent voters clash. No rule's decision enters into it."""
    evidence, tally = outcome.evidence, outcome.everyone
    rows = {excerpt.source.id: row for row, excerpt in enumerate(evidence.excerpts)}
    voters, facts = evidence.table.voters, []
    left = outcome.answers(np.asarray(tally.rivals.any(axis=1)))
    while left:
        sides: list[int] = []
        for claim in left:
            sides += [claim] * bool(tally.rivals[claim, sides].all())
        left = [claim for claim in left if claim not in sides]
        backing = [set(voters[tally.backing[:, claim] > 0]) for claim in sides]
        fact = []
        for claim in sides:
            by_voter: dict[int, tuple[Source, str]] = {}
            for excerpt, own in outcome.backers(claim, tally):
                source, voter = excerpt.source, voters[rows[excerpt.source.id]]
                is_split = sum(voter in side for side in backing) > 1
                is_nameless = POSITION.fullmatch(str(source.origin))
                if not (is_split or is_nameless or source.id in evidence.originals):
                    by_voter.setdefault(voter, (source, own.sentence))
            fact += [list(by_voter.values())] * bool(by_voter)
        # A newer page against older ones may be the first to know.
        is_change = (tally.protected & _is_outnumbered(outcome))[sides].any()
        facts += [fact] * (len(fact) > 1 and not is_change)
    return facts


def weighed(plain: Outcome, scores: Scores, decide: Callable[[Evidence], Outcome]) -> Outcome:
    """Decide again with the record's weights. Where they change nothing, `plain` stands."""
    evidence, table = plain.evidence, plain.evidence.table
    sources = [excerpt.source for excerpt in evidence.excerpts]
    weights = np.array(list(map(scores.weight, sources)))
    if not plain.everyone.backing[weights < 1].any():
        return plain
    notes = {
        source.id: f"The track record decided: its vote counts {weight:.2g} "
        f"({scores.standing(str(source.origin)).summary})."
        for source, weight, votes in zip(sources, weights, table.drafted, strict=True)
        if votes.any() and weight < 1
    }
    ballots = _ballots_without(plain, weights < 1)
    table = replace(table, drafted=ballots, trust=table.trust * weights, given_trust=table.trust)
    evidence = replace(evidence, table=table, notes=notes)
    require_unaffected(evidence, evidence.failures)
    outcome = decide(evidence)
    is_same = outcome.told == plain.told and np.array_equal(outcome.kept, plain.kept)
    return plain if is_same else outcome


def _ballots_without(plain: Outcome, lowered: Flags) -> Floats:
    """A confident reading keeps faint ones off the ballot. A lowered source's must not."""
    evidence, table = plain.evidence, plain.evidence.table
    excerpts, claims = evidence.excerpts, evidence.claims
    asked = {claims[claim].scope for claim in plain.answers(plain.everyone.votes > 0)}
    own = table.stances == SUPPORT
    for row, claim in np.argwhere(own):
        excerpt, quote = excerpts[row], claims[claim].quote
        own[row, claim] = (
            not (lowered[row] or excerpt.is_outdated or excerpt.source.id in evidence.not_in_force)
            and claims[claim].scope in asked
            and bool(claims[claim].value and quote and quote.text in excerpt.text)
        )
    own &= table.roles == Role.ANSWER
    floor = plain.calibration.floor
    heard = cast_ballots(
        evidence.question, excerpts, claims, own, table.values, table.voters, floor
    )
    answers = plain.everyone.backs(table.roles == Role.ANSWER)
    return np.where(answers[:, None], table.drafted, np.maximum(table.drafted, heard))


def _is_outnumbered(outcome: Outcome) -> Flags:
    tally = outcome.everyone
    return np.asarray((tally.rivals * tally.votes).max(axis=1) > tally.votes)
