"""The rules that decide which sources are kept."""

from __future__ import annotations

import functools

import numpy as np

from tts_rag.errors import InputError
from tts_rag.scoring.ballot import Tally, hold_ballot
from tts_rag.scoring.peer import mean_scores, score_matrix, voter_shares
from tts_rag.scoring.table import ABSTAIN, Decision, Flags, Floats, Role, Rule, Table

PAPER_THRESHOLD = 0.06
_SHARPNESS = 4.0  # a peer counts exp(4 * score): never zero, never negative
_REWEIGHTINGS = 3


def paper_rule(table: Table) -> Decision:
    """Keep the sources whose mean peer score reaches the paper's threshold."""
    scores = score_matrix(table, table.scored & (table.roles == Role.ANSWER))
    means = mean_scores(scores, voter_shares(table, table.trust > 0))
    return Decision((means >= PAPER_THRESHOLD) & (table.trust > 0), means)


def ballot_rule(table: Table, prefer_newest: bool = False) -> Decision:
    """Keep the sources that back a winning or tied answer. No source has a score."""
    tally = hold_ballot(table, prefer_newest=prefer_newest)
    kept = tally.backs(tally.standing & (table.roles == Role.ANSWER))
    return Decision(kept, np.full(len(table.voters), np.nan))


def default_rule(table: Table, prefer_newest: bool = False) -> Decision:
    """Hold the ballot, take the say of sources that it caught out, and hold it again.

    A score can only lower a vote, and only of a source that lost on some fact. So padding and
    agreeing with one another buy liars nothing.
    """
    scores = reweighted_scores(table)
    first = hold_ballot(table, prefer_newest=prefer_newest)
    answers = table.roles == Role.ANSWER
    dissenters = first.backs(first.protected & first.disputed & answers)
    caught = first.backs(first.beaten | _doubted(first, scores)) & (scores < 0) & ~dissenters
    say = np.where(caught, np.exp(_SHARPNESS * scores), 1.0)
    say[caught & first.backs(first.beaten & answers)] = 0
    second = hold_ballot(table, say, prefer_newest)
    kept = second.backs(second.standing & answers)
    if not table.divisible:
        kept &= ~second.backs(second.beaten & answers)
    if not kept.any():  # every source errs somewhere, so only the ballot can tell
        kept = first.backs(first.standing & answers)
    return Decision(kept | dissenters, scores)


def reweighted_scores(table: Table) -> Floats:
    """Peer scores in which a peer counts for more the better it scores itself."""
    claims = _comparable_claims(table)
    scores = score_matrix(table, claims)
    scores[~(claims & (table.stances != ABSTAIN)).any(axis=1)] = np.nan
    shares = voter_shares(table, np.asarray(table.drafted.any(axis=1)))  # bare deniers are no peers
    means = mean_scores(scores, shares)
    for _ in range(_REWEIGHTINGS):
        means = mean_scores(scores, shares * np.exp(_SHARPNESS * np.nan_to_num(means)))
    return means


def named_rule(name: str, prefer_newest: bool = False) -> Rule:
    if name == "paper":
        return paper_rule
    rule = {"default": default_rule, "ballot": ballot_rule}.get(name)
    if rule is None:
        raise InputError(f"There is no rule {name!r}. Choose 'default', 'ballot' or 'paper'.")
    return functools.partial(rule, prefer_newest=prefer_newest)


def _comparable_claims(table: Table) -> Flags:
    """Leave out claims that only one peer speaks on, unless no other kind is left.

    They are a peer's padding or a private quarrel, and would only dilute the score.
    """
    speaks = (table.stances != ABSTAIN) & (table.trust > 0)[:, None]
    by_voter = {voter: speaks[table.voters == voter].any(axis=0) for voter in set(table.voters)}
    speakers = np.sum(list(by_voter.values()), axis=0)
    claims = table.scored.copy()
    for source, voter in enumerate(table.voters):
        shared = claims[source] & (speakers - by_voter[voter] >= 2)
        if shared.sum() >= 2:
            claims[source] = shared
    return claims


def _doubted(tally: Tally, scores: Floats) -> Flags:
    """Tied claims whose backers all score below zero, while a rival's backer scores above."""
    best = np.max(
        np.where(tally.backing > 0, np.nan_to_num(scores)[:, None], -1), axis=0, initial=-1
    )
    return tally.disputed & (best < 0) & (tally.rivals & tally.standing & (best > 0)).any(axis=1)
