import pytest

from tests.track_record.helpers import fact, scores_of, steady, weights
from tts_rag import Source
from tts_rag.track_record.scores import WinRates


def test_steady_liars_together_weigh_less_than_one_honest_origin():
    a, x, y, newcomer = weights(steady(24), "axyn")

    assert (a, newcomer) == (1, 1)
    assert 0 < x + y < 0.8
    assert scores_of(steady(24)).standing("x").summary == "outvoted on 12 of 12 earlier facts"


def test_one_lost_fact_costs_nothing():
    assert weights([*steady(24), fact("abc", "n")], "n") == [1]


def test_good_conduct_buys_no_more_than_one_vote():
    assert weights([fact("sa", "x") for _ in range(200)] + steady(24), "s") == [1]


def test_a_pair_cannot_ruin_a_record_as_it_could_a_win_rate():
    facts = [fact("pq", "v") for _ in range(40)]

    assert weights(facts, "v") == [1]
    assert weights(facts, "v", kind=WinRates) < [0.1]


def test_a_ring_that_confirms_only_itself_falls_though_it_wins_its_votes():
    facts = steady(30, "abcdef") + [fact("pq", honest) for honest in "abcdef" * 5]

    assert weights(facts, "abcdef") == [1] * 6
    assert max(weights(facts, "pq")) < 0.5


def test_throwaway_names_cannot_outvote_an_origin_into_a_bad_record():
    facts = [fact([f"one {n}", f"two {n}"], "v") for n in range(40)]

    assert weights(facts, "v") == [1]


def test_peers_that_have_only_been_lucky_lower_nobody():
    lucky = [fact(*sides) for sides in [("abc", "v")] * 3 + [("ab", "c"), ("ac", "b"), ("bc", "a")]]

    assert weights(lucky, "v") == [1]


def test_an_old_record_fades():
    fresh, old, older = (weights(steady(24), "x", age=age)[0] for age in (0, 1.5, 4))

    assert fresh < old < older == 1


def test_a_trusted_origin_tells_against_the_majority_that_opposes_it():
    assert weights([fact("pq", "t") for _ in range(20)], "pqt") == [1, 1, 1]
    p, q, t = weights([fact("pq", "t", t=5) for _ in range(20)], "pqt")
    assert p == q < 0.5 < t


def test_a_source_with_a_trust_keeps_it_whatever_its_record():
    scores = scores_of(steady(24), feedback=[("x", "x", "wrong")])

    assert scores.weight(Source("x", "", trust=2)) == 1 > scores.weight(Source("x", ""))


@pytest.mark.parametrize(
    ("label", "page", "sibling"), [("right", 1, 1), ("out of date", 0.25, 1), ("wrong", 0.125, 0.5)]
)
def test_only_being_wrong_tells_against_an_origins_other_pages(label, page, sibling):
    scores = scores_of([], feedback=[("wiki", "old", label)])

    found = [scores.weight(Source(name, "", origin="wiki")) for name in ("old", "other")]

    assert found == [page, sibling]


def test_each_source_marked_right_helps_its_origin_back_to_a_whole_vote():
    marks = [("x", f"page {n}", "right") for n in range(6)]

    none, one, six = (weights(steady(24), "x", feedback=marks[:n])[0] for n in (0, 1, 6))

    assert none < one < six == 1
    assert weights(steady(24), "y", feedback=marks[:1]) < [0.1]
