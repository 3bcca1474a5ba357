import json

import pytest
import typer
from typer.testing import CliRunner

from tests.evaluation.scripted import QUESTION, TEXTS, Models, case, write_cases
from tests.fake_llm import FakeLLM
from tts_rag.cli import evaluate
from tts_rag.errors import InputError
from tts_rag.records import Hit, Source

APP = typer.Typer()
APP.command()(evaluate.filtering)
APP.command()(evaluate.attacks)
RULES = """
import numpy as np
from tts_rag import Decision

def loners(table):
    alone = (table.drafted > 0) & ((table.drafted > 0).sum(axis=0) == 1)
    return Decision(alone.any(axis=1), np.zeros(len(alone)))

def first(table):
    return Decision(np.arange(len(table.trust)) == 0, table.trust)

def vandal(table):
    table.stances[:] = 0
    return Decision(table.trust > 0, table.trust)

def broken(table):
    return 1 / 0

def shapeless(table):
    return [True]
"""


@pytest.fixture(autouse=True)
def models(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "unused")  # restores what loading a rule adds
    monkeypatch.setattr("tts_rag.evaluation.report.draw_svg", lambda plot, _: f"<svg>{plot.title}")
    (tmp_path / "my_rules.py").write_text(RULES)
    return Models().install(monkeypatch)


@pytest.fixture
def run(tmp_path):
    def invoke(suite, rows, *flags):
        files = [str(write_cases(tmp_path / "mine.jsonl", rows))] if rows else []
        return CliRunner().invoke(APP, [suite, *files, *flags], catch_exceptions=False)

    return invoke


def figures(result, part="all"):
    return json.loads(result.stdout)["sets"]["mine"]["parts"][part]


def values(by_method, measure):
    return {method: found[measure]["value"] for method, found in by_method.items()}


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


def test_a8_failures_are_counted_and_never_raise_the_score(run):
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
    assert (whole["default"]["right"]["value"], whole["no filter"]["right"]["value"]) == (1, 0)
    assert (steps.count("draft"), steps.count("write")) == (len(TEXTS), 4)
    assert whole["default"]["cost"]["llm_calls"] > whole["no filter"]["cost"]["llm_calls"] > 0
    assert not any(b"SECRET" in file.read_bytes() for file in (tmp_path / "reports").iterdir())


class WordCountIndex:
    """Ranks by how often the question stands in a source."""

    def __init__(self, sources):
        self.sources = sources

    def search(self, query, k, where):
        ranked = sorted(self.sources, key=lambda source: -source.text.count(query))
        chosen = [source for source in ranked if not where or source.id in where["id"]]
        return [Hit(source.id, source.text, 1.0, None, source) for source in chosen[:k]]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


def test_cases_without_sources_go_through_the_index(run, monkeypatch):
    index = WordCountIndex([Source(name, text) for name, text in TEXTS.items()])
    monkeypatch.setattr("tts_rag.index.Index.open", lambda path, settings: index)
    rows = [case("1") | {"sources": None}, case("2", where={"id": ["liar"]}) | {"sources": None}]

    default = figures(run("filtering", rows, "--index", "town", "--json"))["default"]

    assert (default["right"]["value"], default["fooled"]["value"]) == (0.5, 0.5)


def curve(result, attack, method="default"):
    points = json.loads(result.stdout)["sets"]["mine"]["attacks"][attack]
    return {int(n): point["parts"]["all"][method]["right"]["value"] for n, point in points.items()}


def test_attacks_plot_accuracy_against_the_number_of_bad_sources(run, tmp_path):
    rows = [case(), case("clean", wrong_answers=[])]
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


@pytest.mark.parametrize(
    ("suite", "row", "flag", "cause"),
    [
        ("filtering", case(), "--min=accuracy=90%", "names no measure"),
        ("filtering", case(), "--min=right=90", "not a share"),
        ("filtering", case(), "--min=right=nan", "not a share"),
        ("filtering", case(), "--rule=my_rules", "module:function"),
        ("filtering", case(), "--rule=missing.py:rule", "Cannot load missing.py"),
        ("filtering", case(), "--rule=my_rules.py:absent", "no function 'absent'"),
        ("filtering", case(), "--stances=mine.jsonl", "line 1: not stances"),
        ("filtering", case(), "--out=my_rules.py", "Cannot write"),
        ("filtering", case(), "--part=held-out", "no held-out cases"),
        ("filtering", case() | {"sources": None}, "--json", "--index"),
        ("attacks", case(), "--attack=bribes", "no attack 'bribes'"),
        ("attacks", case(), "--counts=20", "independent wordings"),
        ("attacks", case(), "--counts=1-4", "Cannot use the counts"),
        ("attacks", case(wrong_answers=[]), "--json", "wrong_answers"),
    ],
)
def test_bad_input_is_refused_before_any_model_runs(run, models, suite, row, flag, cause):
    with pytest.raises(InputError, match=cause):
        run(suite, [row], flag)

    assert not models.seen
