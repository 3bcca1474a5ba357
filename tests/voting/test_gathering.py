import numpy as np
import orjson
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.fact_sheets import Result, SheetJudge, gather, sheet, sheets
from tts_rag import LLMError
from tts_rag.journal import Journal
from tts_rag.scoring.rules import ballot_rule, default_rule, paper_rule
from tts_rag.voting.evidence import Evidence
from tts_rag.voting.outcome import Outcome
from tts_rag.voting.verdicts import verdicts_of

# "Y=1" and "y=1" are one claim in two wordings, so merging is exercised too.
facts = st.lists(st.from_regex(r"[xyXY]=[123]", fullmatch=True), max_size=4).map(" ".join)
pages = st.lists(st.tuples(facts, st.sampled_from("pqrstu")), min_size=2, max_size=6)


def sources_of(pages):
    return [sheet(f"s{n}", text, origin=origin) for n, (text, origin) in enumerate(pages)]


@given(pages, facts, st.booleans())
def test_rewriting_a_source_never_changes_the_claims_it_is_scored_on(
    pages, rewritten, leave_one_out
):
    assume(len({origin for _, origin in pages}) > 1)

    def scored_claims(text):
        evidence = gather(sources_of([(text, pages[0][1]), *pages[1:]]), leave_one_out)
        return [evidence.claims[claim] for claim in np.flatnonzero(evidence.table.scored[0])]

    assert scored_claims(pages[0][0]) == scored_claims(rewritten)


def test_a_source_is_scored_on_its_peers_claims_each_once():
    evidence = gather(sheets(a="y=1 own=1", b="y=1 x=2", c="Y=1"))

    scored = [evidence.claims[claim] for claim in np.flatnonzero(evidence.table.scored[0])]

    assert [claim.text.lower() for claim in scored if not claim.negates] == ["y=1", "x=2"]


@given(pages, st.randoms(), st.sampled_from([default_rule, ballot_rule, paper_rule]), st.booleans())
def test_source_order_changes_nothing(pages, chance, rule, leave_one_out):
    sources = sources_of(pages)

    one = Result(sources, rule, leave_one_out=leave_one_out)
    other = Result(chance.sample(sources, len(sources)), rule, leave_one_out=leave_one_out)

    assert (one.status, one.standing, one.verdicts) == (
        other.status,
        other.standing,
        other.verdicts,
    )


@given(pages, st.booleans())
def test_renaming_sources_changes_no_decision(pages, leave_one_out):
    one = Result(sources_of(pages), leave_one_out=leave_one_out)
    other = Result(sources_of(pages[::-1]), leave_one_out=leave_one_out)

    kept = [[verdict.kept for verdict in result.verdicts.values()] for result in (one, other)]
    assert (one.status, one.standing, kept[0]) == (other.status, other.standing, kept[1][::-1])


def test_a_failed_judge_call_is_no_stance():
    journal = Journal()

    sources = sheets(a="y=2", b="y=2", c="y=1")

    result = Result(sources, judge=SheetJudge({"c"}), journal=journal)

    assert result.status == "corroborated"
    assert (result.verdicts["c"].kind, result.verdicts["c"].kept) == ("not judged", False)
    assert all("c" not in claim.stances for claim in result.outcome.claims)
    assert journal.warnings == [
        "Source c was not judged and is left out. The reply was unreadable."
    ]


def test_a_failed_judge_call_that_could_tip_the_ballot_fails_the_question():
    with pytest.raises(LLMError, match="Could not read c, which may change the answer"):
        gather(sheets(a="y=1", b="y=2", c="y=2"), judge=SheetJudge({"c"}))


def test_when_no_source_can_be_judged_the_question_fails():
    with pytest.raises(LLMError, match="unreadable"):
        gather(sheets(a="y=1", b="y=2"), judge=SheetJudge({"a", "b"}))


@pytest.mark.parametrize(
    "sources",
    [[], sheets(a="nothing"), [sheet("a", "y=1", date="2020"), *sheets(b="y=1", c="y=2")]],
)
def test_saved_evidence_gives_the_same_verdicts(sources):
    evidence = gather(sources)

    restored = Evidence.from_dict(orjson.loads(orjson.dumps(evidence.to_dict())))

    assert restored.claims == evidence.claims
    assert verdicts_of(Outcome.under(default_rule, restored, False)) == verdicts_of(
        Outcome.under(default_rule, evidence, False)
    )
