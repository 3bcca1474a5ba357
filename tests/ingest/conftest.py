import pytest

from tts_rag.ingest.formats import pdf


@pytest.fixture(autouse=True)
def without_ocr(monkeypatch):
    """As after a plain install. The tests of OCR switch it on."""
    monkeypatch.setattr(pdf, "has_ocr", lambda: False)
