"""The filtering suite: each method's answers and verdicts against the known truth."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tts_rag.evaluation.calibration import calibrate, calibration_section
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
    Shares,
    Summary,
    cautious_figures,
    rights,
    summarise_kinds,
    summarise_parts,
)

_MOST_EXAMPLES = 200
_SHARES = {"right": "Right", "declined": "Declined", "wrong": "Wrong"}
_SHARES_TITLE = "right / declined / wrong, in percent"
_TITLES = {
    "strict": "Strict",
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
    documents: Mapping[str, Path] | None = None,
) -> Findings:
    """`documents` holds the folder of each set that is answered from an index of its own."""
    pooled: list[Result] = []
    data: dict[str, Any] = {}
    sections, headline, notices, missed = [], [], [], []
    for name, cases in sets.items():
        results = []
        with runner.reading((documents or {}).get(name)) as reader:
            for case in cases:
                results.append(reader.run(case))
                advance()
        pooled += results
        parts = summarise_parts(results, runner.methods)
        measures = _measures(cases, parts[Part.ALL][runner.tested])
        versus = _versus_ballot(results, runner.tested)
        kinds = summarise_kinds(results, runner.tested)
        whole, *by_part = (_figures(name, part, by_method) for part, by_method in parts.items())
        details = [_by_kind(kinds, runner.methods), _needed_facts(kinds, runner.tested)]
        main = [
            whole,
            *(grid for grid in details if grid.rows),
            _further(parts[Part.ALL], measures),
        ]
        data[name] = {
            "parts": parts,
            "kinds": kinds,
            "versus_ballot": versus,
            "calibration": calibrate([result.attempts[runner.tested] for result in results]),
            "cases": list(map(case_record, results)),
        }
        sections += _sections(name, results, parts, [*main, *by_part], measures, runner.tested)
        headline += [*main, _by_part(parts), _costs(parts[Part.ALL])]
        notices += failure_notices(results)
        missed += breaches(
            limits, cautious_figures(results, runner.tested), f"{name}, {runner.tested}"
        )
    calibration = {m: calibrate([r.attempts[m] for r in pooled]) for m in runner.methods}
    overall = []
    if len(sets) > 1:
        by_set = {name: found["parts"][Part.ALL] for name, found in data.items()}
        overall.append(Section("All sets", grids=[_by_set(by_set, runner.methods)]))
    if calibration[runner.tested].rated:
        overall.append(calibration_section(calibration[runner.tested], runner.tested))
    headline += [section.grids[0] for section in overall]
    facts = runner.describe() | {"Intervals": "95%, in small print and as error bars"}
    report = Report(
        "Filtering: tts-rag evaluation",
        facts,
        problem_sections(notices, missed) + overall + sections,
        {
            "suite": "filtering",
            "run": runner.describe(),
            "tested": runner.tested,
            "breaches": missed,
            "calibration": calibration,
            "sets": data,
        },
    )
    return Findings(report, [grid for grid in headline if grid.rows], notices, missed)


def _measures(cases: Sequence[Case], summary: Summary) -> list[str]:
    """Leave out what these cases cannot tell."""
    tells = {
        "strict": any(case.asks_for_value for case in cases),
        "complete": any(case.asks_for_value and len(case.answers) > 1 for case in cases),
        "fooled": any(case.wrong_answers or case.stale or case.needs for case in cases),
        "honest_kept": summary.honest_kept is not None,
        "false_kept": summary.false_kept is not None,
    }
    return [measure for measure in _TITLES if tells[measure]]


def _figures(name: str, part: str, by_method: Mapping[str, Summary]) -> Grid:
    rows: list[list[Cell]] = [
        [method, s.right, s.declined, s.wrong, Number(s.gain, "+.1%"), s.failed]
        for method, s in by_method.items()
    ]
    count = next(iter(by_method.values())).cases
    title = f"{name}: {count} cases" if part == Part.ALL else f"The {part} part: {count} cases"
    return Grid(title, ["Method", *_SHARES.values(), "Gain", "Failed"], rows)


def _further(by_method: Mapping[str, Summary], measures: Sequence[str]) -> Grid:
    rows = [[method, *(getattr(s, m) for m in measures)] for method, s in by_method.items()]
    columns = ["Method", *(_TITLES[measure] for measure in measures)]
    return Grid("Further measures", columns, rows if measures else [])


def _by_kind(kinds: Mapping[str, KindSummary], methods: Sequence[str]) -> Grid:
    rows: list[list[Cell]] = [
        [name, kind.cases, *map(_in_one_cell, kind.methods.values())]
        for name, kind in kinds.items()
    ]
    columns = ["Kind", "Cases", *methods]
    return Grid(f"By kind: {_SHARES_TITLE}", columns, rows if len(rows) > 1 else [])


def _by_set(sets: _Parts, methods: Sequence[str]) -> Grid:
    rows: list[list[Cell]] = [
        [name, by_method[methods[0]].cases, *map(_in_one_cell, by_method.values())]
        for name, by_method in sets.items()
    ]
    return Grid(f"By set: {_SHARES_TITLE}", ["Set", "Cases", *methods], rows)


def _in_one_cell(figures: Shares | Summary) -> str:
    shares = (figures.right, figures.declined, figures.wrong)
    return " / ".join(f"{100 * share.value:.0f}" for share in shares if share)


def _needed_facts(kinds: Mapping[str, KindSummary], tested: str) -> Grid:
    rows: list[list[Cell]] = [
        [name, kind.cases, kind.right, kind.fooled, kind.facts_kept]
        for name, kind in kinds.items()
        if kind.facts_kept
    ]
    columns = ["Kind", "Cases", "Right", "Fooled", "Facts kept"]
    return Grid(f"Needed facts, under {tested}", columns, rows)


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
    shown = _SHARES | {measure: _TITLES[measure] for measure in measures}
    by_measure = {method: [getattr(whole[method], m) for m in shown] for method in whole}
    plots = [Plot("The methods side by side", list(shown.values()), by_measure)]
    if len(parts) > 1:
        by_part = {method: [part[method].right for part in parts.values()] for method in whole}
        plots.append(Plot("Right, by part", list(parts), by_part))
    note = (
        "Gain is in right answers, over no filter on the same cases. Every third case is held out."
    )
    sections = [Section(name, note, [grid for grid in (*grids, _costs(whole)) if grid.rows], plots)]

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
