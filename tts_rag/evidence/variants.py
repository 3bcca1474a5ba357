"""Which values are in force for the question, and which of them can be rivals at all."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import compress

import numpy as np

from tts_rag.evidence.parts import Excerpt, Form, Question, Statement
from tts_rag.evidence.scopes.periods import years_in
from tts_rag.evidence.scopes.scope import COUNTRY, EVERYWHERE, Scope
from tts_rag.scoring.table import Flags, Integers, Role, linked


class Field:
    """The claims on the ballot. A value has the scopes and dates of all who give it."""

    def __init__(
        self,
        question: Question,
        excerpts: Sequence[Excerpt],
        claims: Sequence[Statement],
        held: Flags,
        values: Integers,
        rivals: Flags,
    ) -> None:
        self._question, self._excerpts, self._claims = question, excerpts, claims
        self._same = values[:, None] == values
        self._backed = linked(held, self._same)
        standing = self._backed.any(axis=0)
        self._scopes = [
            reduce(Scope.__or__, (claim.scope for claim in compress(claims, equals)), EVERYWHERE)
            for equals in self._same & held.any(axis=0)
        ]
        self._opposed = linked(linked(self._same, rivals), self._same) & ~self._same
        self._opposed &= np.outer(standing, standing)
        self._answers = standing & np.array([c.role == Role.ANSWER for c in claims], dtype=bool)

    def settle(self) -> tuple[Flags, Flags]:
        """Return (K,): the claim is beside the question, and (K, K): the two are no rivals."""
        apart = np.zeros_like(self._same)
        aside = np.zeros(len(self._claims), dtype=bool)
        for one, other in np.argwhere(self._opposed):
            axes = self._scopes[one].axes - self._scopes[other].axes
            if self._scopes[one].differs(self._scopes[other]):
                apart[one, other] = True
            elif any(self._is_exception(one, other, axis) for axis in axes):
                apart[one, other] = apart[other, one] = True
                aside[other] |= bool(axes & self._question.scope.axes)
        opposed = self._opposed & ~apart & ~aside & ~aside[:, None]
        if years := years_in(self._question.text):
            in_force = np.array([self._in_force(year, opposed) for year in years])
            aside |= ~in_force.any(axis=0)
            apart |= ~linked(in_force.T, in_force)
        told = np.array([not c.bearing or c.bearing.rank is not None for c in self._claims], bool)
        told = linked(self._same, told[:, None])[:, 0]
        aside |= ~(told | (opposed & told).any(axis=1))
        return aside & self._answers, apart

    def _is_exception(self, scoped: int, general: int, axis: str) -> bool:
        """Whether a scope's own value stands beside a general one, and does not contradict it."""
        rivals = np.flatnonzero(self._opposed[general])
        varies = len({self._scopes[rival].keys(axis) for rival in rivals} - {frozenset()}) > 1
        if varies or self._question.form != Form.VALUE or axis != COUNTRY:
            return varies
        # An older general page more likely gives the same rule as it once was.
        newest, oldest = max(self._days(scoped), default=0), max(self._days(general), default=0)
        return not newest > oldest > 0

    def _in_force(self, year: int, opposed: Flags) -> Flags:
        """A value holds from the first document that gives it, until a rival's first."""
        since = np.array([min(self._years(c), default=0) for c in range(len(self._claims))])
        by_then = (since > 0) & (since <= year)
        superseded = (opposed & by_then & (since > since[:, None])).any(axis=1) & (since > 0)
        premature = (since > year) & (opposed & by_then).any(axis=1)
        speaks_of_it = np.array([year in years_in(c.sentence) for c in self._claims], dtype=bool)
        return np.asarray(
            ~(superseded | premature) | linked(self._same, speaks_of_it[:, None])[:, 0]
        )

    def _days(self, claim: int) -> list[int]:
        return [e.source.day.toordinal() for e in self._backers(claim) if e.source.day]

    def _years(self, claim: int) -> list[int]:
        """Only documents have versions: a news item's date is not that of its subject."""
        documents = (e for e in self._backers(claim) if e.is_document)
        return [e.source.day.year for e in documents if e.source.day]

    def _backers(self, claim: int) -> list[Excerpt]:
        return list(compress(self._excerpts, self._backed[:, claim]))
