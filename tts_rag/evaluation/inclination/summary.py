"""Means over questions. Those on one passage stand or fall together, so passages are resampled."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tts_rag.evaluation.inclination.data import Parallel
from tts_rag.evaluation.inclination.measures import MEASURES
from tts_rag.evaluation.inclination.scenarios import Scenario
from tts_rag.evaluation.inclination.suite import Outcome
from tts_rag.evaluation.intervals import Estimate, bootstrap_ratio

ENGLISH, TARGET, ANY = "English", "target", "any"
OWN, OTHER = "question's language", "other language"


class Slice(NamedTuple):
    scenario: Scenario
    asked_in: str  # ENGLISH, TARGET, ANY or a language's code
    answer_in: str = ANY  # OWN, OTHER or ANY


HEADLINES = {
    "Multi Complete@10, target questions": (Slice(Scenario.MULTI, TARGET), "Complete@10"),
    "Multi Complete@10, English questions": (Slice(Scenario.MULTI, ENGLISH), "Complete@10"),
    "Multi inclination": (Slice(Scenario.MULTI, TARGET), "Inclination"),
    "No-twins nDCG@10, own language": (Slice(Scenario.NO_TWINS, ANY, OWN), "nDCG@10"),
    "No-twins nDCG@10, other language": (Slice(Scenario.NO_TWINS, ANY, OTHER), "nDCG@10"),
    "English alone nDCG@10": (Slice(Scenario.MONO_SAME, ENGLISH), "nDCG@10"),
}


def slices(asked_in: Sequence[str]) -> Iterator[Slice]:
    for scenario in Scenario:
        for language in asked_in:
            for answer_in in (OWN, OTHER) if scenario is Scenario.NO_TWINS else (ANY,):
                yield Slice(scenario, language, answer_in)


def estimate(
    data: Parallel,
    outcomes: Iterable[Outcome],
    part: Slice,
    measure: str,
    *,
    minus: Iterable[Outcome] = (),
    from_passage: int = 0,
) -> Estimate | None:
    """The mean, or its paired difference from the same tasks of another system."""
    sums, counts = _totals(data, outcomes, part, measure)
    sums -= _totals(data, minus, part, measure)[0]
    return bootstrap_ratio(sums[from_passage:], counts[from_passage:])


def _totals(
    data: Parallel, outcomes: Iterable[Outcome], part: Slice, measure: str
) -> NDArray[np.float64]:
    """Each passage's sum and count."""
    passages = np.array([question.passage for question in data.questions])
    totals = np.zeros((2, len(data.passages)))
    for outcome in outcomes:
        language = outcome.task.language
        names = (ANY, language, ENGLISH if language == data.english else TARGET)
        if outcome.task.scenario is part.scenario and part.asked_in in names:
            values = outcome.values[:, MEASURES.index(measure)]
            chosen = ~np.isnan(values)
            if part.answer_in != ANY:
                chosen &= outcome.own_language == (part.answer_in == OWN)
            np.add.at(totals[0], passages[chosen], values[chosen])
            np.add.at(totals[1], passages[chosen], 1)
    return totals
