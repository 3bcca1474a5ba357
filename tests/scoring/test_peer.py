from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tts_rag.scoring.peer import mean_scores, pair_scores

stance_grids = arrays(
    np.int64, st.tuples(st.integers(2, 5), st.integers(2, 8)), elements=st.sampled_from([-1, 0, 1])
)


def stances(signs):
    return np.array([{"+": 1, "-": -1, ".": 0}[sign] for sign in signs])


def score_by_the_formula(own, peer):
    def agree(one, other):
        return int(one == other != 0)

    claims = range(len(own))
    draws = list(permutations(claims, 2))
    return np.mean(
        [agree(own[k], peer[k]) - agree(own[a], peer[b]) for k in claims for a, b in draws]
    )


@given(stance_grids)
def test_closed_form_equals_the_plain_loop(grid):
    expected = [score_by_the_formula(grid[0], peer) for peer in grid[1:]]

    assert pair_scores(grid[0], grid[1:]) == pytest.approx(expected)


@given(stance_grids, st.sampled_from([-1, 0, 1]))
def test_a_constant_reporter_scores_zero(peers, stance):
    assert not pair_scores(np.full(peers.shape[1], stance), peers).any()


@pytest.mark.parametrize(
    ("own", "peer", "score"), [("+-", "+-", 1), ("-+", "+-", -1), ("--", "+-", 0), ("++", "++", 0)]
)
def test_known_scores(own, peer, score):
    assert pair_scores(stances(own), stances(peer)[None]) == [score]


def test_one_claim_gives_no_score():
    assert np.isnan(pair_scores(stances("+"), stances("+")[None])).all()


def test_mean_weighs_peers_and_skips_missing_ones():
    scores = np.array([[np.nan, 1, -1], [np.nan, np.nan, np.nan]])

    first, second = mean_scores(scores, np.array([5.0, 3.0, 1.0]))

    assert first == 0.5
    assert np.isnan(second)
