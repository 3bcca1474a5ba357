import json

import pytest

from tts_rag.errors import InputError
from tts_rag.evaluation.inclination.data import read_parallel


def write_rows(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))


def test_xquad_is_joined_by_question_id(tmp_path):
    for language, order in (("en", 1), ("de", -1), ("th", 1)):
        paragraphs = [
            {
                "context": f"{language} p{n}",
                "qas": [{"id": f"i{n}", "question": f"{language} q{n}"}],
            }
            for n in range(6)[::order]
        ]
        text = json.dumps({"data": [{"paragraphs": paragraphs}]})
        (tmp_path / f"xquad.{language}.json").write_text(text)
    data = read_parallel(tmp_path, ["de"])
    assert (data.english, data.targets, len(data.questions)) == ("en", ["de"], 6)
    for passage, texts in data.questions:
        assert data.passages[passage] == {k: v.replace("q", "p") for k, v in texts.items()}
        assert texts["en"][-1] == texts["de"][-1]
    with pytest.raises(InputError, match="nothing in fr"):
        read_parallel(tmp_path, ["fr"])


def test_belebele_is_joined_by_link_and_number(tmp_path):
    for dialect, order in (("eng_Latn", 1), ("zho_Hans", -1)):
        rows = [
            {
                "link": f"https://example.org/{n}",
                "question_number": number,
                "flores_passage": f"{dialect} {n}",
                "question": f"{n}.{number}",
                "mc_answer1": "a",
                "dialect": dialect,
            }
            for n in range(5)
            for number in (1, 2)
        ]
        write_rows(tmp_path / f"{dialect}.jsonl", rows[::order])
    data = read_parallel(tmp_path)
    assert (data.english, data.targets, len(data.questions)) == ("eng_Latn", ["zho_Hans"], 10)
    assert data.questions[3] == (1, {"eng_Latn": "1.2", "zho_Hans": "1.2"})
    assert data.passages[1]["zho_Hans"] == "zho_Hans 1"


def test_own_data_counts_what_a_language_lacks_and_names_bad_rows(tmp_path):
    rows = [
        {"id": n, "language": language, "passage": f"p{n}", "questions": [f"q{n}"]}
        for n in range(6)
        for language in ("en", "sw")
    ]
    write_rows(tmp_path / "own.jsonl", rows[:-1])
    data = read_parallel(tmp_path / "own.jsonl")
    assert (len(data.passages), len(data.questions), data.left_out) == (5, 5, 2)
    write_rows(tmp_path / "own.jsonl", [*rows, {"id": 9, "language": "en"}])
    with pytest.raises(InputError, match="line 13: passage"):
        read_parallel(tmp_path)
