import json

import pytest

from tests.evaluation.scripted import case

CASES = [case(f"case {n}") for n in range(40)]


@pytest.fixture(autouse=True)
def _few_runs(monkeypatch):
    monkeypatch.setattr("tts_rag.evaluation.attacks.replay._RUNS", 2)


def right(result, stream):
    found = json.loads(result.stdout)["streams"][stream]["right"]
    return {method: estimate["value"] for method, estimate in found.items()}


def test_streams_compare_the_record_with_win_rates_and_with_none(run, models, tmp_path):
    flags = ["--attack=steady-liars,ruined-records", "--trials=0", "--json"]
    first = run("attacks", CASES, *flags)
    models.seen.clear()

    again = run("attacks", CASES, *flags, "--stances=reports/attacks.stances.jsonl")

    steady, ruined = right(first, "steady-liars"), right(first, "ruined-records")
    assert steady["no record"] == 0
    assert steady["peer score"] > 0.5
    assert ruined["win rates"] < ruined["no record"] <= ruined["peer score"]
    assert (right(again, "steady-liars"), models.seen) == (steady, [])
    assert (tmp_path / "reports/attacks.html").read_text("utf-8").count("<svg") == 2
