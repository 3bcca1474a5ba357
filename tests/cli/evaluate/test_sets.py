"""Several sets in one run, with their own documents, kinds and confidences."""

import json
from dataclasses import replace

import pytest

from tests.evaluation.scripted import TEXTS, WordCountIndex, case, write_cases
from tts_rag.records import Source
from tts_rag.steps import Steps


@pytest.fixture
def built(monkeypatch):
    folders = []

    def build(inputs, settings):
        folders.extend(inputs)
        return WordCountIndex([Source(f.stem, f.read_text()) for f in inputs[0].iterdir()])

    monkeypatch.setattr("tts_rag.index.Index.build", build)
    return folders


def make_set(folder, document):
    (folder / "docs").mkdir(parents=True)
    (folder / "docs/page.md").write_text(TEXTS[document])
    return str(write_cases(folder / "cases.jsonl", [case() | {"sources": None}]))


def rights(result):
    sets = json.loads(result.stdout)["sets"]
    return {name: s["parts"]["all"]["default"]["right"]["value"] for name, s in sets.items()}


def test_each_set_is_answered_from_its_own_documents_and_replayed_apart(run, built, tmp_path):
    files = [make_set(tmp_path / "town", "a"), make_set(tmp_path / "blog", "liar")]

    first = run("filtering", [case()], *files, "--json")
    again = run(
        "filtering", [case()], *files, "--json", "--stances=reports/filtering.stances.jsonl"
    )

    assert rights(first) == rights(again) == {"mine": 1, "town": 1, "blog": 0}
    assert built == [tmp_path / "town/docs", tmp_path / "blog/docs"]


def test_a_given_index_takes_the_place_of_the_folder(run, built, tmp_path, monkeypatch):
    index = WordCountIndex([Source("a", TEXTS["a"])])
    monkeypatch.setattr("tts_rag.index.Index.open", lambda path, settings: index)
    file = make_set(tmp_path / "blog", "liar")

    first = run("filtering", [], file, "--json", "--index=town")
    again = run("filtering", [], file, "--json", "--stances=reports/filtering.stances.jsonl")

    assert rights(first) == rights(again) == {"blog": 1}
    assert not built


def test_every_method_and_kind_is_right_declined_or_wrong(run):
    rows = [
        case("1"),
        case("2", ["cafe"]),
        case("3", ["cafe"], kind="unanswerable", answers=[]),
        case("4", ["a"], kind="unanswerable", answers=[]),
    ]

    found = json.loads(run("filtering", rows, "--json").stdout)["sets"]["mine"]
    shown = run("filtering", rows, "--min=right=50%", "--max=wrong=25%")
    failed = run("filtering", rows, "--max=wrong=24%")

    def shares(figures):
        return [figures[name]["value"] for name in ("right", "declined", "wrong")]

    assert shares(found["parts"]["all"]["default"]) == [0.5, 0.25, 0.25]
    assert shares(found["kinds"]["value"]["methods"]["default"]) == [0.5, 0.5, 0]
    assert shares(found["kinds"]["unanswerable"]["methods"]["no filter"]) == [0.5, 0, 0.5]
    assert any("unanswerable" in row and "50 / 0 / 50" in row for row in shown.stdout.split("\n"))
    assert (shown.exit_code, failed.exit_code) == (0, 1)
    assert "wrong is 25.0%, over the ceiling" in failed.stderr


def test_confidence_is_pooled_over_the_sets(run, monkeypatch, tmp_path):
    answer = Steps.answer

    def sure_of_many(*arguments):
        made = answer(*arguments)
        return replace(made, confidence=0.9 if len(made.verdicts) > 1 else 0.3)

    monkeypatch.setattr(Steps, "answer", sure_of_many)
    other = write_cases(tmp_path / "other.jsonl", [case(sources=["liar", "cafe"])])

    result = run("filtering", [case("1"), case("2", ["a"])], str(other))

    found = json.loads((tmp_path / "reports/filtering.json").read_bytes())["calibration"]["default"]
    assert (found["answers"], found["confident"], found["confident_right"]) == (3, 2, 1)
    assert "2 of 3" in result.stdout and "1 of 2" in result.stdout
    assert "<svg>Reliability" in (tmp_path / "reports/filtering.html").read_text(encoding="utf-8")
