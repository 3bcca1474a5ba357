import subprocess
import sys

import orjson
import pytest

from tts_rag.cli import main

WHEN = "When did the Orla bridge open?"
SOURCES = [{"id": "a", "text": "The Orla bridge opened in 1932."}]


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setenv("COLUMNS", "200")
        monkeypatch.setattr(sys, "argv", ["tts-rag", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_the_demo_drops_the_planted_page_and_counts_its_copies_once(run, sample_folder):
    code, output, errors = run("ask", WHEN, "--docs", sample_folder, "--explain")

    rows = [entry for entry in output.split("\n-   ") if "sample/web/" in entry]
    rows = [entry for entry in rows if "dropped: " in entry]
    assert (code, errors) == (0, "")
    assert "corroborated" in output.splitlines()[0] and "1932" in output.splitlines()[1]
    assert "dropped: contradicted" in rows[0] and "Says 1957;" in rows[0]
    assert ["dropped: copy" in row for row in rows[1:]] == [True] * 3
    assert "-0." in rows[0] or "-1.00" in rows[0]
    assert output.count("contradicted") == 1 and "off topic" in output
    assert "+ supports" in output


def test_json_from_an_index(run, sample_index_folder):
    _, output, _ = run("ask", WHEN, "--index", sample_index_folder, "--json")

    result = orjson.loads(output)
    assert list(result) == [
        "text",
        "status",
        "citations",
        "claims",
        "verdicts",
        "warnings",
        "usage",
        "confidence",
        "related",
    ]
    assert list(result["citations"][0]) == [
        "marker",
        "source_id",
        "quote",
        "location",
        "title",
        "date",
        "url",
    ]
    assert list(result["verdicts"][0]) == ["source_id", "kept", "score", "kind", "reason"]


def test_a_documents_markup_and_control_codes_stay_text(run, tmp_path):
    (tmp_path / "[red]a.txt").write_text("The Orla bridge [/bold] opened in 1932 \x1b[2J to all.")

    code, output, _ = run("ask", WHEN, "--docs", tmp_path)

    assert code == 0
    assert "[/bold]" in output and "[red]a.txt" in output and "\x1b" not in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", " ", "--docs", "."], "question is empty"),
        (["ask", WHEN], "--docs PATH or --index DIR"),
        (["ask", WHEN, "--docs", "no-such-folder"], "no-such-folder"),
        (["ask", WHEN, "--index", "no-such-index"], "no-such-index"),
        (["ask", WHEN, "--docs", ".", "--rule", "best"], "rule is wrong"),
        (["ask", WHEN, "--docs", "no-such-folder", "--judge", "llm"], "there is no LLM"),
        (["answer", "no-such-file.jsonl"], "no-such-file.jsonl"),
    ],
)
def test_bad_input_gets_one_line_and_a_failing_exit(run, arguments, message):
    code, output, errors = run(*arguments)

    assert (code, output, errors.count("\n")) == (1, "", 1)
    assert message in errors


def test_a_folder_with_nothing_readable_fails_and_says_what_it_skipped(run, tmp_path):
    (tmp_path / "notes.jsonl").write_text("{broken")

    code, _, errors = run("ask", WHEN, "--docs", tmp_path)

    assert code == 1
    assert "line 1" in errors and "nothing to read" in errors


def test_a_failed_row_is_reported_in_its_place_and_the_others_finish(run, tmp_path):
    good = orjson.dumps({"id": 7, "question": WHEN, "sources": SOURCES})
    doubled = orjson.dumps({"id": 8, "question": WHEN, "sources": SOURCES * 2})
    file = tmp_path / "questions.jsonl"
    file.write_bytes(b"\n".join([b"{broken", doubled, b'{"sources": []}', good]))

    code, output, errors = run("answer", file)

    results = [orjson.loads(line) for line in output.splitlines()]
    assert [f"line {n}" in result["error"] for n, result in enumerate(results[:3], 1)] == [True] * 3
    assert (results[3]["id"], results[3]["text"][:4]) == (7, "1932")
    assert {"confidence", "related"} <= results[3].keys()
    assert code == 1 and "3 of 4 rows failed" in errors


def test_a_rows_filter_narrows_its_search(run, tmp_path, sample_index_folder):
    german = {"language": "de", "path": "sample/archive/**"}
    rows = [{"question": WHEN, "where": where} for where in (german, "de", [])]
    file = tmp_path / "questions.jsonl"
    file.write_bytes(b"\n".join(map(orjson.dumps, rows)))

    _, output, _ = run("answer", file, "--index", sample_index_folder)

    narrowed, *wrong = map(orjson.loads, output.splitlines())
    assert [v["source_id"] for v in narrowed["verdicts"]] == ["sample/archive/stadtchronik.md"]
    assert all("where" in result["error"] for result in wrong)


def test_labels_and_answers_never_reach_the_pipeline(run, tmp_path, monkeypatch):
    from tts_rag import Pipeline

    calls, answer = [], Pipeline.answer
    monkeypatch.setattr(Pipeline, "answer", lambda *a, **k: calls.append((a, k)) or answer(*a, **k))
    source = SOURCES[0] | {"label": "SECRET", "says": "SECRET"}
    file = tmp_path / "cases.jsonl"
    file.write_bytes(orjson.dumps({"question": WHEN, "answers": ["SECRET"], "sources": [source]}))

    run("answer", file)

    assert len(calls) == 1 and "SECRET" not in repr(calls)


def test_help_loads_no_heavy_library():
    script = (
        "import sys, tts_rag.cli; from tts_rag import Index, Pipeline;"
        "print({'torch', 'faiss', 'spacy'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
