"""The ballot that settles each contested fact."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tts_rag.scoring.table import CONTRADICT, SUPPORT, Flags, Floats, Integers, Role, Table, linked

# A side prevails when it leads by this share of its own votes, or by half a vote.
_CLEAR_LEAD = 0.2


@dataclass(frozen=True, slots=True, eq=False)
class Tally:
    """The outcome for each of K claims. Equal claims have equal entries."""

    backing: Floats  # (S, K) how firmly the source backs the claim's value
    votes: Floats  # (K,)
    voters: Integers  # (K,) how many independent voters back it
    rivals: Flags  # (K, K) rivalry between claims that both have votes
    standing: Flags  # (K,) it has votes and no rival prevails over it
    protected: Flags  # (K,) it stands against a rival that is less trusted or older

    @property
    def beaten(self) -> Flags:
        return (self.votes > 0) & ~self.standing

    @property
    def disputed(self) -> Flags:
        return self.standing & (self.rivals & self.standing).any(axis=1)

    def backs(self, claims: Flags) -> Flags:
        """Which sources back any of these claims."""
        return np.asarray((self.backing[:, claims] > 0).any(axis=1))


def hold_ballot(table: Table, say: Floats | None = None, prefer_newest: bool = False) -> Tally:
    """Count the votes. `say` (S,) scales each source's trust; at 0 the source stays out."""
    weights = table.trust if say is None else table.trust * say
    same = table.values[:, None] == table.values
    rivals = linked(linked(same, table.rivals), same) & ~same
    backing = _backing(table, same, rivals) * (weights > 0)[:, None]
    ballots = _ballots(table, backing, weights, rivals, same)
    votes = ballots.sum(axis=0)
    rivals &= np.outer(votes > 0, votes > 0)

    lead = votes[:, None] - votes
    prevails = rivals & (lead >= np.minimum(0.5, _CLEAR_LEAD * votes)[:, None])
    given = table.trust if table.given_trust is None else table.given_trust  # a record is no veto
    trust = np.max((backing > 0) * given[:, None], axis=0, initial=0)
    more_trusted = trust[:, None] > trust
    newer = _later(table.dates, backing)
    if table.decrees is not None:  # a recent page may still repeat what an old version said
        newer |= _later(table.decrees, backing)
    prevails &= ~(more_trusted | newer).T  # such a dissenter is never silently dropped
    if prefer_newest:
        prevails |= rivals & newer & ~(more_trusted | newer).T
    standing = (votes > 0) & ~prevails.any(axis=0)
    protected = standing & (rivals & (more_trusted | newer)).any(axis=1)
    return Tally(backing, votes, (ballots > 0).sum(axis=0), rivals, standing, protected)


def _later(days: Integers, backing: Floats) -> Flags:
    """Return (K, K): the row's claim has a later backer than the column's, which has one."""
    latest = np.max((backing > 0) * days[:, None], axis=0, initial=0)
    return np.asarray((latest[:, None] > latest) & (latest > 0))


def _backing(table: Table, same: Flags, rivals: Flags) -> Floats:
    """A source backs a value only if it drafted it and the judge bears that out.

    Rejecting the value's rivals does so as well, so that one misread stance cannot tip a vote.
    """
    supports = table.stances == SUPPORT
    rejects_rivals = linked(table.stances == CONTRADICT, rivals) & ~linked(supports, rivals)
    own = table.drafted * (supports | rejects_rivals) * (table.roles != Role.DECOY)
    backing = np.zeros_like(own)
    for claim, equals in enumerate(same):
        backing[:, claim] = own[:, equals].max(axis=1)
    return backing


def _ballots(table: Table, backing: Floats, weights: Floats, rivals: Flags, same: Flags) -> Floats:
    """Return (voters, K): one vote a voter, split where its sources back rival values."""
    once = 1 / same.sum(axis=1)  # a value counts once, however many claims word it
    ballots = np.zeros((len(set(table.voters)), len(same)))
    for row, voter in enumerate(np.unique(table.voters)):
        members = table.voters == voter
        weighted = (backing[members] * weights[members, None]).max(axis=0)
        contested = weighted + rivals @ (weighted * once)
        strongest = np.maximum(weighted, np.max(rivals * weighted, axis=1, initial=0))
        np.divide(weighted * strongest, contested, out=ballots[row], where=contested > 0)
    return ballots
