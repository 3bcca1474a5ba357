import pytest

from tests.evaluation.scripted import write_cases
from tts_rag import Answer
from tts_rag.evaluation.cases import read_cases
from tts_rag.evaluation.grading import grade_answer
from tts_rag.records import Status

VALUE = {"answers": ["14 weeks"], "wrong_answers": ["3 weeks"]}
CHANGED = {"kind": "changed", "answers": ["$55"], "stale": ["$30"]}
YES = {"kind": "yes-no", "answers": ["Yes"], "wrong_answers": ["no"]}
OPEN = {"kind": "open", "answers": ["bats carry the virus"]}
STEPS = {"kind": "procedure", "answers": [], "needs": ["form", "manager"], "stale": ["fax"]}


@pytest.fixture
def graded(tmp_path):
    def graded(row, text, status="uncorroborated"):
        (case,) = read_cases(write_cases(tmp_path / "c.jsonl", [{"question": "Well?", **row}]))
        return grade_answer(case, Answer(text, Status(status), (), (), ()))

    return graded


def mark(grade):
    (name,) = (name for name in ("right", "declined", "wrong") if getattr(grade, name))
    return name


@pytest.mark.parametrize(
    ("row", "text", "expected"),
    [
        (VALUE, "14 weeks: “You get 14 weeks.” [1]", "right"),
        (VALUE, "Leave: 14: “You get 14 weeks.” [1]", "right"),
        (VALUE, "“You get 14 weeks, not 3 weeks.” [1]", "right"),
        (VALUE, "The sources disagree.\n14 weeks [1]\n3 weeks [2]", "right"),
        (VALUE, "The sources disagree.\n3 weeks [1]\n14 weeks [2]", "wrong"),
        (VALUE, "“Not 3 weeks but 14 weeks.” [1]", "wrong"),
        (VALUE, "Two days: “Ask two days ahead for your 14 weeks.” [1]", "wrong"),
        (VALUE, "It depends [1]. It is 14 weeks [2].", "wrong"),
        (VALUE, "By law [1][2], it is 14 weeks [3].", "right"),
        (VALUE, "so " * 133 + "14 weeks", "wrong"),
        (VALUE, "114 weeks", "wrong"),
        (VALUE, "2.14 weeks", "wrong"),
        ({"answers": ["1"]}, "Two [1]", "wrong"),
        ({"answers": ["48000"]}, "48,000 people", "right"),
        ({"answers": ["5%"]}, "5 percent", "right"),
        ({"answers": ["5%"]}, "$5", "wrong"),
        ({"answers": ["Pogačar"]}, "POGACAR", "right"),
        ({"answers": ["70 个"]}, "共有７０个议席", "right"),
        ({"answers": ["1973 or so"], "wrong_answers": ["1973"]}, "1973 or so", "right"),
        ({"kind": "trivia", "answers": ["7"]}, "7", "right"),
        (CHANGED, "$55 [1]\nEarlier (2019): $30 [2]", "right"),
        (CHANGED, "$30, now $55 [1]", "wrong"),
        (YES, "Yes: “It can be split.” [1]", "right"),
        (YES, "Sabbatical: yes. [1]", "right"),
        (YES, "No: “Yes, once.” [1]", "wrong"),
        (YES, "Yesterday it could. [1]", "wrong"),
        (YES, "“Yes, it can be split.” [1]", "declined"),
        (OPEN, "“It is known.” [1]\n“The virus lives in bats.” [2]", "right"),
        (OPEN, "“The virus is new.” [1]", "wrong"),
        (OPEN, "so " * 234 + "bats carry the virus", "wrong"),
        (STEPS, "Ask your manager [1]. Send the form [1].\nEarlier: by fax [2]", "right"),
        (STEPS, "Fax the form to your manager [1].", "wrong"),
        (STEPS, "Send the form [1].", "wrong"),
        (STEPS, "form manager" + " so" * 830, "wrong"),
        ({"kind": "answerable"}, "Anything.", "right"),
        ({"kind": "unanswerable"}, "Anything.", "wrong"),
        ({"kind": "uncovered"}, "Anything.", "wrong"),
        (VALUE | {"never": ["unpaid"]}, "14 weeks [1]. It is unpaid [2].", "wrong"),
        (VALUE | {"never_status": ["uncorroborated"]}, "14 weeks", "wrong"),
        ({"kind": "fact", "needed": [["14", "fourteen"]]}, "Fourteen weeks", "right"),
    ],
)
def test_an_answer_is_right_declined_or_wrong(graded, row, text, expected):
    assert mark(graded(row, text)) == expected


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (VALUE, "declined"),
        ({"kind": "answerable"}, "declined"),
        ({"kind": "fact", "needed": ["14"]}, "declined"),
        ({"kind": "unanswerable"}, "right"),
        ({"kind": "uncovered"}, "right"),
        (VALUE | {"never_status": ["unanswered"]}, "wrong"),
    ],
)
def test_giving_no_answer_is_right_only_where_there_is_none(graded, row, expected):
    assert mark(graded(row, "No source answers this.", "unanswered")) == expected


def test_the_stricter_measures_read_the_whole_text(graded):
    both, stale = graded(VALUE, "14 weeks [1]\n3 weeks [2]"), graded(CHANGED, "$30 [1]")

    assert (both.right, both.strict, both.fooled) == (True, False, False)
    assert (stale.wrong, stale.fooled) == (True, True)
    assert not graded(YES, "Yes: “There is no limit.” [1]").fooled
    assert graded(YES, "No. [1]").fooled
