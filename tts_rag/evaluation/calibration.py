"""Whether an answer's confidence tells how often such answers are right."""

from __future__ import annotations

import bisect
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from tts_rag.evaluation.intervals import Estimate, wilson
from tts_rag.evaluation.plots import Plot
from tts_rag.evaluation.report import Cell, Grid, Section
from tts_rag.evaluation.runner import Attempt
from tts_rag.records import Status

CONFIDENT = 0.8
_EDGES = (0.0, 0.2, 0.4, 0.6, CONFIDENT, 1.0)


@dataclass(frozen=True, slots=True)
class Band:
    """The answers from confidence `low` up to `high`, which only the last band includes."""

    low: float
    high: float
    answers: int
    mean_confidence: float
    right: Estimate | None


@dataclass(frozen=True, slots=True)
class Calibration:
    cases: int
    answers: int  # cases that neither failed nor were left unanswered
    rated: int  # answers that have a confidence
    confident: int  # answers at CONFIDENT or more
    confident_right: int
    share_confident: Estimate | None  # of `answers`
    share_confident_right: Estimate | None  # of `confident`
    bands: tuple[Band, ...]  # empty ones are left out


def calibrate(attempts: Sequence[Attempt]) -> Calibration:
    answered = [
        (attempt.answer.confidence, attempt.grade.right)
        for attempt in attempts
        if attempt.answer and attempt.answer.status != Status.UNANSWERED
    ]
    rated = [(confidence, right) for confidence, right in answered if confidence is not None]
    by_band: dict[int, list[tuple[float, bool]]] = {}
    for confidence, right in sorted(rated):
        by_band.setdefault(bisect.bisect(_EDGES[1:-1], confidence), []).append((confidence, right))
    sure = [right for confidence, right in rated if confidence >= CONFIDENT]
    return Calibration(
        cases=len(attempts),
        answers=len(answered),
        rated=len(rated),
        confident=len(sure),
        confident_right=sum(sure),
        share_confident=wilson(len(sure), len(answered)),
        share_confident_right=wilson(sum(sure), len(sure)),
        bands=tuple(_band(number, members) for number, members in by_band.items()),
    )


def calibration_section(found: Calibration, method: str) -> Section:
    """Its first table is the summary."""
    summary = Grid(
        f"Confidence of “{method}”, all sets pooled",
        ["Answers", "Count", "Share"],
        [
            [f"At {CONFIDENT} or more", _of(found.confident, found.answers), found.share_confident],
            [
                "Right among those",
                _of(found.confident_right, found.confident),
                found.share_confident_right,
            ],
        ],
    )
    rows: list[list[Cell]] = [
        [f"{band.low:.1f} to {band.high:.1f}", band.answers, band.mean_confidence, band.right]
        for band in found.bands
    ]
    plot = Plot(
        "Reliability, with the number of answers at each point",
        [band.mean_confidence for band in found.bands],
        {method: [band.right for band in found.bands]},
        "Mean confidence",
        "Right",
        reliability=True,
    )
    note = (
        f"Of {found.cases} cases, {found.answers} were answered, and {found.rated} of those "
        "answers have a confidence. A point below the diagonal is too sure of itself."
    )
    bands = Grid("By confidence", ["Confidence", "Answers", "Mean", "Right"], rows)
    return Section("Calibration", note, [summary, bands], [plot])


def _band(number: int, members: Sequence[tuple[float, bool]]) -> Band:
    mean = statistics.fmean(confidence for confidence, _ in members)
    right = wilson(sum(right for _, right in members), len(members))
    return Band(_EDGES[number], _EDGES[number + 1], len(members), mean, right)


def _of(part: int, whole: int) -> str:
    return f"{part} of {whole}"
