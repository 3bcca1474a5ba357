"""The examples from which each model of the calibration is fitted."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice

from tts_rag.backends.local.relating import rivalry_features, same_value
from tts_rag.evaluation.cases import FALSE
from tts_rag.evaluation.grading import grade_answer
from tts_rag.fitting.lessons import Lesson
from tts_rag.fitting.regression import Example
from tts_rag.journal import Journal
from tts_rag.retrieve.context import in_context
from tts_rag.scoring.rules import default_rule

_OF_THE_PASSAGE = ("relevance", "reader", "multilingual", "multilingual reader", "foreign")
_PAIRS = 10  # from one case, or a case with many sources would outweigh the rest


def relevance(lesson: Lesson) -> Iterator[Example]:
    for each in lesson.candidates()[: 1 if lesson.by_best_alone else None]:
        label = lesson.answers(each.source.id, in_context(each.source, each.passage))
        if label is not None:
            yield each.features, label


def answer(lesson: Lesson) -> Iterator[Example]:
    question, found = lesson.readings()
    for read in found[: 1 if lesson.by_best_alone else None]:
        features = read.reading.features
        # A runner-up shares its passage's words, so only the best mark tells of them.
        if read.answers is not None and not question.yes_no and features.get("runner-up") == 0:
            yield {name: features[name] for name in _OF_THE_PASSAGE}, read.answers


def exactness(lesson: Lesson) -> Iterator[Example]:
    question, found = lesson.readings()
    if lesson.case.answers and not question.yes_no:
        yield from (
            (r.reading.features, r.exact) for r in found if r.answers and r.reading.features
        )


def rivalry(lesson: Lesson) -> Iterator[Example]:
    """Rivals are a right and a false answer, or two right ones of which one is then changed."""
    question, found = lesson.readings()
    if not lesson.case.answers or question.yes_no:
        return
    toolkit, case = lesson.steps.toolkit, lesson.case
    floor = toolkit.calibration.floor
    best = {r.excerpt.source.id: r for r in found[::-1] if r.reading.claim.confidence >= floor}
    for one, other in islice(combinations(list(best.values())[::-1], 2), _PAIRS):
        claims = one.reading.claim, other.reading.claim
        is_false = [case.labels.get(r.excerpt.source.id) == FALSE for r in (one, other)]
        if None in (one.answers, other.answers) or not (one.answers or other.answers):
            continue
        features = rivalry_features(toolkit, *claims)
        if not same_value(toolkit, question, *claims):
            yield features, one.exact and other.exact and any(is_false)
        elif one.exact:
            yield {**features, "side by side": 0.0}, True


def confidence(lesson: Lesson) -> Iterator[Example]:
    query, steps, journal = lesson.case.query, lesson.steps, Journal()
    evidence = steps.gather(query.question, query.sources, query.where, journal)
    outcome = steps.score(evidence, default_rule, journal)
    if outcome.confidence is not None and not evidence.question.yes_no:
        grade = grade_answer(lesson.case, steps.answer(evidence, default_rule, journal))
        yield outcome.features(outcome.told[0]), grade.right
