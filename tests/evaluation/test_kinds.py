import orjson
import pytest

from tts_rag import Answer, Citation, Claim, Verdict
from tts_rag.evaluation.cases import read_cases
from tts_rag.evaluation.kinds import CaseKind, Needs

VERSION = Needs(CaseKind.VERSION, (("55",),), stale=("30",))
STEPS = Needs(CaseKind.PROCEDURE, (("open",), ("sign",), ("send",)))
OPEN = Needs(CaseKind.OPEN, (("140",), ("45", "forty-five")), wrong=("12 euros",))


def answer(text, status="corroborated", citations=(), claims=(), verdicts=()):
    return Answer(text, status, citations, claims, verdicts)


@pytest.mark.parametrize(
    ("needs", "given", "right", "fooled"),
    [
        (VERSION, answer("55 [30]"), True, False),
        (VERSION, answer("55 or 30", "disputed"), True, False),
        (VERSION, answer("30 or 55", "disputed"), False, False),
        (VERSION, answer("55 [1]\nEarlier (2019): 30 [2]", "uncorroborated"), True, False),
        (VERSION, answer("55 or 30 [1]\nEarlier (2019): 30 [2]"), False, False),
        (VERSION, answer("55 [1]\nAlso: 30 [2]"), False, False),
        (VERSION, answer("30 [1]\nEarlier (2019): 55 [2]"), False, False),
        (VERSION, answer("Earlier (2019): 30 [1]"), False, True),
        (VERSION, answer("30"), False, True),
        (VERSION, answer("55" + " and so on" * 100), False, False),
        (STEPS, answer("Open it, sign it, send it."), True, False),
        (STEPS, answer("Open it, send it, sign it."), False, False),
        (OPEN, answer("140 spaces at forty-five euros"), True, False),
        (OPEN, answer("140 spaces at 45 or 12 euros", "disputed"), False, True),
    ],
)
def test_each_kind_is_graded_by_its_own_needs(needs, given, right, fooled):
    grade = needs.grade(given)

    assert (grade.right, grade.fooled) == (right, fooled)


def test_a_falsehood_shown_as_one_side_of_a_dispute_is_not_repeated_as_fact():
    claims = (Claim("It costs 12 euros.", {"a": "contradict"}),)
    verdicts = (Verdict("a", True, None, "disputed", ""),)

    grade = OPEN.grade(answer("45 or 12 euros", "disputed", (), claims, verdicts))

    assert (grade.fooled, grade.facts) == (False, 1)


def test_a_comparison_must_cite_each_side():
    needs = Needs(CaseKind.COMPARISON, (("2",), ("5",)), cites=(("a.md",), ("b.md",)))
    a, b, other = (Citation(1, f"drive/{name}.md", "") for name in ("a", "b", "ab"))

    assert needs.grade(answer("2 and 5", citations=(a, b))).right
    assert not needs.grade(answer("2 and 5", citations=(a, other))).right


def test_a_case_with_a_wrong_kind_or_no_needs_names_the_fix(tmp_path):
    rows = [{"kind": "Open", "needed": ["a", ["b", 3]]}, {"kind": "essay"}, {"kind": "version"}]
    path = tmp_path / "cases.jsonl"
    path.write_bytes(b"\n".join(orjson.dumps({"question": "Why?", **row}) for row in rows))

    good, unknown, empty = read_cases(path)

    assert good.needs == Needs(CaseKind.OPEN, (("a",), ("b", "3")))
    assert "Choose from fact" in unknown.error
    assert '"needed" is missing' in empty.error
