"""Grouping, rulings and track records, on matches that are given."""

import itertools

import pytest

from tts_rag import Settings, Source
from tts_rag.audit.clashes import Match, Sentence
from tts_rag.audit.grouping import Dispute, Assertion, disputes_of, merged
from tts_rag.audit.ruling import rule_on
from tts_rag.audit.standing import track_records, trust_settings
from tts_rag.records import Passage


def says(source_id, value, date=None, text=None, **details):
    quote = Passage(text or f"In {source_id} it is {value}.", "line 1")
    return Assertion(Sentence(Source(source_id, "", date=date, **details), quote, "en"), value)


def conflicts(*assertions, prefer_newest=False):
    matches = [
        Match(m, n, one.value == other.value, (one.value, other.value), 0.9)
        for (m, one), (n, other) in itertools.combinations(enumerate(assertions), 2)
    ]
    disputes = disputes_of([assertion.sentence for assertion in assertions], matches)
    return [rule_on(dispute, prefer_newest) for dispute in disputes]


def verdict(*assertions, **options):
    (conflict,) = conflicts(*assertions, **options)
    return conflict.ruling, sorted(fix.source_id for fix in conflict.fixes)


def test_a_chain_of_pairs_is_one_finding_with_a_side_for_each_value():
    assertions = [
        says(*pair)
        for pair in zip(
            "abcde", ["2 weeks", "30 days", "14 days", "30 days", "9 days"], strict=True
        )
    ]
    links = [(0, 1, False), (1, 2, False), (1, 3, True), (2, 4, False)]
    matches = [
        Match(m, n, agrees, (assertions[m].value, assertions[n].value), 0.9) for m, n, agrees in links
    ]

    (dispute,) = disputes_of([assertion.sentence for assertion in assertions], matches)

    assert [[v.sentence.source.id for v in side] for side in dispute.sides] == [
        ["a", "c"],
        ["b", "d"],
        ["e"],
    ]


def test_a_notice_that_gives_both_values_is_on_neither_side():
    sentences = [says(name, None).sentence for name in ("old", "new", "notice")]
    matches = [
        Match(0, 1, False, ("4", "5"), 0.9),
        Match(0, 2, True, ("4", "4"), 0.9),
        Match(1, 2, True, ("5", "5"), 0.9),
    ]

    (dispute,) = disputes_of(sentences, matches)

    assert [len(side) for side in dispute.sides] == [1, 1]


@pytest.mark.parametrize(("likeness", "disputes"), [(0.6, 2), (0.85, 1)])
def test_only_a_sure_clash_joins_two_disputes(likeness, disputes):
    sentences = [says(name, None).sentence for name in "abcd"]
    matches = [
        Match(1, 2, False, ("2", "3"), likeness),
        Match(0, 1, False, ("1", "2"), 0.9),
        Match(2, 3, False, ("3", "4"), 0.9),
    ]

    assert len(disputes_of(sentences, matches)) == disputes


def test_a_denial_has_two_sides():
    sentences = [says(name, None).sentence for name in "abc"]
    matches = [Match(0, 1, False, None, 0.9), Match(1, 2, True, None, 0.9)]

    (dispute,) = disputes_of(sentences, matches)

    assert [len(side) for side in dispute.sides] == [1, 2]


def test_this_year_s_policy_beats_three_stale_pages():
    stale = [says("policy 2022.pdf", "€120", "2022"), says("wiki", "€120"), says("faq", "€120")]

    assert verdict(says("policy 2025.pdf", "€150", "2025"), *stale) == (
        "older",
        ["faq", "policy 2022.pdf", "wiki"],
    )


def test_a_new_page_that_repeats_a_replaced_value_is_stale_too():
    old, new = says("fees v1.pdf", "4", "2022"), says("fees v2.pdf", "5", "2024")

    assert verdict(old, new, says("wiki", "4", "2025")) == ("older", ["fees v1.pdf", "wiki"])


def test_a_replaced_value_is_stale_even_while_the_others_are_undecided():
    old, new = says("fees v1.pdf", "4", "2022"), says("fees v2.pdf", "5", "2024")

    (conflict,) = conflicts(old, new, says("wiki", "6"))

    assert [(side.value, side.outcome) for side in conflict.sides] == [
        ("5", "undecided"),
        ("6", "undecided"),
        ("4", "older"),
    ]


def test_a_lone_page_is_outvoted():
    assert verdict(says("a", "4"), says("b", "4"), says("c", "5")) == ("outvoted", ["c"])


def test_a_newer_lone_page_leaves_it_undecided_unless_the_newest_is_preferred():
    assertions = says("rules", "4", "2023"), says("guide", "4", "2024"), says("chat", "5", "2025")

    assert verdict(*assertions) == ("undecided", ["chat", "guide", "rules"])
    assert verdict(*assertions, prefer_newest=True) == ("older", ["guide", "rules"])


def test_trust_beats_votes_and_dates():
    assertions = says("a", "4", "2020", trust=2), says("b", "5", "2024"), says("c", "5"), says("d", "5")

    assert verdict(*assertions) == ("less trusted", ["b", "c", "d"])


@pytest.mark.parametrize("shared", [{"origin": "wiki"}, {"text": "It is 4."}])
def test_one_origin_or_one_sentence_has_one_vote(shared):
    assert (
        verdict(says("a", "4", **shared), says("b", "4", **shared), says("c", "5"))[0]
        == "undecided"
    )


def test_a_question_joins_the_conflict_that_it_ran_into():
    a, b, c = says("a", "4"), says("b", "5"), says("c", "6")
    found = Dispute(((a,), (b,)))

    both = merged([found], [Dispute(((b,), (a,)), ("Why?",)), Dispute(((a,), (c,)), ("How?",))])

    assert [(d.sides, d.questions) for d in both] == [
        (found.sides, ("Why?",)),
        (((a,), (c,)), ("How?",)),
    ]


def test_suggested_trust_loads_as_settings_and_lowers_only_the_loser(tmp_path):
    odd = 'wiki/"新" [draft]\\x.md'
    assertions = says("a", "4"), says("b", "4"), says(odd, "5")
    sources = [assertion.sentence.source for assertion in assertions]
    records = track_records(sources, [], [], conflicts(*assertions))
    path = tmp_path / "trust.toml"

    path.write_text(trust_settings(records, {"hr": 3.0}), encoding="utf-8")

    assert [(r.origin, r.outvoted, r.prevailed) for r in records] == [
        (odd, 1, 0),
        ("a", 0, 1),
        ("b", 0, 1),
    ]
    assert Settings.load(path).trust == {"hr": 3.0, odd: 0.5}
