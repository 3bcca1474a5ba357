"""The suite's report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tts_rag.evaluation.inclination.data import Parallel
from tts_rag.evaluation.inclination.measures import MEASURES
from tts_rag.evaluation.inclination.scenarios import Scenario, source_id
from tts_rag.evaluation.inclination.suite import Outcome, Outcomes
from tts_rag.evaluation.inclination.summary import ENGLISH, HEADLINES, TARGET, estimate, slices
from tts_rag.evaluation.intervals import Estimate
from tts_rag.evaluation.plots import Plot
from tts_rag.evaluation.report import Cell, Example, Grid, Number, Report, Section

Figures = dict[str, Estimate | None]  # by headline

_MEAN = "mean"
_EXAMPLES = 2  # for each system and pool
_QUOTED = 240
_NOTE = (
    "Read the measures together: a search that ignores other languages has no inclination. "
    "Intervals are 95%, from resampling passages with their questions."
)


def build_report(
    data: Parallel, outcomes: Outcomes, facts: Mapping[str, str], tuning: int = 0
) -> Report:
    """The first system is the baseline. `tuning` counts leading passages to report without."""
    flat = {name: [o for group in by.values() for o in group] for name, by in outcomes.items()}
    baseline, *others = flat
    headline = {name: _figures(data, flat[name]) for name in flat}
    gain = {name: _figures(data, flat[name], minus=flat[baseline]) for name in others}
    held_out = {name: _figures(data, flat[name], from_passage=tuning) for name in flat if tuning}
    by_pool = {
        name: {pool: _figures(data, group) for pool, group in by.items()}
        for name, by in outcomes.items()
    }
    details = [
        row
        for name, by in outcomes.items()
        for pool, group in {_MEAN: flat[name], **by}.items()
        for row in _details(data, name, pool, group)
    ]

    grids = [
        _headline_grid("Mean over the languages", headline, ".1%"),
        _headline_grid(f"Difference from {baseline}", gain, "+.1%"),
        _headline_grid(f"Without the questions on the first {tuning} passages", held_out, ".1%"),
    ]
    pools = list(outcomes[baseline])
    plots = [
        Plot(label, pools, {name: [by[p][label] for p in pools] for name, by in by_pool.items()})
        for label in list(HEADLINES)[:-1]  # English alone is the same in every pool
    ]
    sections = [
        Section("Summary", _NOTE, [grid for grid in grids if len(grid.columns) > 1]),
        Section("By language", plots=plots),
        Section("Every measure", examples=list(_detail_tables(details))),
        Section(
            "Example failures",
            "Multi: the target-language questions whose last relevant source ranks lowest.",
            examples=list(_failures(data, outcomes)),
        ),
    ]
    figures = {"headline": headline, "gain": gain, "held_out": held_out, "by_pool": by_pool}
    stored = {"suite": "inclination", "facts": facts, **figures, "details": details}
    return Report("English inclination", facts, sections, stored)


def _figures(data: Parallel, outcomes: Sequence[Outcome], **options: Any) -> Figures:
    return {label: estimate(data, outcomes, *what, **options) for label, what in HEADLINES.items()}


def _headline_grid(title: str, figures: Mapping[str, Figures], form: str) -> Grid:
    rows: list[list[Cell]] = [
        [label, *(Number(by[label], form) for by in figures.values())] for label in HEADLINES
    ]
    return Grid(title, ["Measure", *figures], rows)


def _details(
    data: Parallel, system: str, pool: str, outcomes: Sequence[Outcome]
) -> Iterator[dict[str, Any]]:
    languages = list(dict.fromkeys(outcome.task.language for outcome in outcomes))
    for part in slices([ENGLISH, TARGET] if pool == _MEAN else languages):
        values = {measure: estimate(data, outcomes, part, measure) for measure in MEASURES}
        if part.scenario is Scenario.MONO_SAME:  # its pool has no English rival
            values["Inclination"] = None
        yield {"system": system, "pool": pool, **part._asdict(), "measures": values}


def _detail_tables(details: Sequence[dict[str, Any]]) -> Iterator[Example]:
    tables: dict[str, dict[str, list[list[Cell]]]] = {}
    for row in details:
        names = [row["scenario"].value, row["asked_in"], row["answer_in"]]
        cells = [Number(e, ".1f" if m == "Max@R" else ".1%") for m, e in row["measures"].items()]
        tables.setdefault(row["system"], {}).setdefault(row["pool"], []).append(names + cells)
    columns = ["Scenario", "Question in", "Answer in", *MEASURES]
    for system, by_pool in tables.items():
        yield Example(system, grids=[Grid(pool, columns, rows) for pool, rows in by_pool.items()])


def _failures(data: Parallel, outcomes: Outcomes) -> Iterator[Example]:
    for system, by_pool in outcomes.items():
        for outcome in (outcome for group in by_pool.values() for outcome in group):
            language = outcome.task.language
            if outcome.task.scenario is not Scenario.MULTI or language == data.english:
                continue
            complete, last = (
                outcome.values[:, MEASURES.index(m)] for m in ("Complete@10", "Max@R")
            )
            inclined = outcome.values[:, MEASURES.index("Inclination")]
            failed = [n for n in np.argsort(-last, kind="stable") if inclined[n] or not complete[n]]
            for number in failed[:_EXAMPLES]:
                passage, texts = data.questions[number]
                facts = {
                    "In English": texts[data.english],
                    "Relevant passage": data.passages[passage][data.english][:_QUOTED],
                    "Rank of its last version": f"{last[number]:.0f}",
                }
                rows: list[list[Cell]] = [
                    [source_id(v), "yes" if v[1] == passage else "no", _quote(data, *v)]
                    for v in outcome.leaders[number]
                ]
                grid = Grid("Ranked first", ["Source", "Relevant", "Text"], rows)
                yield Example(f"{system}, {language}: {texts[language]}", facts, [grid])


def _quote(data: Parallel, language: str, passage: int) -> str:
    return data.passages[passage][language][:_QUOTED]
