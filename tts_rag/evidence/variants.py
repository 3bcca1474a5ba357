"""Which values are in force for the question, and which of them can be rivals at all."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from itertools import compress

import numpy as np

from tts_rag.evidence.scopes.periods import without_years, years_in
from tts_rag.filing.paths import path_of
from tts_rag.filing.scope import COUNTRY, EVERYWHERE, Scope
from tts_rag.parts import Excerpt, Form, Question, Statement
from tts_rag.records import Source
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
                asked = axes & self._question.scope.axes
                aside[other] |= bool(asked) and self._overrides(one, other)
        opposed = self._opposed & ~apart & ~aside & ~aside[:, None]
        if years := years_in(self._question.text):
            in_force = np.array([self._in_force(year, opposed) for year in years])
            aside |= ~in_force.any(axis=0)
            apart |= ~linked(in_force.T, in_force)
        told = np.array([not c.bearing or c.bearing.rank is not None for c in self._claims], bool)
        told = linked(self._same, told)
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

    def _overrides(self, scoped: int, general: int) -> bool:
        """A label alone must not silence a value that more, better or later sources give."""
        own, theirs = ([e.source for e in self._backers(claim)] for claim in (scoped, general))
        later = max(self._days(general), default=0) > max(self._days(scoped), default=math.inf)
        return not later and sum(s.trust for s in theirs) <= sum(s.trust for s in own)

    def _in_force(self, year: int, opposed: Flags) -> Flags:
        since = np.array([self._since(claim, year) for claim in range(len(self._claims))])
        by_then = (since > 0) & (since <= year)
        superseded = (opposed & by_then & (since > since[:, None])).any(axis=1) & (since > 0)
        premature = (since > year) & (opposed & by_then).any(axis=1)
        of_that_year = np.array([self._speaks_of(claim, year) for claim in range(len(since))], bool)
        return np.asarray(~(superseded | premature) | linked(self._same, of_that_year))

    def _since(self, claim: int, year: int) -> int:
        """A value holds from the last edition by that year that gives it, or else its first file.

        News has no versions: its date is not that of its subject.
        """
        years = [(e.source, e.source.day.year) for e in self._backers(claim) if e.source.day]
        editions = [dated for source, dated in years if self._is_edition(source)]
        files = [dated for source, dated in years if path_of(source)]
        return max((y for y in editions if y <= year), default=min(editions + files, default=0))

    def _is_edition(self, source: Source) -> bool:
        """It says from when it is valid, or a source of another date has its title."""
        title = without_years(source.title or "")
        others = (e.source for e in self._excerpts if e.source.day not in (None, source.day))
        shared = title and any(without_years(other.title or "") == title for other in others)
        return "valid_from" in source.metadata or bool(shared)

    def _speaks_of(self, claim: int, year: int) -> bool:
        quote = self._claims[claim].quote
        titles = (excerpt.source.title or "" for excerpt in self._backers(claim))
        texts = (self._claims[claim].sentence, *(quote.headings if quote else ()), *titles)
        return year in years_in("\n".join(texts))

    def _days(self, claim: int) -> list[int]:
        return [e.source.day.toordinal() for e in self._backers(claim) if e.source.day]

    def _backers(self, claim: int) -> list[Excerpt]:
        return list(compress(self._excerpts, self._backed[:, claim]))
