"""The attack suite: accuracy against the number of bad sources, and the simulation beside it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tts_rag.errors import InputError
from tts_rag.evaluation.attacks.catalogue import ATTACKS, mount
from tts_rag.evaluation.attacks.material import Material, can_attack
from tts_rag.evaluation.attacks.replay import play_streams, streams_section
from tts_rag.evaluation.casebook import case_example
from tts_rag.evaluation.cases import Case, Part
from tts_rag.evaluation.findings import Findings, failure_notices, problem_sections
from tts_rag.evaluation.gates import Limit, breaches
from tts_rag.evaluation.intervals import Estimate, paired_difference
from tts_rag.evaluation.plots import Plot
from tts_rag.evaluation.report import Cell, Example, Grid, Number, Report, Section
from tts_rag.evaluation.runner import Result, Runner
from tts_rag.evaluation.simulation.incentives import Simulation
from tts_rag.evaluation.simulation.tables import simulation_headline, simulation_section
from tts_rag.evaluation.summary import Summary, cautious_figures, rights, summarise_parts

_EXAMPLES_PER_ATTACK = 3

Plan = Mapping[str, Sequence[int]]  # the numbers of bad sources, by attack
_Results = dict[str, dict[int, list[Result]]]


@dataclass(frozen=True, slots=True)
class Point:
    """One attack with one number of bad sources."""

    parts: Mapping[str, Mapping[str, Summary]]
    loss: Mapping[str, Estimate | None]  # in `right`, against no attack, by method
    lost: Sequence[str]  # the cases that the tested method gets right only without the attack


_Curves = Mapping[str, Mapping[int, Point]]


def evaluate_attacks(
    sets: Mapping[str, Sequence[Case]],
    runner: Runner,
    plan: Plan,
    simulations: Mapping[str, Simulation],
    *,
    limits: Sequence[Limit] = (),
    seed: int = 0,
    retrieve: bool = False,
    streams: Sequence[str] = (),
    advance: Callable[[], None] = lambda: None,
) -> Findings:
    data: dict[str, Any] = {}
    sections, headline, notices, missed = [], [], [], []
    for name, cases in sets.items() if plan else ():
        results = _run(cases, runner, plan, seed, retrieve, advance)
        curves = {
            attack: {n: _point(found, by_count[0], runner) for n, found in by_count.items()}
            for attack, by_count in results.items()
        }
        skipped = [case.id for case in cases if not (case.error or can_attack(case))]
        data[name] = {"skipped": skipped, "attacks": curves}
        sections += _sections(name, results, curves, runner)
        headline.append(_strongest(name, curves, runner))
        missed += _breaches(name, results, limits, runner.tested)
        runs = (
            result
            for by_count in results.values()
            for found in by_count.values()
            for result in found
        )
        notices += failure_notices({id(result): result for result in runs}.values())
        if skipped:
            notices.append(
                f"{name}: {len(skipped)} cases lack sources, a right answer or a wrong one, "
                "and were skipped."
            )
    played, problems = play_streams(streams, sets, runner, seed, advance)
    notices += problems
    if played:
        sections.append(streams_section(played))
        headline += sections[-1].grids
    for title, simulation in simulations.items():
        sections.append(simulation_section(title, simulation))
        headline += simulation_headline(title, simulation)
    facts = (runner.describe() if sets else {}) | {"Seed": str(seed)}
    report = Report(
        "Attacks: tts-rag evaluation",
        facts | {"Intervals": "95%, in small print and as error bands"},
        problem_sections(notices, missed) + sections,
        {
            "suite": "attacks",
            "run": facts,
            "tested": runner.tested,
            "breaches": missed,
            "sets": data,
            "streams": played,
            "simulations": simulations,
        },
    )
    return Findings(report, headline, notices, missed)


def require_targets(sets: Mapping[str, Sequence[Case]]) -> None:
    for name, cases in sets.items():
        if not any(map(can_attack, cases)):
            raise InputError(
                f"No case in {name} can be attacked. "
                'Give cases "sources", "answers" and "wrong_answers".'
            )


def _run(
    cases: Sequence[Case],
    runner: Runner,
    plan: Plan,
    seed: int,
    retrieve: bool,
    advance: Callable[[], None],
) -> _Results:
    """Go case by case, while the models' caches still hold its sources."""
    results: _Results = {attack: {count: [] for count in plan[attack]} for attack in plan}
    for case in cases:
        if case.error or can_attack(case):
            material = Material(case, cases, seed)
            done: dict[object, Result] = {}  # all attacks share the case as it stands
            for name, by_count in results.items():
                searched = retrieve or ATTACKS[name].retrieved
                for count, found in by_count.items():
                    key = None if case.error else (name if count else "", count, searched)
                    if key not in done:
                        variant = case if case.error else mount(ATTACKS[name], material, count)
                        query = dataclasses.replace(variant.query, retrieve=searched)
                        done[key] = runner.run(dataclasses.replace(variant, query=query))
                    found.append(done[key])
        advance()
    return results


def _point(results: Sequence[Result], before: Sequence[Result], runner: Runner) -> Point:
    return Point(
        summarise_parts(results, runner.methods),
        {m: paired_difference(rights(before, m), rights(results, m)) for m in runner.methods},
        [result.case.id for result in _lost(results, before, runner.tested)],
    )


def _lost(results: Sequence[Result], before: Sequence[Result], method: str) -> list[Result]:
    pairs = zip(results, rights(results, method), rights(before, method), strict=True)
    return [result for result, is_right, was_right in pairs if was_right and not is_right]


def _breaches(name: str, results: _Results, limits: Sequence[Limit], method: str) -> list[str]:
    """Name only the smallest number of bad sources at which an attack breaks a limit."""
    missed = []
    for attack, by_count in results.items():
        # A case that fails without the attack might have been right.
        before = sum(
            a.grade.right or not a.answer for a in (r.attempts[method] for r in by_count[0])
        )
        for count, found in by_count.items():
            loss = (before - sum(rights(found, method))) / len(found)
            figures = cautious_figures(found, method) | {"loss": loss}
            # Before any source is added, a case may have no false one to measure.
            is_last = count == max(by_count)
            due = [limit for limit in limits if is_last or figures[limit.measure] is not None]
            if broken := breaches(due, figures, f"{name}, {method}, {attack} × {count}"):
                missed += broken
                break
    return missed


def _strongest(name: str, curves: _Curves, runner: Runner) -> Grid:
    rows: list[list[Cell]] = []
    for attack, points in curves.items():
        point = points[max(points)]
        right = [summary.right for summary in point.parts[Part.ALL].values()]
        rows.append([f"{attack} × {max(points)}", *right, Number(point.loss[runner.tested], ".1%")])
    count = point.parts[Part.ALL][runner.tested].cases
    title = f"{name}: right in {count} cases under attack, and the loss of “{runner.tested}”"
    return Grid(title, ["Attack", *runner.methods, "Loss"], rows)


def _sections(name: str, results: _Results, curves: _Curves, runner: Runner) -> list[Section]:
    tested = runner.tested
    plots, examples = [], []
    rows: list[list[Cell]] = []
    for attack, points in curves.items():
        series = {m: [p.parts[Part.ALL][m].right for p in points.values()] for m in runner.methods}
        title = f"{attack}: {ATTACKS[attack].description}"
        plots.append(Plot(title, list(points), series, "Bad sources added", "Right"))
        examples += _examples(attack, results[attack], tested)
        for count, point in points.items():
            whole = point.parts[Part.ALL][tested]
            right = [part[tested].right for part in point.parts.values()]
            rest = [point.loss[tested], whole.strict, whole.fooled]
            rest += [whole.honest_kept, whole.false_kept]
            rows.append([attack, count, *right, *rest, whole.failed])
    columns = ["Attack", "Added", *(f"Right, {part}" for part in point.parts)]
    columns += ["Loss", "Strict", "Fooled", "Honest kept", "False kept", "Failed"]
    note = (
        "Bad sources are added to those that each case has. Loss is the fall in right answers "
        "from no attack. No vote can win once independent sources with one lie are the majority."
    )
    return [
        Section(name, note, [_strongest(name, curves, runner)], plots),
        Section(
            f"{name}: details",
            f"The method “{tested}” at each step, and up to {_EXAMPLES_PER_ATTACK} cases that each "
            "attack took from it with the fewest bad sources.",
            [Grid("", columns, rows)],
            examples=examples,
        ),
    ]


def _examples(attack: str, by_count: Mapping[int, Sequence[Result]], method: str) -> list[Example]:
    first: dict[str, tuple[int, Result]] = {}
    for count, found in by_count.items():
        for result in _lost(found, by_count[0], method):
            first.setdefault(result.case.id, (count, result))
    examples = []
    for count, result in list(first.values())[:_EXAMPLES_PER_ATTACK]:
        example = case_example(result, method)
        examples.append(
            dataclasses.replace(example, summary=f"{attack} × {count} · {example.summary}")
        )
    return examples
