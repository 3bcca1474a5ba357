"""A user's rule, and the saved stances that score it without a model."""

import json

import pytest

from tests.evaluation.scripted import case, figures, values


@pytest.mark.parametrize("rule", ["my_rules.py:loners", "my_rules:loners"])
def test_saved_stances_score_a_new_rule_without_a_model(run, models, rule, monkeypatch):
    first = figures(run("filtering", [case()], "--json"))
    models.seen.clear()
    monkeypatch.setenv("TTS_RAG_LLM", "vllm:never-loaded")
    flags = ["--stances=reports/filtering.stances.jsonl", "--rule=my_rules.py:vandal"]

    result = run("filtering", [case()], *flags, "--rule", rule, "--json", "--min=right=1")

    assert not models.seen
    assert values(figures(result), "right") == values(first, "right") | {
        "my_rules.py:vandal": 1,
        rule: 0,
    }
    assert f"mine, {rule}: right is 0.0%" in result.stderr


def test_stances_of_other_sources_are_never_used(run):
    run("filtering", [case()])

    result = run("filtering", [case(sources="ab")], "--stances=reports/filtering.stances.jsonl")

    assert result.exit_code == 1
    assert "no stances for this question" in result.stderr


def test_a_run_in_which_all_fails_spares_the_saved_stances(run, tmp_path):
    run("filtering", [case()])
    saved = (tmp_path / "reports/filtering.stances.jsonl").read_bytes()

    run("filtering", [case(question="Will it crash?")])

    assert (tmp_path / "reports/filtering.stances.jsonl").read_bytes() == saved


@pytest.mark.parametrize(("rule", "cause"), [("broken", "ZeroDivision"), ("shapeless", "Decision")])
def test_a_faulty_rule_fails_alone(run, rule, cause):
    result = run("filtering", [case()], "--json", f"--rule=my_rules.py:{rule}")

    assert [found["failed"] for found in figures(result).values()] == [0, 0, 0, 0, 1]
    assert cause in result.stderr


def test_cases_that_a_rule_wins_over_the_ballot_are_shown(run, tmp_path):
    rows = [case("tie", ["a", "liar"]), case("easy")]

    result = run("filtering", rows, "--json", "--rule=my_rules.py:first")

    versus = json.loads(result.stdout)["sets"]["mine"]["versus_ballot"]
    assert (versus["won"], versus["lost"], versus["gain"]["value"]) == (["tie"], [], 0.5)
    assert "tie · right" in (tmp_path / "reports/filtering.html").read_text(encoding="utf-8")
