import numpy as np
import pytest

from tts_rag.evaluation.methods import compared_rules
from tts_rag.evaluation.simulation.game import Claim, Page, World, judge_pages
from tts_rag.evaluation.simulation.incentives import simulate
from tts_rag.evaluation.simulation.strategies import HONEST, STRATEGIES
from tts_rag.scoring.table import Decision

LIES = [name for name in STRATEGIES if name not in (HONEST, "echo", "plagiarism")]
ONE_FACT = World(facts=1, context=range(0), honest=(), strategists=())


@pytest.fixture(scope="module")
def simulation():
    return simulate(compared_rules(), trials=150)


@pytest.mark.parametrize("rival", ["ballot", "paper"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_strategy_gets_a_false_claim_past_the_default_more_often(simulation, strategy, rival):
    payoffs = simulation.payoffs[strategy]

    # One trial is chance: the paper's rule often keeps no source, and so passes no claim at all.
    slack = 1.5 / simulation.trials if rival == "paper" else 0
    assert payoffs["default"].false_claim.value <= payoffs[rival].false_claim.value + slack
    assert payoffs["default"].true_claim.value > 0.95


@pytest.mark.parametrize("strategy", LIES)
def test_lying_lowers_the_score_and_the_chance_of_being_cited(simulation, strategy):
    payoff = simulation.payoffs[strategy]["default"]

    assert payoff.score_gain.high < 0
    assert payoff.cited_gain.high < -0.25


def test_a_rule_that_rewards_lying_is_reported():
    def rewards_loners(table):
        alone = (table.drafted > 0) & ((table.drafted > 0).sum(axis=0) == 1)
        return Decision(alone.any(axis=1), alone.sum(axis=1).astype(float))

    found = simulate({"mine": rewards_loners}, trials=20).beats_honesty

    clear = {(advantage.strategy, advantage.measure) for advantage in found if advantage.clear}
    assert {("liars", "score"), ("liars", "cited")} <= clear
    assert not {HONEST, "deniers"} & {advantage.strategy for advantage in found}


def test_the_seed_decides_everything():
    rules = {"default": compared_rules()["default"]}

    first, again, other = (simulate(rules, 3, seed).payoffs for seed in (1, 1, 2))

    assert first == again != other


def test_a_source_is_scored_only_on_what_other_voters_drafted():
    truth, lie = Page({Claim(0, 0): 1.0}), Page({Claim(0, 1): 1.0}, copies=1)

    table, true, false = judge_pages(ONE_FACT, [lie, truth, truth], 0, np.random.default_rng(0))

    assert table.voters.tolist() == [0, 0, 1, 2]
    assert table.scored.astype(int).tolist() == [[1, 0, 1, 0]] * 2 + [[1, 1, 1, 1]] * 2
    assert table.stances.tolist() == [[-1, 1, 1, -1]] * 2 + [[1, -1, -1, 1]] * 2
    assert (true.nonzero()[0].tolist(), false.nonzero()[0].tolist()) == ([0], [1])


def test_the_judge_misreads_as_often_as_it_is_told():
    pages = [Page({Claim(0, 0): 1.0})] * 2000

    table, _, _ = judge_pages(ONE_FACT, pages, 0.1, np.random.default_rng(0))

    assert (table.stances != [1, -1]).mean() == pytest.approx(0.1, abs=0.02)
