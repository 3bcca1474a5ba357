import json

import typer
from typer.testing import CliRunner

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
    (tmp_path / "a.png").write_text("x")
    result = run("index", tmp_path, "--out", tmp_path / "index")
    assert isinstance(result.exception, InputError) and "a.png: unsupported" in result.stderr
