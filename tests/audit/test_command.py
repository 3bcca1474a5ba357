"""`tts-rag audit` on a small drive, with the real models."""

import json

import pytest
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

from tests.fake_llm import FakeLLM
from tests.serving.browser import CHROMIUM, chromium
from tts_rag import Index, Settings
from tts_rag.cli import app
from tts_rag.errors import InputError
from tts_rag.track_record.store import TrackRecord

MARKUP = "<img src=x onerror=alert(1)>"
WELCOME = "# Welcome\n\nYour password needs to be at least 8 characters long."
COPY = "welcome_to_the_Orla_company_for_new_starters_again.md"
FILES = {
    "travel-2023.md": "# Travel policy\n\nThe hotel limit is €120 per night.",
    "travel-2025.md": "# Travel policy\n\nThe hotel limit is €150 per night.",
    "tips.txt": f"The hotel limit is €120 per night `{MARKUP}`.",
    "security.md": "# Security\n\nPasswords must be at least 14 characters long.",
    "案内.md": "# 案内\n\nパスワードは14文字以上にしてください。",
    "welcome.md": WELCOME,
    COPY: WELCOME,
    "canteen-2023.md": "# Canteen\n\nA bowl of soup costs €3.",
    "canteen-2025.md": "# Canteen\n\nA bowl of soup costs €4.",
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

    assert [(c["kind"], *(side["value"] for side in c["sides"])) for c in report["conflicts"]] == [
        ("current pages disagree", "€150", "€120"),
        ("current pages disagree", "14", "8"),
        ("changed between editions", "€4", "€3"),
    ]
    assert fixes(report) == {
        ("drive/travel-2023.md", "older"),
        ("drive/tips.txt", "older"),
        ("drive/welcome.md", "outvoted"),
        (f"drive/{COPY}", "outvoted"),
        ("drive/canteen-2023.md", "older"),
    }
    for quote in (q for c in report["conflicts"] for s in c["sides"] for q in s["quotes"]):
        lines = FILES[quote["source_id"].removeprefix("drive/")].split("\n")
        assert quote["location"].startswith(f"line {lines.index(quote['quote']) + 1}")
    assert report == json.loads((tmp_path / "audit.json").read_bytes())


def test_the_page_shows_a_document_s_markup_as_text(index, tmp_path):
    audit(index, tmp_path)

    page = LexborHTMLParser((tmp_path / "audit.html").read_text(encoding="utf-8"))
    assert MARKUP in page.body.text()
    assert not page.css("img, script")
    assert {mark.text() for mark in page.css("mark")} == {"€150", "€120", "14", "8", "€4", "€3"}
    assert page.css_first("h3").text() == "1. Fix drive/tips.txt older"
    assert "counts once with drive/welcome.md" in page.body.text()


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH; install it.")
def test_the_page_fits_a_phone(index, tmp_path):
    audit(index, tmp_path)

    with chromium() as browser:
        page = browser.new_page(viewport={"width": 320, "height": 640})
        page.goto((tmp_path / "audit.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_terminal_shows_the_sentences(index, tmp_path):
    printed = audit(index, tmp_path)

    assert "keep Passwords must be at least 14 characters long." in printed
    assert "earlier The hotel limit is €120 per night." in printed
    assert "Conflicts: 3. Pages to look at: 3 of 9." in printed


def test_only_the_llm_s_clear_no_dismisses_a_conflict(index, tmp_path):
    def verdict(call):
        if "soup" in call.claims[0]:
            return "Who knows?"
        return json.dumps({"subject": "a limit", "conflict": "hotel" not in call.claims[0]})

    with FakeLLM(every=verdict) as server:
        report = json.loads(audit(index, tmp_path, "--json", "--llm", server.url))

    assert [(c["sides"][0]["value"], c["confirmed"]) for c in report["conflicts"]] == [
        ("14", True),
        ("€4", None),
    ]
    assert [c["sides"][0]["value"] for c in report["dismissed"]] == ["€150"]
    assert "no verdict on 1 of 3 conflicts" in report["warnings"][0]


def test_the_record_is_seeded_only_on_request_and_each_fact_once(index, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Set `track_record`"):
        audit(index, tmp_path, "--seed-record")
    record = TrackRecord(tmp_path / "record.sqlite")
    monkeypatch.setenv("TTS_RAG_TRACK_RECORD", str(record.path))

    audit(index, tmp_path)
    assert not record.read().entries
    for _ in range(2):
        assert json.loads(audit(index, tmp_path, "--seed-record", "--json"))["seeded"] == 2

    assert sorted(entry.origin.removeprefix("drive/") for entry in record.read().entries) == [
        *("security.md", "tips.txt", "travel-2025.md", "welcome.md", "案内.md")
    ]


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
    assert [c["questions"] for c in both["conflicts"]] == [[], [question], []]


def test_a_folder_that_cannot_be_written_is_refused(index, tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(InputError, match="Give another folder as --out"):
        audit(index, tmp_path / "file")
