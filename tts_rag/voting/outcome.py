"""What stands once a rule has chosen the sources."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from tts_rag.errors import InputError
from tts_rag.filing.countries import describe
from tts_rag.models.calibration import Calibration, Features, load_calibration, log_odds
from tts_rag.parts import Excerpt, Form, Statement
from tts_rag.records import Claim, Status
from tts_rag.scoring.ballot import Tally, hold_ballot
from tts_rag.scoring.table import ABSTAIN, Decision, Flags, Floats, Role, Rule
from tts_rag.text.copies import echoes
from tts_rag.voting.ballots import FIRM, HEARD, NEAR_BEST
from tts_rag.voting.evidence import Evidence
from tts_rag.voting.gathering import STANCE_CODES

_TOSS_UP = 0.5
_STANCES = {code: stance for stance, code in STANCE_CODES.items()}


@dataclass(frozen=True, eq=False)
class Outcome:
    evidence: Evidence
    kept: Flags
    scores: Floats
    everyone: Tally  # the ballot of all sources
    final: Tally  # the ballot of the kept ones
    calibration: Calibration

    @classmethod
    def under(
        cls, rule: Rule, evidence: Evidence, prefer_newest: bool, calibration: str | None = None
    ) -> Outcome:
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
        scores = np.asarray(decision.scores, dtype=float)
        return cls(evidence, kept, scores, everyone, final, load_calibration(calibration))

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

    @cached_property
    def told(self) -> list[int]:
        """The standing answers that the reader is given, the likeliest first."""
        evidence, final = self.evidence, self.final
        standing = self.answers(final.standing)
        if not (standing and self._is_marked(standing[0])):
            return sorted(standing, key=self._place)
        ordered = sorted(standing, key=lambda claim: -self._chance(claim) * self._repute(claim))
        if evidence.question.yes_no:  # a passage that is silent says "No", and many of them are
            ordered.sort(key=lambda claim: -self._surest(claim).confidence)
        sides = [c for c in ordered if c == ordered[0] or final.rivals[ordered[0], c]]
        lead = max(sides, key=self._precedence)
        ordered.sort(key=lambda claim: claim != lead)
        unforced = [claim for claim in ordered if not self._echoes(claim)][:1]
        told, chance = [lead], self._surest(lead).confidence
        for claim in ordered[1:]:
            own = self._surest(claim)
            is_variant = all(own.scope.differs(evidence.claims[one].scope) for one in told)
            is_sure = min(own.confidence, own.exactness, self._chance(claim)) >= FIRM
            # Where the lead is in doubt, a close second is told too.
            is_close = told == [lead] and chance < FIRM and own.confidence >= NEAR_BEST * chance
            another = (is_sure or is_close) and not evidence.question.yes_no
            if is_variant or another or claim in unforced or final.rivals[claim, told].any():
                told.append(claim)
        return told

    @property
    def status(self) -> Status:
        if not self.told:
            return Status.UNANSWERED
        if self.final.disputed[self.told].any():
            return Status.DISPUTED
        # An answer of many parts is only as firm as its weakest.
        scopes = {self.evidence.claims[claim].scope for claim in self.told}
        many = self.evidence.question.form != Form.VALUE or len(scopes) > 1
        corroborated = all(map(self._is_corroborated, self.told if many else self.told[:1]))
        return Status.CORROBORATED if corroborated else Status.UNCORROBORATED

    @property
    def confidence(self) -> float | None:
        """None where no fitted model speaks: for an LLM's claims, and for long answers."""
        if not (self.told and self._is_marked(lead := self.told[0])):
            return None
        own = self._surest(lead)
        chance = own.confidence * own.exactness if self.evidence.question.yes_no else 1.0
        # Rank can be bought, so it may order the sides of a tie but never vouch for one.
        doubtful = self.final.disputed[lead] or self._echoes(lead)
        return round(min(self._chance(lead), chance, _TOSS_UP if doubtful else 1.0), 3)

    def features(self, claim: int) -> Features:
        """What tells whether a standing answer is right."""
        rest = (other for other in self.answers(self.everyone.votes > 0) if other != claim)
        return answer_features(self._chances(claim), [self._chances(other) for other in rest])

    def _chance(self, claim: int) -> float:
        return self.calibration.confidence(self.features(claim))

    def _repute(self, claim: int) -> float:
        """What a track record leaves of the vote of the claim's best backer."""
        table, backers = self.evidence.table, self.final.backing[:, claim] > 0
        given = table.trust if table.given_trust is None else table.given_trust
        return float((table.trust[backers] / given[backers]).max())

    @cached_property
    def _reading_chances(self) -> Floats:
        claims, drafted = self.evidence.claims, self.evidence.table.drafted
        return np.asarray((drafted > 0) * [each.confidence for each in claims])

    def _chances(self, claim: int) -> list[float]:
        """How surely each voter that backs the claim was read."""
        table = self.evidence.table
        own = self._reading_chances[:, table.values == table.values[claim]].max(axis=1)
        backing = self.everyone.backing[:, claim] > 0
        if (backing & ~self._echoing).any():  # repeating the question adds nothing to a side
            backing &= ~self._echoing
        return [own[backing & (table.voters == v)].max() for v in set(table.voters[backing])]

    def _surest(self, claim: int) -> Statement:
        wordings = (own for _, own in self.backers(claim, self.final))
        return max(wordings, key=lambda own: own.confidence)

    def _precedence(self, claim: int) -> tuple[bool, int]:
        """A newer or more trusted side comes first, and of two such the one that is valid later."""
        valid_from, backing = self.evidence.table.decrees, self.final.backing[:, claim] > 0
        since = 0 if valid_from is None else int(valid_from[backing].max())
        return bool(self.final.protected[claim]), since

    def _place(self, claim: int) -> tuple[object, ...]:
        """Among an LLM's claims, rank breaks a tie. Copied sentences are put in order later."""
        final, statement = self.final, self.evidence.claims[claim]
        if statement.extracted:
            return (not final.protected[claim],)
        rank = min(own.rank or 0 for _, own in self.backers(claim, final))
        return not final.protected[claim], self._echoes(claim), -final.votes[claim], rank

    def _is_marked(self, claim: int) -> bool:
        statement = self.evidence.claims[claim]
        return bool(statement.extracted and statement.value)

    @cached_property
    def _echoing(self) -> Flags:
        question = self.evidence.question.text
        return np.array([echoes(each.text, question) for each in self.evidence.excerpts], bool)

    def _echoes(self, claim: int) -> bool:
        return bool(self._echoing[self.final.backing[:, claim] > 0].all())

    def _is_corroborated(self, claim: int) -> bool:
        chances = sorted(self._chances(claim))
        # A faint reading of the same words may be about something else.
        firm = not self._is_marked(claim) or min(chances[-2:]) >= HEARD
        outweighs = self.everyone.rivals[claim].any() and self.final.votes[claim] > 1
        return bool(firm and (self.final.voters[claim] > 1 or outweighs))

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


def answer_features(chances: Sequence[float], others: Sequence[Sequence[float]]) -> Features:
    """From each voter's chance for an answer, and the same for every other answer."""
    return {
        "chance": log_odds(max(chances)),
        "seconded": math.log1p(sum(chances) - max(chances)),
        "contested": math.log1p(max(map(sum, others), default=0.0)),
    }


def _leads(values: np.typing.NDArray[np.int64]) -> Flags:
    """A value's number is that of the claim which words it most commonly."""
    return np.asarray(values == np.arange(len(values)))
