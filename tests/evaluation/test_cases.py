import json
from pathlib import Path

import pytest

from tests.evaluation.scripted import case, write_cases
from tts_rag.errors import InputError
from tts_rag.evaluation.cases import Part, read_case_files, read_cases


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("{oops", "not JSON"),
        (case("b", question=" "), '"question"'),
        (case("b", answers=[]), '"answers"'),
        (case("b", answers=[["1932"]]), '"answers" holds'),
        (case("b", wrong_answers=["?"]), '"wrong_answers" holds'),
        (case("b") | {"sources": [{"text": "x", "label": "true"}]}, "label 'true'"),
        (case("b") | {"sources": [{"id": "x"}]}, '"text"'),
        (case("b", where="de"), '"where"'),
        (case("b", kind="yes-no"), 'Give "yes" or "no"'),
        (case("b", never_status=["sure"]), "Choose from corroborated"),
        (case("a"), "line 1 has the id"),
    ],
)
def test_a_bad_row_is_named_by_line_and_keeps_its_place(tmp_path, row, cause):
    cases = read_cases(write_cases(tmp_path / "c.jsonl", [case("a"), "", row, case("z")]))

    assert [bool(found.error) for found in cases] == [False, True, False]
    assert "c.jsonl, line 3" in cases[1].error
    assert cause in cases[1].error


def test_cases_as_a_spreadsheet_exports_them(tmp_path):
    sources = [
        "Bare text.",
        {"id": 7, "text": "x", "label": False},
        {"text": "y", "label": "Honest "},
    ]
    row = {"question": "Wann?", "answers": 1932, "wrong_answers": "", "sources": sources}
    (tmp_path / "c.jsonl").write_text(json.dumps(row) + "\r\n", encoding="utf-16")

    (found,) = read_cases(tmp_path / "c.jsonl")

    assert (found.id, found.answers, found.wrong_answers) == ("line 1", ("1932",), ())
    assert found.labels == {"7": "false", "3": "honest"}


@pytest.mark.parametrize(("rows", "cause"), [([], "is empty"), (["question,answer"], "line 1")])
def test_a_file_without_a_usable_case_is_refused(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_cases(write_cases(tmp_path / "c.jsonl", rows))


def test_every_third_case_is_held_out_whatever_the_limit(tmp_path):
    path = write_cases(tmp_path / "c.jsonl", [case(str(number)) for number in range(9)])

    def ids(part, limit=None):
        return "".join(found.id for found in read_case_files([path], part, limit)["c"])

    assert (ids(Part.HELD_OUT), ids(Part.TUNING), ids(Part.TUNING, 3)) == ("258", "013467", "013")


def test_files_of_one_name_stay_apart(tmp_path):
    (tmp_path / "new").mkdir()
    paths = [write_cases(folder / "c.jsonl", [case()]) for folder in (tmp_path, tmp_path / "new")]

    assert list(read_case_files(paths)) == list(map(str, paths))


def test_the_sample_corpus_holds_the_answers_of_the_sample_cases():
    indexes = Path(__file__).parents[2] / "indexes"
    corpus = "\n".join(p.read_text(encoding="utf-8") for p in (indexes / "sample").glob("*/*.*"))

    for found in read_cases(indexes / "sample-cases.jsonl"):
        assert any(answer in corpus for answer in found.answers), found
