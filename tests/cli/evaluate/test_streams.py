import json

import pytest

from tests.evaluation.scripted import case
from tts_rag import InputError

CASES = [case(f"case {n}") for n in range(30)]


@pytest.fixture(autouse=True)
def _few_runs(monkeypatch):
    monkeypatch.setattr("tts_rag.evaluation.attacks.replay._RUNS", 2)


def right(result, stream):
    found = json.loads(result.stdout)["streams"][stream]["right"]
    return {method: estimate["value"] for method, estimate in found.items()}


def test_streams_compare_a_record_with_none_and_replay_without_a_model(run, models, tmp_path):
    flags = ["--attack=steady-liars,ruined-records", "--trials=0", "--json"]
    first = run("attacks", CASES, *flags)
    models.seen.clear()

    again = run("attacks", CASES, *flags, "--stances=reports/attacks.stances.jsonl")

    steady, ruined = right(first, "steady-liars"), right(first, "ruined-records")
    assert steady["no record"] == 0
    assert steady["peer score"] > 0.3
    assert ruined["peer score"] == ruined["no record"]
    assert (right(again, "steady-liars"), models.seen) == (steady, [])
    assert (tmp_path / "reports/attacks.html").read_text("utf-8").count("<svg") == 2


def test_too_few_cases_are_said_to_be_and_no_limit_passes_unchecked(run):
    assert "A stream needs 10" in run("attacks", [case()], "--attack=rings", "--trials=0").stderr
    with pytest.raises(InputError, match="No limit applies"):
        run("attacks", CASES, "--attack=streams", "--min=right=90%")
