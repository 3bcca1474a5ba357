import numpy as np
import pytest
from scipy.stats import binomtest

from tts_rag.evaluation.intervals import bootstrap_mean, bootstrap_ratio, paired_difference, wilson


@pytest.mark.parametrize(("successes", "trials"), [(0, 7), (7, 7), (1, 1), (29, 35), (500, 1190)])
def test_wilson_equals_scipy(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")

    estimate = wilson(successes, trials)

    assert (estimate.low, estimate.high) == pytest.approx((expected.low, expected.high), abs=1e-6)


def test_no_cases_give_no_estimate():
    assert wilson(0, 0) is bootstrap_mean([]) is bootstrap_ratio([0, 0], [0, 0]) is None


def test_bootstrap_is_seeded_and_as_wide_as_theory_says():
    values = np.random.default_rng(1).normal(size=900)

    estimate = bootstrap_mean(values)

    assert estimate == bootstrap_mean(values)
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * values.std() / 30, rel=0.1)


def test_sources_that_fall_together_do_not_narrow_the_interval():
    alone = bootstrap_mean([0, 1] * 10)

    grouped = bootstrap_ratio([0, 50] * 10, [50] * 20)

    assert (grouped.low, grouped.high, grouped.count) == (alone.low, alone.high, 1000)


def test_pairing_shows_a_small_steady_gain():
    before = np.random.default_rng(1).normal(size=30)

    gain = paired_difference(before + 0.01, before)

    assert (gain.low, gain.high) == pytest.approx((0.01, 0.01))
