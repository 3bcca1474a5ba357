"""What stands once a rule has chosen the sources."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tts_rag.errors import InputError
from tts_rag.filing.countries import describe
from tts_rag.parts import Excerpt, Form, Statement
from tts_rag.records import Claim, Status
from tts_rag.scoring.ballot import Tally, hold_ballot
from tts_rag.scoring.table import ABSTAIN, Decision, Flags, Floats, Role, Rule
from tts_rag.voting.evidence import Evidence
from tts_rag.voting.gathering import STANCE_CODES

_STANCES = {code: stance for stance, code in STANCE_CODES.items()}


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    evidence: Evidence
    kept: Flags
    scores: Floats
    everyone: Tally  # the ballot of all sources
    final: Tally  # the ballot of the kept ones

    @classmethod
    def under(cls, rule: Rule, evidence: Evidence, prefer_newest: bool) -> Outcome:
        table = evidence.table
        decision = rule(table)
        shape = table.voters.shape
        if not (
            isinstance(decision, Decision)
            and np.shape(decision.kept) == np.shape(decision.scores) == shape
        ):
            raise InputError("A rule must return a Decision with one entry for each source.")
        # A document whose summary is asked for stays. Its outvoted claims still go.
        named = [e.source.id == evidence.question.document for e in evidence.excerpts]
        kept = (np.asarray(decision.kept, bool) | np.array(named, bool)) & (table.trust > 0)
        everyone = hold_ballot(table, prefer_newest=prefer_newest)
        final = hold_ballot(table, kept.astype(float), prefer_newest)
        return cls(evidence, kept, np.asarray(decision.scores, dtype=float), everyone, final)

    def answers(self, chosen: Flags) -> list[int]:
        """One claim for each value among the chosen answers, those with most votes first."""
        table = self.evidence.table
        claims = np.flatnonzero(chosen & (table.roles == Role.ANSWER) & _leads(table.values))
        return sorted(claims.tolist(), key=lambda claim: -self.everyone.votes[claim])

    def backers(self, claim: int, tally: Tally) -> Iterator[tuple[Excerpt, Statement]]:
        """Yield each source that backs the claim's value, with its own wording of it."""
        evidence, table = self.evidence, self.evidence.table
        for row in np.flatnonzero(tally.backing[:, claim] > 0).tolist():
            excerpt = evidence.excerpts[row]
            held = (table.values == table.values[claim]) & (table.drafted[row] > 0)
            merits = {
                own: (bool(own.quote and own.quote.text in excerpt.text), own.confidence)
                for own in compress(evidence.claims, held)
            }
            yield excerpt, max(merits, key=merits.__getitem__)

    @property
    def status(self) -> Status:
        standing = self.answers(self.final.standing)
        if not standing:
            return Status.UNANSWERED
        if self.final.disputed[standing].any():
            return Status.DISPUTED
        # An answer of many parts is only as firm as its weakest.
        scopes = {self.evidence.claims[claim].scope for claim in standing}
        many = self.evidence.question.form != Form.VALUE or len(scopes) > 1
        corroborated = all(map(self._is_corroborated, standing if many else standing[:1]))
        return Status.CORROBORATED if corroborated else Status.UNCORROBORATED

    def _is_corroborated(self, claim: int) -> bool:
        outweighs = self.everyone.rivals[claim].any() and self.final.votes[claim] > 1
        return bool(self.final.voters[claim] > 1 or outweighs)

    @property
    def claims(self) -> tuple[Claim, ...]:
        """The answers on the ballot, then the other facts on which several voters speak."""
        evidence, table = self.evidence, self.evidence.table
        shared = [
            int(claim)
            for claim in np.flatnonzero((table.roles == Role.CONTEXT) & _leads(table.values))
            if len(set(table.voters[table.stances[:, claim] != ABSTAIN])) > 1
        ]
        drafted = np.array([claim.confidence == 1 for claim in evidence.claims], dtype=bool)
        answers = self.answers((self.everyone.votes > 0) | drafted)
        return tuple(self._claim(claim) for claim in [*answers, *shared])

    def _claim(self, claim: int) -> Claim:
        evidence, table = self.evidence, self.evidence.table
        # A source's stance on the value, in whichever wording it took one.
        codes = np.sign(table.stances[:, table.values == table.values[claim]].sum(axis=1))
        by_id = {
            excerpt.source.id: _STANCES[int(code)]
            for excerpt, code, trust in zip(evidence.excerpts, codes, table.trust, strict=True)
            if trust > 0
        }
        statement = evidence.claims[claim]
        scope = describe(statement.scope, evidence.question.language)
        text = f"{statement.text} ({scope})" if scope else statement.text
        return Claim(text, {i: by_id[i] for i in evidence.ranking if i in by_id})


def _leads(values: np.typing.NDArray[np.int64]) -> Flags:
    """A value's number is that of the claim which words it most commonly."""
    return np.asarray(values == np.arange(len(values)))
