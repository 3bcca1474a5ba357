"""`tts-rag audit` on a small drive, with the real models."""

import json

import pytest
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

from tts_rag import Index, Settings
from tts_rag.cli import app
from tts_rag.errors import InputError

MARKUP = "<img src=x onerror=alert(1)>"
FILES = {
    "travel-2023-01-01.md": "# Travel policy\n\nThe hotel limit is €120 per night.",
    "travel-2025-01-01.md": "# Travel policy\n\nThe hotel limit is €150 per night.",
    "tips.txt": f"The hotel limit is €120 per night {MARKUP}.",
    "security.md": "# Security\n\nPasswords must be at least 14 characters long.",
    "案内.md": "# 案内\n\nパスワードは14文字以上にしてください。",
    "welcome.md": "# Welcome\n\nYour password needs to be at least 8 characters long.",
    "canteen.md": "# Canteen\n\nThe canteen serves soup on Mondays.",
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    drive = tmp_path_factory.mktemp("audit") / "drive"
    drive.mkdir()
    for name, text in FILES.items():
        (drive / name).write_text(text, encoding="utf-8")
    Index.build(drive, out=drive.parent / "index").close()
    return drive.parent / "index"


def audit(index, out, *options):
    arguments = ["audit", "--index", index, "--out", out, *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def fixes(report):
    return {(f["source_id"], f["why"]) for c in report["conflicts"] for f in c["fixes"]}


def test_the_report_names_the_pages_to_fix(index, tmp_path):
    report = json.loads(audit(index, tmp_path, "--json"))

    assert [[side["value"] for side in c["sides"]] for c in report["conflicts"]] == [
        ["€150", "€120"],
        ["14", "8"],
    ]
    assert fixes(report) == {
        ("drive/travel-2023-01-01.md", "older"),
        ("drive/tips.txt", "older"),
        ("drive/welcome.md", "outvoted"),
    }
    for quote in (q for c in report["conflicts"] for s in c["sides"] for q in s["quotes"]):
        lines = FILES[quote["source_id"].removeprefix("drive/")].split("\n")
        assert quote["location"].startswith(f"line {lines.index(quote['quote']) + 1}")
    assert report == json.loads((tmp_path / "audit.json").read_bytes())


def test_the_page_shows_a_document_s_markup_as_text(index, tmp_path):
    printed = audit(index, tmp_path)

    page = LexborHTMLParser((tmp_path / "audit.html").read_text(encoding="utf-8"))
    assert MARKUP in page.body.text()
    assert not page.css("img, script")
    assert {mark.text() for mark in page.css("mark")} == {"€150", "€120", "14", "8"}
    assert "Conflicts: 2. Pages to look at: 3 of 7." in printed


def test_the_suggested_trust_changes_no_ruling_and_suggests_itself_again(index, tmp_path):
    first = json.loads(audit(index, tmp_path, "--json"))
    suggested = tmp_path / "suggested-trust.toml"
    trust = Settings.load(suggested).trust

    second = json.loads(audit(index, tmp_path / "again", "--json", "--settings", suggested))

    assert trust == {page: 0.5 for page, _ in fixes(first)}
    assert fixes(second) == fixes(first)
    assert Settings.load(tmp_path / "again" / suggested.name).trust == trust


def test_questions_report_their_disputes(index, tmp_path):
    question = "How many characters must a password have?"
    (tmp_path / "q.txt").write_text(question)

    options = "--json", "--questions", tmp_path / "q.txt"
    alone = json.loads(audit(index, tmp_path, *options, "--questions-only"))
    both = json.loads(audit(index, tmp_path, *options))

    (conflict,) = alone["conflicts"]
    assert conflict["about"] == question
    assert "drive/welcome.md" in {fix["source_id"] for fix in conflict["fixes"]}
    assert [c["questions"] for c in both["conflicts"]] == [[], [question]]


def test_a_folder_that_cannot_be_written_is_refused(index, tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(InputError, match="Give another folder as --out"):
        audit(index, tmp_path / "file")
