import pytest

from tts_rag.ingest import formats
from tts_rag.ingest.formats import pdf


@pytest.fixture(autouse=True)
def without_ocr(monkeypatch):
    """As after a plain install. The tests of OCR switch it on."""
    for module in (formats, pdf):
        monkeypatch.setattr(module, "has_ocr", lambda: False)
