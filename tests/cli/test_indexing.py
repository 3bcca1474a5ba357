import json

import pytest
import typer
from typer.testing import CliRunner

from tests.index import standins
from tts_rag.cli import indexing
from tts_rag.errors import InputError

app = typer.Typer()
app.command()(indexing.index)
app.command()(indexing.search)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_index_reports_and_search_prints_text_as_text(tmp_path):
    docs, out = tmp_path / "docs", tmp_path / "index"
    docs.mkdir()
    (docs / "a.txt").write_text("The [red]bridge[/nothing] opened in \x1b[2J1932.")
    (docs / "b.jsonl").write_text('{"text": "Die Fähre legt stündlich ab."}\n{"text"')

    built = run("index", docs, "--out", out)
    assert "2 sources" in built.stdout and "b.jsonl: line 2: not JSON" in built.stderr
    report = json.loads(run("index", docs, "--out", out, "--json").stdout)
    assert (report["embedded"], report["skipped"][0]["path"]) == (0, str(docs / "b.jsonl"))

    shown = run("search", "bridge", "--index", out, "-k", 1).stdout
    assert "[red]bridge[/nothing]" in shown and "\x1b" not in shown and "Fähre" not in shown
    found = run("search", "bridge", "--index", out, "--where", '{"language": "de"}', "--json")
    assert [hit["source_id"] for hit in json.loads(found.stdout)] == ["docs/b.jsonl#1"]


def test_a_folder_with_nothing_to_read_fails(tmp_path):
    (tmp_path / "a.mp3").write_text("x")
    result = run("index", tmp_path, "--out", tmp_path / "index")
    assert isinstance(result.exception, InputError) and "a.mp3: unsupported" in result.stderr


def test_flags_reach_the_build(tmp_path, monkeypatch):
    standins.install(monkeypatch)
    docs, out = tmp_path / "docs", tmp_path / "index"
    (docs / "drafts").mkdir(parents=True)
    for name in ("drafts/a.txt", "b.md"):
        (docs / name).write_text("Left out.")
    (docs / "c.jsonl").write_text('{"Antwort": "An answer.", "Frage": "A question"}')
    (docs / "d.html").write_text('<p>Shown text.</p><p style="display:none">Folded text.</p>')
    (docs / "e.txt").touch()
    flags = "--exclude drafts --exclude *.md --column text=Antwort --column title=Frage "
    flags += "--hidden-text --index-type hnsw --index-device cpu --engine local --json"

    report = json.loads(run("index", docs, "--out", out, *flags.split()).stdout)
    assert (report["sources"], report["index_type"]) == (2, "flat")
    assert report["skipped"] == [{"path": str(docs / "e.txt"), "reason": "empty"}]
    assert "hnsw" in report["warnings"][0]
    record, page = json.loads(run("search", "answer", "--index", out, "--json").stdout)
    assert (record["title"], record["text"]) == ("A question", "An answer.")
    assert "Folded" in page["text"]
    run("index", docs, "--out", out)
    assert "Folded" not in run("search", "text", "--index", out).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--column Antwort", "as in --column text=Body"),
        ("--column text=a --column text=b", "each field once"),
        ("--column Antwort=text", "FIELD=COLUMN"),
        ("--engine spark", "engine"),
    ],
)
def test_bad_flags_are_explained_and_leave_no_folder(tmp_path, flags, message):
    result = run("index", tmp_path, "--out", tmp_path / "index", *flags.split())
    assert isinstance(result.exception, InputError) and message in str(result.exception)
    assert not (tmp_path / "index").exists()
