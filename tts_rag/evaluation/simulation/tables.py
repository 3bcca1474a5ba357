"""A simulation as a section of a report."""

from __future__ import annotations

from tts_rag.evaluation.methods import NO_FILTER
from tts_rag.evaluation.plots import Plot
from tts_rag.evaluation.report import Cell, Grid, Number, Section
from tts_rag.evaluation.simulation.incentives import Simulation
from tts_rag.evaluation.simulation.strategies import HONEST, STRATEGIES

_SHARES = {
    "false_claim": "A false claim gets into the answer",
    "true_claim": "A true claim gets into the answer",
    "cited": "The source is cited",
}


def simulation_section(name: str, simulation: Simulation) -> Section:
    payoffs, conditions = simulation.payoffs, simulation.conditions
    rules = list(payoffs[HONEST])
    scoring = [rule for rule in rules if payoffs[HONEST][rule].score]
    palette = [NO_FILTER, *rules]
    scores: list[list[Cell]] = [
        [
            strategy,
            STRATEGIES[strategy].description,
            *(Number(by[r].score, "+.3f") for r in scoring),
        ]
        for strategy, by in payoffs.items()
    ]
    grids = [Grid("Mean score", ["Strategy", "What it does", *scoring], scores)]
    by_rule = {rule: [by[rule].score for by in payoffs.values()] for rule in scoring}
    plots = [Plot("Mean score", list(payoffs), by_rule, percent=False, palette=palette)]
    for measure, title in _SHARES.items():
        rows = [[s, *(getattr(by[rule], measure) for rule in rules)] for s, by in payoffs.items()]
        grids.append(Grid(title, ["Strategy", *rules], rows))
        by_rule = {rule: [getattr(by[rule], measure) for by in payoffs.values()] for rule in rules}
        plots.append(Plot(title, list(payoffs), by_rule, palette=palette))
    note = (
        f"{simulation.trials} questions and no model. Honest voters outnumber those that follow "
        f"the strategy. A source knows {conditions.coverage:.0%} of the facts and is mistaken on "
        f"{conditions.mistakes:.0%}; the judge misreads {conditions.judge_noise:.0%} of stances. "
        "A claim gets into the answer if it wins or ties. A rule that keeps no source is never "
        "fooled, so read the false claims beside the true ones."
    )
    return Section(f"Simulation: {name}", note, [*grids, _advantages(simulation)], plots)


def simulation_headline(name: str, simulation: Simulation) -> list[Grid]:
    """The mean scores, the false claims, and what beats honesty."""
    payoffs = simulation.payoffs
    rules = list(payoffs[HONEST])
    scoring = [rule for rule in rules if payoffs[HONEST][rule].score]
    rows: list[list[Cell]] = [
        [
            strategy,
            *(f"{score.value:+.2f}" if (score := by[rule].score) else "" for rule in scoring),
            *(f"{share.value:.1%}" if (share := by[rule].false_claim) else "" for rule in rules),
        ]
        for strategy, by in payoffs.items()
    ]
    columns = ["Strategy", *(f"Score\n{r}" for r in scoring), *(f"False claim\n{r}" for r in rules)]
    return [Grid(f"Simulation: {name}", columns, rows), _advantages(simulation)]


def _advantages(simulation: Simulation) -> Grid:
    rows: list[list[Cell]] = [
        [
            found.strategy,
            found.rule,
            found.measure,
            Number(found.gain, "+.3f" if found.measure == "score" else "+.1%"),
            "yes" if found.clear else "no",
        ]
        for found in simulation.beats_honesty
    ]
    title = "Strategies that beat honesty" if rows else "No strategy beats honesty"
    return Grid(title, ["Strategy", "Rule", "In", "By", "Beyond chance"], rows)
