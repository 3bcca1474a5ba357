"""The filtering suite: each method's answers and verdicts against the known truth."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tts_rag.evaluation.casebook import case_example, case_record
from tts_rag.evaluation.cases import Case, Part
from tts_rag.evaluation.findings import Findings, failure_notices, problem_sections
from tts_rag.evaluation.gates import Limit, breaches
from tts_rag.evaluation.intervals import paired_difference
from tts_rag.evaluation.methods import BALLOT
from tts_rag.evaluation.plots import Plot
from tts_rag.evaluation.report import Cell, Grid, Number, Report, Section
from tts_rag.evaluation.runner import Result, Runner
from tts_rag.evaluation.summary import (
    KindSummary,
    Summary,
    cautious_figures,
    rights,
    summarise_kinds,
    summarise_parts,
)

_MOST_EXAMPLES = 200
_TITLES = {
    "right": "Right",
    "fooled": "Fooled",
    "complete": "Complete",
    "honest_kept": "Honest kept",
    "false_kept": "False kept",
}
_COSTS = {
    "median_seconds": "Seconds (median)",
    "llm_calls": "LLM calls",
    "prompt_tokens": "Prompt tokens",
    "completion_tokens": "Completion tokens",
}
_Parts = Mapping[str, Mapping[str, Summary]]


def evaluate_filtering(
    sets: Mapping[str, Sequence[Case]],
    runner: Runner,
    limits: Sequence[Limit] = (),
    advance: Callable[[], None] = lambda: None,
) -> Findings:
    data: dict[str, Any] = {}
    sections, headline, notices, missed = [], [], [], []
    for name, cases in sets.items():
        results = []
        for case in cases:
            results.append(runner.run(case))
            advance()
        parts = summarise_parts(results, runner.methods)
        measures = _measures(cases, parts[Part.ALL][runner.tested])
        grids = [_figures(name, part, by_method, measures) for part, by_method in parts.items()]
        versus = _versus_ballot(results, runner.tested)
        kinds = summarise_kinds(results, runner.tested)
        grids[1:1] = [_by_kind(kinds, runner.tested)] if kinds else []
        data[name] = {
            "parts": parts,
            "kinds": kinds,
            "versus_ballot": versus,
            "cases": list(map(case_record, results)),
        }
        sections += _sections(name, results, parts, grids, measures, runner.tested)
        headline += [*grids[: 1 + bool(kinds)], _by_part(parts), _costs(parts[Part.ALL])]
        notices += failure_notices(results)
        missed += breaches(
            limits, cautious_figures(results, runner.tested), f"{name}, {runner.tested}"
        )
    facts = runner.describe() | {"Intervals": "95%, in small print and as error bars"}
    report = Report(
        "Filtering: tts-rag evaluation",
        facts,
        problem_sections(notices, missed) + sections,
        {
            "suite": "filtering",
            "run": runner.describe(),
            "tested": runner.tested,
            "breaches": missed,
            "sets": data,
        },
    )
    return Findings(report, [grid for grid in headline if grid.rows], notices, missed)


def _measures(cases: Sequence[Case], summary: Summary) -> list[str]:
    """Leave out what these cases cannot tell."""
    tells = {
        "complete": any(len(case.answers) > 1 for case in cases),
        "fooled": any(case.wrong_answers or case.needs for case in cases),
        "honest_kept": summary.honest_kept is not None,
        "false_kept": summary.false_kept is not None,
    }
    return [measure for measure in _TITLES if tells.get(measure, True)]


def _figures(
    name: str, part: str, by_method: Mapping[str, Summary], measures: Sequence[str]
) -> Grid:
    rows = [
        [
            method,
            *(getattr(summary, m) for m in measures),
            Number(summary.gain, "+.1%"),
            summary.failed,
        ]
        for method, summary in by_method.items()
    ]
    count = next(iter(by_method.values())).cases
    columns = ["Method", *(_TITLES[measure] for measure in measures), "Gain", "Failed"]
    title = f"{name}: {count} cases" if part == Part.ALL else f"The {part} part: {count} cases"
    return Grid(title, columns, rows)


def _by_kind(kinds: Mapping[str, KindSummary], tested: str) -> Grid:
    columns = ["Kind", "Cases", "Right", "Fooled", "Facts kept", "Right, no filter"]
    rows: list[list[Cell]] = [
        [name, kind.cases, kind.right, kind.fooled, kind.facts_kept, kind.right_unfiltered]
        for name, kind in kinds.items()
    ]
    return Grid(f"By kind of question, under {tested}", columns, rows)


def _by_part(parts: _Parts) -> Grid:
    methods = parts[Part.ALL] if len(parts) > 1 else {}
    rows: list[list[Cell]] = [[m, *(part[m].right for part in parts.values())] for m in methods]
    return Grid("Right, by part", ["Method", *(part.capitalize() for part in parts)], rows)


def _costs(by_method: Mapping[str, Summary]) -> Grid:
    used = [c for c in _COSTS if any(summary.cost.get(c) for summary in by_method.values())]
    rows: list[list[Cell]] = [[m, *map(summary.cost.get, used)] for m, summary in by_method.items()]
    return Grid(
        "Cost of one case", ["Method", *map(_COSTS.__getitem__, used)], rows if used else []
    )


def _versus_ballot(results: Sequence[Result], tested: str) -> dict[str, Any]:
    own, ballot = rights(results, tested), rights(results, BALLOT)
    leads = [(r.case.id, a - b) for r, a, b in zip(results, own, ballot, strict=True)]
    return {
        "gain": paired_difference(own, ballot),
        "won": [name for name, lead in leads if lead > 0],
        "lost": [name for name, lead in leads if lead < 0],
    }


def _sections(
    name: str,
    results: Sequence[Result],
    parts: _Parts,
    grids: Sequence[Grid],
    measures: Sequence[str],
    tested: str,
) -> list[Section]:
    whole = parts[Part.ALL]
    by_measure = {method: [getattr(whole[method], m) for m in measures] for method in whole}
    plots = [
        Plot("The methods side by side", [_TITLES[measure] for measure in measures], by_measure)
    ]
    if len(parts) > 1:
        by_part = {method: [part[method].right for part in parts.values()] for method in whole}
        plots.append(Plot("Right, by part", list(parts), by_part))
    note = (
        "Gain is in right answers, over no filter on the same cases. Every third case is held out."
    )
    sections = [Section(name, note, [*grids, _costs(whole)], plots)]

    failing = [result for result in results if not result.attempts[tested].grade.right]
    rescued = [
        r for r in results if r.attempts[tested].grade.right > r.attempts[BALLOT].grade.right
    ]
    for title, chosen in (("failing cases", failing), ("ahead of the ballot", rescued)):
        examples = [case_example(result, tested) for result in chosen[:_MOST_EXAMPLES]]
        outcome = "not right" if chosen is failing else "right, where the ballot alone is not,"
        note = f"The method “{tested}” is {outcome} in {len(chosen)} of {len(results)} cases."
        if len(chosen) > len(examples):
            note += f" Here are the first {len(examples)}; the JSON file has all."
        if examples:
            sections.append(Section(f"{name}: {title}", note, examples=examples))
    return sections
