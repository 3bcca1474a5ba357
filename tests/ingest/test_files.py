import os

import pytest

from tests.ingest.helpers import readings
from tts_rag.ingest.documents import Document, Doubt, Skipped
from tts_rag.ingest.files import list_files
from tts_rag.ingest.options import ReadOptions


def read(tmp_path, files, kind=Document):
    for name, content in files.items():
        path = tmp_path / "docs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [r for r in readings(tmp_path / "docs") if isinstance(r, kind)]


def test_front_matter_fills_details_but_never_trust_or_origin(tmp_path):
    text = (
        "---\r\nTitle: Bro\r\ndate: 2024-03-01\r\nlang: no\r\nurl: https://gov.example/a\r\n"
        "trust: 99\r\norigin: gov.example\r\ntags: [a, b]\r\n---\r\n# Heading\r\nText."
    )
    source = read(tmp_path, {"sub/a.MD": text})[0].source
    assert (source.title, source.date, source.language) == ("Bro", "2024-03-01", "no")
    assert (source.id, source.origin, source.trust) == ("docs/sub/a.MD", "docs/sub/a.MD", 1)
    assert source.metadata == {"tags": ["a", "b"]}
    assert source.text == "\n" * 9 + "# Heading\nText."


def test_toml_front_matter_reads_like_yaml(tmp_path):
    fields = "title = 'Fees'\ndate = 2024-03-01\ntrust = 9\n[extra]\nteam = 'HR'"
    source = read(tmp_path, {"a.md": f"+++\n{fields}\n+++\nText."})[0].source
    assert (source.title, source.date, source.trust) == ("Fees", "2024-03-01", 1)
    assert (source.metadata, source.text) == ({"extra": {"team": "HR"}}, "\n" * 7 + "Text.")


@pytest.mark.parametrize(
    "text",
    [
        "# Fees: 2024\nText.",
        "+++\ntitle = Fees: 2024\n+++\nText.",
        "Fees: 2024\n====\nText.",
        "---\ntitle: Fees: 2024\n---\nText.",
        "---\nA rule, not front matter.\n---\n## Fees: 2024\nText.",
    ],
)
def test_title(tmp_path, text):
    assert read(tmp_path, {"a.md": text})[0].source.title == "Fees: 2024"


@pytest.mark.parametrize(
    ("written", "date"),
    [
        ("2024", "2024"),
        ("March 5, 2024", "2024-03-05"),
        ("25.12.2024", "2024-12-25"),
        ("2024/03/05", "2024-03-05"),
        ("01/02/2024", None),
        ("soon", None),
    ],
)
def test_a_date_is_read_only_if_it_has_one_reading(tmp_path, written, date):
    *doubts, document = read(
        tmp_path, {"a.md": f"---\ndate: {written}\n---\nText."}, Document | Doubt
    )
    assert document.source.date == date
    assert [written in doubt.message for doubt in doubts] == [True] * (date is None)


def test_records(tmp_path):
    rows = (
        '{"id": 0, "Text": "One.", "url": "https://a.example", "trust": 9, "team": "x"}\n\n'
        '{"content": "Two.", "metadata": {"title": "T", "origin": "gov"}}\n{"text": \n{"id": "c"}'
    )
    first, second, *skipped = read(tmp_path, {"r.jsonl": rows}, Document | Skipped)
    assert (first.source.id, first.source.origin, first.source.trust) == ("0", "0", 1)
    assert first.source.metadata == {"team": "x"}
    assert (second.source.origin, second.source.title) == ("docs/r.jsonl#3", "T")
    assert [skip.reason[:16] for skip in skipped] == ["line 4: not JSON", "line 5: no text."]


def test_what_is_left_out_and_why(tmp_path):
    files = {"a.txt": "Text.", "b.txt": " ", "c.txt": bytes(range(256)), "d.exe": "x"}
    files |= {".hidden.txt": "Text.", ".git/e.txt": "Text."}
    assert [d.source.id for d in read(tmp_path, files)] == ["docs/a.txt"]
    (tmp_path / "docs/loop").symlink_to(tmp_path / "docs")
    reasons = [skip.reason.split()[0] for skip in read(tmp_path, {}, Skipped)]
    assert reasons == ["empty", "binary", "unsupported"]


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("*.MD", ["a.txt", "hr/c.txt"]),
        ("old", ["a.txt", "hr/c.txt"]),
        ("old/", ["a.txt", "hr/c.txt"]),
        ("**/old/**", ["a.txt", "hr/c.txt"]),
        ("hr\\old", ["a.txt", "hr/c.txt", "old/d.md"]),
        ("docs/hr/*", ["a.txt", "old/d.md"]),
        ("/old", ["a.txt", "hr/c.txt", "hr/old/b.md"]),
        ("./old", ["a.txt", "hr/c.txt", "hr/old/b.md"]),
        ("hr/**/*.txt", ["a.txt", "hr/old/b.md", "old/d.md"]),
        ("../docs/old/", ["a.txt", "hr/c.txt", "hr/old/b.md"]),
        ("../*", ["a.txt", "hr/c.txt", "hr/old/b.md", "old/d.md"]),
        ("ol", ["a.txt", "hr/c.txt", "hr/old/b.md", "old/d.md"]),
    ],
)
def test_exclude_patterns(tmp_path, monkeypatch, pattern, left):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    names = ["a.txt", "hr/old/b.md", "hr/c.txt", "old/d.md", "~$a.docx", "Thumbs.db"]
    read(tmp_path, dict.fromkeys(names, "Text."))
    found = list_files(tmp_path / "docs", ReadOptions(exclude=(pattern,)))
    assert [file.name.removeprefix("docs/") for file in found] == left


@pytest.mark.parametrize(
    "suffix",
    [
        "pdf",
        "docx",
        "pptx",
        "xlsx",
        "xls",
        "odt",
        "ods",
        "rtf",
        "epub",
        "eml",
        "msg",
        "zip",
        "parquet",
        "json",
    ],
)
def test_a_damaged_file_is_named_and_the_next_is_read(tmp_path, suffix):
    files = {f"a.{suffix}": "{Not what its name says.", "b.txt": "Text."}
    skipped, document = read(tmp_path, files, Document | Skipped)
    assert skipped.failed and skipped.reason.startswith(("damaged", "not "))
    assert document.source.id == "docs/b.txt"


def test_limits_are_named(tmp_path):
    files = {
        "a.html": "<div>" * 100_000,
        "b.json": '{"a":' * 100_000,
        "c.json": "[" * 150 + "]" * 150,
    }
    read(tmp_path, {**files, "d.txt": "", "e.doc": "x"})
    os.truncate(tmp_path / "docs/d.txt", 3_000_000_000)  # sparse: it takes no room
    os.mkfifo(tmp_path / "docs/f.txt")
    assert [skip.reason for skip in read(tmp_path, {}, Skipped)] == [
        "nested too deeply: over the limit of 1,000 levels. Flatten it.",
        *["nested too deeply: over the limit of 100 levels. Flatten it."] * 2,
        "too large: 3,000 MB, over the limit of 100 MB. Split it.",
        "unsupported type (.doc). Save it as .docx.",
        "not a regular file, or a broken link",
    ]
