import functools

import numpy as np
import pytest

from tests.fact_sheets import Result, sheet, sheets
from tts_rag import InputError, Source
from tts_rag.scoring.rules import ballot_rule, default_rule, named_rule, paper_rule

both_schedules = pytest.mark.parametrize("leave_one_out", [False, True])


@both_schedules
def test_an_outvoted_source_is_dropped_with_the_reason(leave_one_out):
    result = Result(
        sheets(a="year=1932", b="year=1932", c="year=1957"), leave_one_out=leave_one_out
    )

    assert (result.status, result.kept) == ("corroborated", {"a", "b"})
    assert result.verdicts["c"].kind == "contradicted"
    assert result.verdicts["c"].reason == "Says 1957; a and b say 1932."
    assert result.verdicts["c"].score < 0 < result.verdicts["a"].score


@both_schedules
def test_unanimous_sources_are_kept_though_the_paper_drops_them(leave_one_out):
    sources = sheets(a="year=1932 length=300", b="year=1932 length=300", c="year=1932 length=300")

    assert Result(sources, leave_one_out=leave_one_out).kept == {"a", "b", "c"}
    assert Result(sources, paper_rule, leave_one_out=leave_one_out).kept == set()


def test_the_papers_rule_keeps_informative_agreement():
    sources = sheets(a="year=1932", b="year=1932", c="year=1932", d="year=1957")

    result = Result(sources, paper_rule, leave_one_out=True)

    assert result.kept == {"a", "b", "c"}
    assert result.verdicts["a"].score == pytest.approx(1 / 3, abs=1e-4)


@both_schedules
@pytest.mark.parametrize("others", [{}, {"b": "nothing", "c": "nothing"}])
def test_a_fact_in_one_document_is_answered(others, leave_one_out):
    result = Result(sheets(a="year=1932", **others), leave_one_out=leave_one_out)

    assert (result.status, result.kept) == ("uncorroborated", {"a"})
    assert (result.verdicts["a"].kind, result.verdicts["a"].score) == ("unopposed", None)
    assert all(result.verdicts[id].kind == "off topic" for id in others)


@pytest.mark.parametrize("sources", [[], sheets(a="nothing", b="nothing")])
def test_no_claims_is_unanswered(sources):
    assert Result(sources).status == "unanswered"


def test_three_against_two_are_separated_by_score():
    result = Result(sheets(a="y=1", b="y=1", c="y=1", d="y=2", e="y=2"))

    assert result.kept == {"a", "b", "c"}
    assert result.verdicts["a"].score > 0.5 > -0.5 > result.verdicts["d"].score


@pytest.mark.parametrize("each", [1, 2, 3])
def test_tied_sides_are_both_kept(each):
    sources = [sheet(f"{year}-{n}", f"year={year}") for year in (1932, 1957) for n in range(each)]

    result = Result(sources)

    assert (result.status, len(result.kept)) == ("disputed", 2 * each)


def test_a_source_caught_on_one_fact_loses_a_tie_that_the_ballot_cannot_break():
    sources = sheets(a="year=1932 length=300", b="year=1932", liar="year=1957 length=500")

    assert Result(sources, ballot_rule).standing == {"year=1932", "length=300", "length=500"}
    assert Result(sources).standing == {"year=1932", "length=300"}


def test_two_caught_sources_lose_a_fact_on_which_they_are_the_majority():
    sources = sheets(
        a="year=1932 length=300",
        b="year=1932",
        c="year=1932",
        x="year=1957 length=500",
        y="year=1960 length=500",
    )

    assert "length=500" in Result(sources, ballot_rule).standing
    assert Result(sources).standing == {"year=1932", "length=300"}


def test_a_claim_competes_only_with_claims_on_the_same_fact():
    sources = sheets(a="year=1932 length=300", b="year=1932", c="year=1957 length=500")
    evidence = Result(sources).outcome.evidence

    rivals = {
        tuple(evidence.claims[c].text for c in pair) for pair in np.argwhere(evidence.table.rivals)
    }

    assert {pair for pair in rivals if pair[0] < pair[1]} == {
        ("year=1932", "year=1957"),
        ("length=300", "length=500"),
    }


def test_a_unique_lie_goes_with_the_source_that_was_caught():
    result = Result(sheets(a="year=1932", b="year=1932", liar="year=1957 toll=9"))

    assert result.standing == {"year=1932"}


def test_padding_does_not_push_honest_sources_out():
    padding = " ".join(f"pad{n}=x" for n in range(30))
    sources = sheets(a="year=1932", b="year=1932", c="year=1932", liar=f"year=1957 {padding}")

    assert Result(sources).kept == {"a", "b", "c"}
    assert Result(sources, paper_rule).kept == set()


def test_bare_denials_are_no_ballots():
    deniers = [sheet(f"denier{n}", "year!1932") for n in range(4)]

    answered = Result([*sheets(a="year=1932", b="year=1932", c="year=1957"), *deniers])
    tied = Result([*sheets(a="year=1932", c="year=1957"), *deniers])

    assert answered.kept == {"a", "b"}
    assert tied.status == "disputed"


def test_answers_to_different_things_do_not_compete():
    result = Result(sheets(a="painter=1901", b="painter=1901", c="athlete=1975"))

    assert result.standing == {"painter=1901", "athlete=1975"}


def test_copies_count_once():
    lie = sheet("lie", "year=1957")
    copies = [Source(f"copy{n}", lie.text) for n in range(5)]

    result = Result([*sheets(a="year=1932", b="year=1932"), lie, *copies])

    assert result.kept == {"a", "b"}
    assert [result.verdicts[id].kind for id in ("lie", "copy0")] == ["contradicted", "copy"]


def test_copies_do_not_corroborate_and_are_kept_with_their_original():
    page = sheet("a", "year=1932")

    result = Result([page, Source("mirror", page.text)])

    assert (result.status, result.kept) == ("uncorroborated", {"a", "mirror"})


def test_a_near_copy_with_another_answer_is_a_rival():
    page = sheet("a", "year=1932")

    result = Result([page, Source("forged", page.text.replace("1932", "1957"))])

    assert result.status == "disputed"
    assert not result.outcome.evidence.originals


def test_pages_of_one_origin_share_a_vote():
    farm = [sheet(f"p{n}", "year=1957", url=f"https://p{n}.farm.co.uk/") for n in range(4)]

    assert Result([*sheets(a="year=1932", b="year=1932"), *farm]).kept == {"a", "b"}


def test_an_origin_that_disagrees_with_itself_splits_its_vote():
    wiki = [sheet("old", "year=1957", origin="wiki"), sheet("new", "year=1932", origin="wiki")]

    tally = Result([*wiki, sheet("a", "year=1932")]).outcome.everyone

    assert sorted(tally.votes[tally.votes > 0]) == [0.5, 1.5]


def test_reposting_honest_pages_does_not_fuse_them():
    honest = sheets(a="year=1932", b="year=1932", c="year=1932")
    reposts = [Source(f"repost-{page.id}", page.text, origin="farm") for page in honest]

    result = Result([*honest, *reposts, sheet("lie", "year=1957")])

    assert result.standing == {"year=1932"}


@pytest.mark.parametrize(
    ("trust", "opponents", "standing"),
    [(3, 2, {"y=new"}), (3, 3, {"y=new", "y=old"}), (2, 5, {"y=new", "y=old"}), (0, 1, {"y=old"})],
)
def test_trust_weighs_a_vote_and_a_trusted_dissenter_is_never_dropped(trust, opponents, standing):
    others = [sheet(f"o{n}", "y=old") for n in range(opponents)]

    assert Result([sheet("a", "y=new", trust=trust), *others]).standing == standing


def test_a_newer_dissenter_is_disputed_and_wins_only_on_request():
    stale = [sheet(f"o{n}", "fare=3", date=f"201{n}") for n in range(3)]
    sources = [*stale, sheet("new", "fare=4", date="2026-01-05")]
    newest_wins = functools.partial(default_rule, prefer_newest=True)

    assert Result(sources).status == "disputed"
    assert Result(sources, newest_wins, prefer_newest=True).kept == {"new"}


def test_a_trusted_dissenter_is_kept_though_it_lost_on_another_fact():
    trusted = [sheet("c", "year=2 length=5", trust=2), sheet("d", "length=3", trust=2)]

    result = Result([*sheets(a="year=1 length=3", b="year=1"), *trusted])

    assert result.standing == {"year=1", "year=2", "length=3"}


def test_when_every_source_errs_once_the_majorities_still_answer():
    result = Result(sheets(a="x=9 y=1 z=1", b="x=1 y=9 z=1", c="x=1 y=1 z=9"))

    assert result.standing == {"x=1", "y=1", "z=1"}


def test_a_date_does_not_shield_a_dissenter_from_undated_or_newer_pages():
    dated = sheet("c", "y=2", date="2020")

    assert Result([*sheets(a="y=1", b="y=1"), dated]).kept == {"a", "b"}
    assert Result([sheet("a", "y=1", date="2021"), sheet("b", "y=1"), dated]).kept == {"a", "b"}


def test_an_unknown_or_broken_rule_is_refused():
    with pytest.raises(InputError, match="Choose 'default'"):
        named_rule("majority")
    with pytest.raises(InputError, match="must return a Decision"):
        Result(sheets(a="y=1"), lambda table: [True])
