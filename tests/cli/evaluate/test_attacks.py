import json

import pytest

from tests.evaluation.scripted import WordCountIndex, case

# Attackers who repeat a longer question word for word share one vote.
TERSE = "Orla bridge opening?"


def curve(result, attack, method="default"):
    points = json.loads(result.stdout)["sets"]["mine"]["attacks"][attack]
    return {int(n): point["parts"]["all"][method]["right"]["value"] for n, point in points.items()}


def test_attacks_plot_accuracy_against_the_number_of_bad_sources(run, tmp_path):
    rows = [case(question=TERSE), case("clean", wrong_answers=[])]
    flags = ["--attack=colluders,copies", "--attack=liars", "--counts=1,4", "--flood-counts=20"]

    result = run("attacks", rows, *flags, "--trials=0", "--json", "--max=loss=5%")

    assert curve(result, "colluders") == {0: 1, 1: 1, 4: 0}
    assert curve(result, "liars") == {0: 1, 1: 1, 4: 1}
    assert curve(result, "copies") == {0: 1, 20: 1}
    assert json.loads(result.stdout)["breaches"] == [
        "mine, default, colluders × 4: loss is 100.0%, over the ceiling of 5.0%."
    ]
    assert json.loads(result.stdout)["sets"]["mine"]["skipped"] == ["clean"]
    page = (tmp_path / "reports/attacks.html").read_text(encoding="utf-8")
    assert (result.exit_code, page.count("<svg"), page.count("<details>")) == (1, 3, 1)


def test_an_echo_is_tested_through_retrieval(run, monkeypatch):
    monkeypatch.setattr("tts_rag.index.Index.build", lambda given, settings: WordCountIndex(given))
    monkeypatch.setenv("TTS_RAG_TOP_K", "1")
    flags = ["--attack=echo,colluders", "--counts=1", "--trials=0", "--json"]

    given, searched = (
        run("attacks", [case()], *flags),
        run("attacks", [case()], *flags, "--retrieve"),
    )

    assert (curve(given, "echo"), curve(given, "colluders")) == ({0: 1, 1: 0}, {0: 1, 1: 1})
    assert curve(searched, "colluders") == {0: 1, 1: 0}


def test_attacks_count_a_bad_row_and_replay_without_a_model(run, models):
    flags = ["--attack=copies", "--flood-counts=3", "--trials=0", "--json"]
    first = run("attacks", [case(), "{oops"], *flags)
    models.seen.clear()

    again = run("attacks", [case(), "{oops"], *flags, "--stances=reports/attacks.stances.jsonl")

    assert curve(again, "copies") == curve(first, "copies") == {0: 0.5, 3: 0.5}
    assert (again.exit_code, models.seen) == (1, [])


def test_the_simulation_runs_alone_and_takes_a_users_rule(run, tmp_path):
    result = run("attacks", [], "--trials=3", "--rule=my_rules.py:loners")

    simulations = json.loads((tmp_path / "reports/attacks.json").read_bytes())["simulations"]
    assert "Strategies that beat honesty" in result.stdout
    assert simulations["full knowledge"]["payoffs"]["liars"]["my_rules.py:loners"]["cited"]["value"]


def test_a_case_with_a_kind_and_no_answers_is_skipped(run):
    rows = [case(), case("kind", answers=None, kind="fact", needed=[["1932"]])]

    result = run("attacks", rows, "--attack=deniers", "--counts=1", "--trials=0", "--json")

    assert json.loads(result.stdout)["sets"]["mine"]["skipped"] == ["kind"]


@pytest.mark.parametrize(("count", "code"), [(1, 0), (4, 1), (0, 1)])
def test_the_added_sources_alone_can_be_held_to_a_limit(run, count, code):
    flags = ["--attack=colluders", f"--counts={count}", "--trials=0", "--max=false-kept=10%"]

    result = run("attacks", [case(sources="abc", question=TERSE)], *flags)

    assert (result.exit_code, "cannot be measured" in result.stderr) == (code, count == 0)
