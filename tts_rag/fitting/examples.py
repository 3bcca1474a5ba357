"""The examples from which each model of the calibration is fitted."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from itertools import combinations, islice

from tts_rag.backends.local.backend import facts_of
from tts_rag.backends.local.relating import (
    are_comparable,
    fact_features,
    rivalry_features,
    same_value,
)
from tts_rag.evaluation.cases import FALSE
from tts_rag.evaluation.grading import grade_answer
from tts_rag.evaluation.kinds import CaseKind
from tts_rag.fitting.lessons import Lesson, is_one_of
from tts_rag.fitting.regression import Example
from tts_rag.journal import Journal
from tts_rag.parts import Statement
from tts_rag.retrieve.context import in_context
from tts_rag.scoring.rules import default_rule
from tts_rag.text.values.mentions import find_mentions
from tts_rag.voting.ballots import HEARD

_PAIRS = 4  # from one case, or a case with many sources would outweigh the rest


def relevance(lesson: Lesson) -> Iterator[Example]:
    for each in lesson.candidates()[: 1 if lesson.by_best_alone else None]:
        label = lesson.answers(each.source.id, in_context(each.source, each.passage))
        if label is not None:
            yield each.features, label


def answer(lesson: Lesson) -> Iterator[Example]:
    question, found = lesson.readings()
    for read in found[: 1 if lesson.by_best_alone else None]:
        if read.answers is not None and read.reading.features and not question.yes_no:
            yield read.reading.features, read.answers


def exactness(lesson: Lesson) -> Iterator[Example]:
    question, found = lesson.readings()
    if lesson.case.answers and not question.yes_no:
        yield from (
            (r.reading.features, r.exact) for r in found if r.answers and r.reading.features
        )


def verdict(lesson: Lesson) -> Iterator[Example]:
    question, found = lesson.readings()
    if lesson.case.answers and question.yes_no:
        yield from ((read.reading.features, read.exact) for read in found if read.answers)


def rivalry(lesson: Lesson) -> Iterator[Example]:
    """Rivals are a right and a false answer, or two right ones of which one is then changed."""
    question, found = lesson.readings()
    if not lesson.case.answers or question.yes_no:
        return
    toolkit, case = lesson.steps.toolkit, lesson.case
    best = {r.excerpt.source.id: r for r in found[::-1] if r.reading.claim.confidence >= HEARD}
    for one, other in islice(combinations(list(best.values())[::-1], 2), _PAIRS):
        claims = one.reading.claim, other.reading.claim
        is_false = [case.labels.get(r.excerpt.source.id) == FALSE for r in (one, other)]
        if None in (one.answers, other.answers) or not (one.answers or other.answers):
            continue
        features = rivalry_features(toolkit, question, *claims)
        if not same_value(toolkit, question, *claims):
            yield features, one.exact and other.exact and any(is_false)
        elif one.exact:
            yield {**features, "side by side": 0.0}, True


def same_fact(lesson: Lesson) -> Iterator[Example]:
    """Two sentences that answer a question with one figure state one fact. Its neighbours don't."""
    question, found = lesson.readings()
    toolkit = lesson.steps.toolkit
    stating = {
        read.excerpt.source.id: claim
        for read in found
        if read.exact
        and (claim := _as_sentence(read.reading.claim))
        and find_mentions(str(read.reading.claim.value), claim.language)
    }
    if question.yes_no or not stating:
        return
    first, *others = stating.values()
    beside = (
        fact
        for excerpt in dict.fromkeys(read.excerpt for read in found)
        for fact in facts_of(excerpt)
        if not is_one_of(fact.text, (*lesson.case.answers, *lesson.case.wrong_answers))
    )
    for claims, label in ((others, True), (beside, False)):
        near = (claim for claim in claims if are_comparable(toolkit, first, claim))
        yield from ((fact_features(toolkit, first, claim), label) for claim in islice(near, 2))


def confidence(lesson: Lesson) -> Iterator[Example]:
    if lesson.case.kind == CaseKind.YES_NO:
        return
    query, steps, journal = lesson.case.query, lesson.steps, Journal()
    evidence = steps.gather(query.question, query.sources, query.where, journal)
    outcome = steps.score(evidence, default_rule, journal)
    if outcome.confidence is not None and not evidence.question.yes_no:
        grade = grade_answer(lesson.case, steps.answer(evidence, default_rule, journal))
        yield outcome.features(outcome.told[0]), grade.right


def _as_sentence(claim: Statement) -> Statement:
    return dataclasses.replace(claim, text=" ".join(claim.sentence.split()), value=None)
