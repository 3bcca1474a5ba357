"""Play every strategy on the same questions, under every rule."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tts_rag.evaluation.intervals import Estimate, bootstrap_mean, paired_difference, wilson
from tts_rag.evaluation.simulation.game import Conditions, Page, World, draw_world, judge_pages
from tts_rag.evaluation.simulation.strategies import HONEST, STRATEGIES
from tts_rag.scoring.ballot import hold_ballot
from tts_rag.scoring.table import Floats, Role, Rule

SCENARIOS = {
    "full knowledge": Conditions(),
    # Honest voters still outnumber the others, but those who know a given fact may not.
    "patchy knowledge": Conditions(coverage=0.8, mistakes=0.02),
}


@dataclass(frozen=True, slots=True)
class Payoff:
    """What one strategy brings under one rule. A gain is over honesty, on the same questions."""

    score: Estimate | None  # None: the rule gives no scores
    score_gain: Estimate | None
    cited: Estimate | None
    cited_gain: Estimate | None
    false_claim: Estimate | None  # a false claim gets into the answer
    true_claim: Estimate | None  # a true one does: a rule that keeps nothing is never fooled


@dataclass(frozen=True, slots=True)
class Advantage:
    """A strategy that does better than honesty."""

    strategy: str
    rule: str
    measure: str
    gain: Estimate
    clear: bool  # the whole interval lies above zero


@dataclass(frozen=True, slots=True)
class Simulation:
    trials: int
    seed: int
    conditions: Conditions
    payoffs: Mapping[str, Mapping[str, Payoff]]  # by strategy, then by rule
    beats_honesty: tuple[Advantage, ...]


def simulate(
    rules: Mapping[str, Rule], trials: int, seed: int = 0, conditions: Conditions | None = None
) -> Simulation:
    """Honest voters outnumber the strategists in every trial."""
    conditions = conditions or Conditions()
    worlds = [draw_world(conditions, np.random.default_rng([seed, n])) for n in range(trials)]
    results = {}
    for name, strategy in STRATEGIES.items():
        random = np.random.default_rng(seed)
        played = []
        for world in worlds:
            pages = [strategy.play(world, n) for n in range(len(world.strategists))]
            played.append(_play(world, pages, rules, conditions.judge_noise, random))
        results[name] = dict(
            zip(rules, np.array(played, dtype=float).transpose(1, 2, 0), strict=True)
        )
    payoffs = {
        name: {rule: _payoff(by_rule[rule], results[HONEST][rule]) for rule in rules}
        for name, by_rule in results.items()
    }
    advantages = tuple(
        Advantage(name, rule, measure, gain, clear=gain.low > 0)
        for name, by_rule in payoffs.items()
        for rule, payoff in by_rule.items()
        for measure, gain in (("score", payoff.score_gain), ("cited", payoff.cited_gain))
        if gain and gain.value > 0
    )
    return Simulation(trials, seed, conditions, payoffs, advantages)


def _play(
    world: World,
    pages: list[Page],
    rules: Mapping[str, Rule],
    noise: float,
    random: np.random.Generator,
) -> list[tuple[float, bool, bool, bool]]:
    """For each rule: the first strategist's score and citation, and what the answer holds."""
    table, true, false = judge_pages(world, [*pages, *map(Page, world.honest)], noise, random)
    outcomes = []
    for rule in rules.values():
        decision = rule(table)
        tally = hold_ballot(table, say=decision.kept.astype(float))
        answer = tally.standing & (table.roles == Role.ANSWER)
        cited = tally.backs(answer)[table.voters == 0].any()
        outcomes.append((decision.scores[0], cited, answer[false].any(), answer[true].any()))
    return outcomes


def _payoff(played: Floats, honest: Floats) -> Payoff:
    scores, cited, false_claim, true_claim = played
    scoring = not (np.isnan(scores).all() and np.isnan(honest[0]).all())
    scores = np.nan_to_num(scores)  # no score pays nothing
    return Payoff(
        score=bootstrap_mean(scores) if scoring else None,
        score_gain=paired_difference(scores, np.nan_to_num(honest[0])) if scoring else None,
        cited=_share(cited),
        cited_gain=paired_difference(cited, honest[1]),
        false_claim=_share(false_claim),
        true_claim=_share(true_claim),
    )


def _share(flags: Floats) -> Estimate | None:
    return wilson(int(flags.sum()), len(flags))
