"""Fitting one model after the other, each on what the pipeline does with those before it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tts_rag.fitting import examples
from tts_rag.fitting.lessons import Lesson
from tts_rag.fitting.regression import Fit, regress
from tts_rag.models.toolkit import Toolkit

Track = Callable[[Sequence[Lesson], str], Iterator[Lesson]]

_STAGES = (
    examples.relevance,
    examples.answer,
    examples.exactness,
    examples.rivalry,
    examples.confidence,
)
_GIVEN_UP = 0.02  # of the right answers fall under the floor
_UNANSWERED_EVERY = 3  # of the cases over an index, this many give one that it does not cover


def fit_calibration(
    lessons: Sequence[Lesson], toolkit: Toolkit, track: Track
) -> dict[str, Fit | None]:
    """Change the calibration of the toolkit, which the lessons share. Return each model's fit."""
    uncovered = (lesson.without_its_answer() for lesson in lessons[::_UNANSWERED_EVERY])
    lessons = [*lessons, *filter(None, uncovered)]
    fits = {}
    for stage in _STAGES:
        if stage is not examples.relevance:  # no reader has a say on yes and no
            lessons = [lesson for lesson in lessons if not lesson.asks_yes_or_no]
        if stage is examples.rivalry and (floor := _floor(track(lessons, "floor"))) is not None:
            toolkit.calibration = toolkit.calibration.model_copy(update={"floor": floor})
        name = stage.__name__
        found = [(one.set_name, each) for one in track(lessons, name) for each in stage(one)]
        sets = [set_name for set_name, _ in found if stage is examples.relevance]
        fits[name] = fit = regress([each for _, each in found], sets)
        if fit:
            toolkit.calibration = toolkit.calibration.model_copy(update={name: fit.model})
    return fits


def _floor(lessons: Iterator[Lesson]) -> float | None:
    """A low one: questions as people type them score below those of any training set."""
    best = (read for lesson in lessons for read in lesson.readings()[1][:1])
    chances = [read.reading.claim.confidence for read in best if read.answers]
    if len(chances) * _GIVEN_UP < 1:
        return None
    return round(float(np.quantile(chances, _GIVEN_UP)), 3)
