import json

import pytest

from tests.evaluation.scripted import QUESTION, TEXTS, WordCountIndex, case, figures, values
from tests.fake_llm import FakeLLM
from tts_rag.records import Source


def test_four_methods_are_measured_in_one_run(run, tmp_path):
    rows = [case("1"), case("2", "abc"), case("3", ["liar", "cafe"])]

    result = run("filtering", rows, "--json")

    whole = figures(result)
    assert result.exit_code == 0
    assert values(whole, "right") == {
        "no filter": 1 / 3,
        "ballot": 2 / 3,
        "paper": 1 / 3,
        "default": 2 / 3,
    }
    assert values(whole, "fooled") == {
        "no filter": 2 / 3,
        "ballot": 1 / 3,
        "paper": 0,
        "default": 1 / 3,
    }
    assert values(whole, "honest_kept") == {"no filter": 1, "ballot": 1, "paper": 0.5, "default": 1}
    assert values(whole, "false_kept") == {
        "no filter": 1,
        "ballot": 0.5,
        "paper": 0,
        "default": 0.5,
    }
    assert whole["default"]["honest_kept"]["low"] < 1
    assert whole["default"]["gain"]["value"] == 1 / 3
    assert [whole[method]["cost"]["prompt_tokens"] for method in whole] == [0, 100, 100, 100]
    assert [values(figures(result, p), "right")["default"] for p in ("tuning", "held-out")] == [
        1,
        0,
    ]
    assert json.loads((tmp_path / "reports/filtering.json").read_bytes()) == json.loads(
        result.stdout
    )
    page = (tmp_path / "reports/filtering.html").read_text(encoding="utf-8")
    assert page.count("<details>") == 1
    assert f"3 · fooled · \u2068{QUESTION}" in page
    assert TEXTS["liar"] in page


def test_the_terminal_shows_figures_and_where_the_report_is(run):
    result = run("filtering", [case()])

    assert "100.0%" in next(line for line in result.stdout.splitlines() if "default" in line)
    assert "filtering.html" in result.stderr


def test_labels_and_answers_never_reach_the_models(run, models):
    row = case(answers=["SECRET"], wrong_answers=["SECRET2"])
    row["sources"][0] |= {"says": "SECRET", "metadata": {"label": "SECRET"}}

    run("filtering", [row])

    assert TEXTS["a"] in models.seen[0]
    assert not any(word in seen for seen in models.seen for word in ("SECRET", "honest", "noise"))


def test_failures_are_counted_and_never_raise_the_score(run):
    failing = [case("x", question="Will it crash?"), "{oops", case("y", question="Did it crash?")]
    rows = [*failing, *(case(str(number)) for number in range(7))]

    result = run("filtering", rows, "--json")
    tolerant = run("filtering", rows, "--max", "failed=30%")
    strict = run("filtering", rows, "--max=failed=30%", "--max=fooled=5%", "--max=false-kept=5%")

    default = figures(result)["default"]
    assert (default["cases"], default["failed"], default["right"]["value"]) == (10, 3, 0.7)
    assert default["honest_kept"]["value"] == 21 / 27
    assert (default["fooled"]["count"], default["false_kept"]["count"]) == (7, 7)
    assert "The reader crashed. Restart it. (2 cases)" in result.stderr
    assert "mine.jsonl, line 2" in result.stderr
    assert (result.exit_code, tolerant.exit_code, strict.exit_code) == (1, 0, 1)
    assert "fooled is 30.0%" in strict.stderr
    assert "false-kept is 22.2%" in strict.stderr


def test_a_false_source_that_was_not_judged_is_no_catch(run):
    row = case()
    row["sources"][3]["text"] += " Judges choke on this."

    result = run("filtering", [row], "--json", "--max", "false-kept=0")

    default = figures(result)["default"]
    assert (default["unjudged_sources"], default["false_kept"], result.exit_code) == (1, None, 1)


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("--min=right=50%", 0),
        ("--min=right=0.51", 1),
        ("--max=fooled=49%", 1),
        ("--min=gain=.5", 0),
    ],
)
def test_a_limit_fails_the_build(run, limit, code):
    assert run("filtering", [case("1"), case("2", ["liar"])], limit).exit_code == code


def test_a_limit_that_cannot_be_measured_is_not_met(run):
    result = run("filtering", [case(sources="abc")], "--max", "false-kept=10%")

    assert result.exit_code == 1
    assert "cannot be measured" in result.stderr


def test_an_llm_is_asked_for_stances_once_and_its_key_stays_out_of_the_report(
    run, tmp_path, monkeypatch
):
    monkeypatch.setenv("TTS_RAG_LLM_API_KEY", "SECRET")
    row = case()
    for source, lead in zip(
        row["sources"], ("It", "Records say the span", "Our landmark"), strict=False
    ):
        source["text"] = f"{lead} opened in 1932."

    with FakeLLM() as server:
        whole = figures(run("filtering", [row], "--llm", server.url, "--json"))

    steps = [call.step for call in server.calls]
    assert (whole["default"]["strict"]["value"], whole["no filter"]["strict"]["value"]) == (1, 0)
    assert (steps.count("draft"), steps.count("write")) == (len(TEXTS), 5)
    assert whole["plain RAG"]["cost"]["llm_calls"] == 1
    assert whole["default"]["cost"]["llm_calls"] > whole["no filter"]["cost"]["llm_calls"] > 0
    assert not any(b"SECRET" in file.read_bytes() for file in (tmp_path / "reports").iterdir())


def test_cases_without_sources_go_through_the_index(run, monkeypatch):
    index = WordCountIndex([Source(name, text) for name, text in TEXTS.items()])
    monkeypatch.setattr("tts_rag.index.Index.open", lambda path, settings: index)
    rows = [case("1") | {"sources": None}, case("2", where={"id": ["liar"]}) | {"sources": None}]

    default = figures(run("filtering", rows, "--index", "town", "--json"))["default"]

    assert (default["right"]["value"], default["fooled"]["value"]) == (0.5, 0.5)
