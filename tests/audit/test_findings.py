"""Grouping, rulings and track records, on links that are given."""

import itertools

import pytest

from tts_rag import Settings, Source
from tts_rag.audit.grouping import Dispute, disputes_of, merged
from tts_rag.audit.ruling import rule_on
from tts_rag.audit.seeding import fact_of
from tts_rag.audit.sentences import Assertion, Link, Sentence
from tts_rag.audit.standing import track_records, trust_settings
from tts_rag.filing.editions import Edition
from tts_rag.filing.trust import with_trust
from tts_rag.records import Passage

OLD, NEW = Edition("fees", True, ("new",), "2019"), Edition("fees", False, (), None)
ARCHIVED = Edition("faq", True, (), "2019")


def says(source_id, value, date=None, text=None, edition=None, **details):
    quote = Passage(text or f"{source_id}: {value}", "line 1")
    source = Source(source_id, "", date=date, **details)
    return Assertion(Sentence(source, quote, quote, quote.text, "en", edition), value)


def dispute(*assertions):
    pairs = itertools.combinations(assertions, 2)
    (found,) = disputes_of([Link(one, other, one.value == other.value) for one, other in pairs])
    return found


def conflict(*assertions, prefer_newest=False):
    return rule_on(dispute(*assertions), prefer_newest)


def verdict(*assertions, **options):
    found = conflict(*assertions, **options)
    return found.ruling, sorted(fix.source_id for fix in found.to_fix)


def pages(found):
    return [[assertion.sentence.source.id for assertion in side] for side in found.sides]


def test_a_chain_of_pairs_is_one_finding_with_a_side_for_each_value():
    a, b, c, d, e = map(says, "abcde", ["2 weeks", "30 days", "14 days", "30 days", "9 days"])
    links = [Link(a, b, False), Link(b, c, False), Link(b, d, True), Link(c, e, False)]

    assert list(map(pages, disputes_of(links))) == [[["a", "c"], ["b", "d"], ["e"]]]


def test_a_notice_that_gives_both_values_is_on_neither_side():
    old, new, notice = says("old", "4"), says("new", "5"), says("notice", None).sentence
    seconds = [Link(each, Assertion(notice, each.value), True) for each in (old, new)]

    assert list(map(pages, disputes_of([Link(old, new, False), *seconds]))) == [[["old"], ["new"]]]


@pytest.mark.parametrize(("likeness", "disputes"), [(0.6, 2), (0.85, 1)])
def test_only_a_sure_clash_joins_two_disputes(likeness, disputes):
    a, b, c, d = map(says, "abcd", "1234")
    links = [Link(b, c, False, likeness), Link(a, b, False, 0.9), Link(c, d, False, 0.9)]

    assert len(disputes_of(links)) == disputes


def test_a_denial_has_two_sides():
    a, b, c = (says(name, None) for name in "abc")

    (found,) = disputes_of([Link(a, b, False), Link(b, c, True)])

    assert pages(found) == [["a"], ["b", "c"]]


def test_archived_pages_never_prevail_and_need_no_fix():
    archived = says("old", "4", "2024", edition=OLD), says("faq", "4", "2025", edition=ARCHIVED)

    found = conflict(*archived, says("new", "5", "2020", edition=NEW), prefer_newest=True)

    assert [(side.value, side.outcome) for side in found.sides] == [
        ("5", "prevailed"),
        ("4", "older"),
    ]
    assert (found.kind, found.heading) == ("changed between editions", "Changed in new")


def test_current_pages_that_repeat_a_replaced_value_are_stale_however_many_or_new():
    editions = says("old", "4", "2022", edition=OLD), says("new", "5", "2024", edition=NEW)

    found = conflict(*editions, says("wiki", "4", "2025"), says("faq", "4"))

    assert (found.kind, found.ruling) == ("current pages disagree", "older")
    assert found.heading == "Fix wiki and faq"


def test_a_replaced_value_is_stale_even_while_the_others_are_undecided():
    found = conflict(
        says("old", "4", edition=OLD), says("new", "5", edition=NEW), says("wiki", "6")
    )

    assert [(side.value, side.outcome) for side in found.sides] == [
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


def test_a_trusted_page_outweighs_two_others():
    assertions = says("a", "4", trust=3), says("b", "5"), says("c", "5")

    assert verdict(*assertions) == ("less trusted", ["b", "c"])


@pytest.mark.parametrize("shared", [{"origin": "wiki"}, {"text": "It is 4."}])
def test_one_origin_or_one_sentence_has_one_vote(shared):
    found = conflict(says("a", "4", **shared), says("b", "4", **shared), says("c", "5"))

    assert found.ruling == "undecided"
    assert [quote.shares_vote_with for quote in found.sides[0].quotes] == [None, "a"]


def test_a_question_joins_the_conflict_that_it_ran_into():
    a, b, c = says("a", "4"), says("b", "5"), says("c", "6")
    found = Dispute(((a,), (b,)))
    asked = [Dispute(((b,), (a,)), questions=("Why?",)), Dispute(((a,), (c,)), questions=("How?",))]

    assert [(each.sides, each.questions) for each in merged([found], asked)] == [
        (found.sides, ("Why?",)),
        (((a,), (c,)), ("How?",)),
    ]


@pytest.mark.parametrize("odd", ['wiki/"新" [draft]\\x.md', "*", "?"])
def test_suggested_trust_loads_as_settings_and_lowers_only_the_loser(odd, tmp_path):
    assertions = says("a", "4"), says("b", "4"), says(odd, "5")
    sources = [assertion.sentence.source for assertion in assertions]
    records = track_records(sources, [], [conflict(*assertions)])
    path = tmp_path / "trust.toml"

    path.write_text(trust_settings(records, {"hr": 3.0}), encoding="utf-8")

    trust = Settings.load(path).trust
    assert [with_trust(s, trust).trust for s in (*sources, Source("hr", ""))] == [1, 1, 0.5, 3]


@pytest.mark.parametrize(
    ("rivals", "expected"),
    [
        ([says("b", "4"), says("c", "5")], [["a", "b"], ["c"]]),
        ([says("copy", "4", text="a: 4"), says("c", "5")], [["a"], ["c"]]),
        ([says("faq", "4", edition=ARCHIVED), says("c", "5")], [["a"], ["c"]]),
        ([says("faq", "5", edition=ARCHIVED)], []),
        ([says("c", "5", origin="a")], []),
        ([says("b", "4"), says("news", "5", "2025")], []),
    ],
    ids=["peers", "copy", "archived backer", "archived rival", "one origin", "newer dissenter"],
)
def test_only_independent_pages_in_force_seed_the_record(rivals, expected):
    fact = fact_of(dispute(says("a", "4", "2020"), *rivals))

    assert [[source.id for source, _ in side] for side in fact] == expected
