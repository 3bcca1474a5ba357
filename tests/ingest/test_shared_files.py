"""Real files from other projects' test sets, where they are at hand."""

import json
from pathlib import Path

import pytest

from tests.ingest.helpers import WORDS, documents, reasons
from tts_rag.ingest.passages import split_document

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "files"
CASES = json.loads((FOLDER / "expected.json").read_bytes()) if FOLDER.exists() else []


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_file_is_read_as_expected(case):
    path = FOLDER / case["file"]
    passages = [p.text for document in documents(path) for p in split_document(document, WORDS)]
    text = " ".join(" ".join(passages).split())
    assert [words for words in case.get("contains", []) if words not in text] == []
    assert [words for words in case.get("absent", []) if words in text] == []
    if "refuse" in case:
        (reason,) = reasons(path)
        assert case["refuse"] in reason and not passages
    else:
        assert reasons(path) == []
