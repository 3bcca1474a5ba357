"""The two drafting schedules. Under both, the claims for a source never depend on its voter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tts_rag.errors import TTSRagError
from tts_rag.journal import Journal
from tts_rag.parts import Drafter, Excerpt, Question, Statement
from tts_rag.retrieve.context import label_of
from tts_rag.scoring.table import Integers, Role


@dataclass(frozen=True, slots=True)
class Drafts:
    claims: list[Sequence[Statement]]  # by source: drafted from it, or under leave-one-out, for it
    failures: dict[int, TTSRagError]  # by source row
    leave_one_out: bool


def draft_per_source(
    drafter: Drafter, question: Question, excerpts: Sequence[Excerpt], journal: Journal
) -> Drafts:
    """One draft from each source alone. Exact copies are read once."""
    distinct = {reading_key(excerpt): excerpt for excerpt in reversed(excerpts)}
    results = drafter.draft(question, [[excerpt] for excerpt in distinct.values()], journal)
    by_key = dict(zip(distinct, results, strict=True))
    return _collect([by_key[reading_key(excerpt)] for excerpt in excerpts], leave_one_out=False)


def draft_leave_one_out(
    drafter: Drafter,
    question: Question,
    excerpts: Sequence[Excerpt],
    voters: Integers,
    journal: Journal,
) -> Drafts:
    """One draft for each voter, from all the others. A lone voter drafts for itself."""
    numbers = np.unique(voters).tolist()
    if len(numbers) < 2:
        return draft_per_source(drafter, question, excerpts, journal)
    groups = [list(compress(excerpts, voters != voter)) for voter in numbers]
    by_voter = dict(zip(numbers, drafter.draft(question, groups, journal), strict=True))
    return _collect([by_voter[voter] for voter in voters], leave_one_out=True)


def reading_key(excerpt: Excerpt) -> tuple[object, ...]:
    """Excerpts with equal keys read the same to any model."""
    return (
        excerpt.text,
        excerpt.language,
        excerpt.source.title,
        excerpt.source.date,
        tuple((label_of(excerpt.source, p), m.scope, m.promising) for p, m in excerpt.matched),
    )


def decoy_of(claim: Statement) -> Statement:
    """The negation of a claim. It is judged against each text like any other claim."""
    text = f"It is not true that: {claim.text}"
    return Statement(text, claim.language, Role.DECOY, negates=claim, scope=claim.scope)


def _collect(results: Sequence[Sequence[Statement] | TTSRagError], leave_one_out: bool) -> Drafts:
    failures = {row: found for row, found in enumerate(results) if isinstance(found, TTSRagError)}
    claims = [() if isinstance(found, TTSRagError) else found for found in results]
    return Drafts(claims, failures, leave_one_out)
