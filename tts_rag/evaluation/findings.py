"""What a suite hands to the command line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tts_rag.evaluation.report import Grid, Report, Section
from tts_rag.evaluation.runner import Result


@dataclass(frozen=True, slots=True)
class Findings:
    report: Report
    headline: Sequence[Grid]  # the few tables that fit a terminal
    notices: Sequence[str]  # failures, and whatever else a user must not miss
    breaches: Sequence[str]  # limits that were not met


def failure_notices(results: Iterable[Result]) -> list[str]:
    """Each distinct error once, however many cases it struck."""
    errors: Counter[str] = Counter()
    unjudged = 0
    for result in results:
        errors.update(sorted({a.effort.error for a in result.attempts.values() if a.effort.error}))
        unjudged += len(result.evidence.failures) if result.evidence else 0
    notices = [error if n == 1 else f"{error} ({n} cases)" for error, n in errors.items()]
    if unjudged:
        notices.append(f"The judge failed on {unjudged} of the sources, which were left out.")
    return notices


def problem_sections(notices: Sequence[str], breaches: Sequence[str]) -> list[Section]:
    grids = [
        Grid("", [title], [[line] for line in lines])
        for title, lines in (("Limits not met", breaches), ("Notices", notices))
        if lines
    ]
    return [Section("Problems", grids=grids)] if grids else []
