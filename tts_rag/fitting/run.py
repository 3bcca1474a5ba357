"""Fitting one model after the other, each on what the pipeline does with those before it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tts_rag.evaluation.kinds import NO_ANSWER
from tts_rag.fitting import examples
from tts_rag.fitting.lessons import Lesson
from tts_rag.fitting.regression import FEWEST, Fit, regress
from tts_rag.models.toolkit import Toolkit

Track = Callable[[Sequence[Lesson], str], Iterator[Lesson]]

_STAGES = (
    examples.relevance,
    examples.answer,
    examples.exactness,
    examples.verdict,
    examples.rivalry,
    examples.same_fact,
    examples.confidence,
)
_UNANSWERED_EVERY = 3  # of the cases over an index, this many give one that it does not cover


def fit_calibration(
    lessons: Sequence[Lesson], toolkit: Toolkit, track: Track
) -> dict[str, Fit | None]:
    """Change the calibration of the toolkit, which the lessons share. Return each model's fit."""
    uncovered = (lesson.without_its_answer() for lesson in lessons[::_UNANSWERED_EVERY])
    lessons = [*lessons, *filter(None, uncovered)]
    fits = {}
    for stage in _STAGES:
        if stage is examples.confidence and (floor := _floor(track(lessons, "floor"))) is not None:
            toolkit.calibration = toolkit.calibration.model_copy(update={"floor": floor})
        name = stage.__name__
        found = [(one.set_name, each) for one in track(lessons, name) for each in stage(one)]
        sets = [set_name for set_name, _ in found if stage is examples.relevance]
        through_zero = stage is examples.verdict  # with no margin, either word is as likely
        fits[name] = fit = regress([each for _, each in found], sets, through_zero=through_zero)
        if fit:
            toolkit.calibration = toolkit.calibration.model_copy(update={name: fit.model})
    return fits


def _floor(lessons: Iterator[Lesson]) -> float | None:
    """The one at which most cases are right, by an answer or by declining."""
    rows = [
        (best.reading.claim.confidence, bool(best.answers), lesson.case.kind in NO_ANSWER)
        for lesson in lessons
        for best in lesson.readings()[1][:1]
    ]
    if sum(uncovered for *_, uncovered in rows) < FEWEST:
        return None
    chances, answers, uncovered = map(np.array, zip(*rows, strict=True))
    floors = np.arange(1, 20) / 20
    right = [np.where(chances >= floor, answers, uncovered).sum() for floor in floors]
    return float(floors[np.argmax(right)])
