import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from tests.ingest.helpers import readings
from tts_rag.ingest import formats
from tts_rag.ingest.formats import pdf
from tts_rag.ingest.formats.pdf import ocr, worker

TEXT = "The deposit is 640 euros."


@pytest.fixture(params=[".pdf", ".png"])
def scan(request, tmp_path):
    picture, path = Image.new("L", (800, 800), 255), tmp_path / f"a{request.param}"
    ImageDraw.Draw(picture).text((60, 300), TEXT, fill=0, font_size=24)
    if path.suffix == ".png":
        picture.save(path)
        return path
    page = Canvas(str(path), (600, 600))
    page.drawImage(ImageReader(picture), 0, 0, 600, 600)
    page.drawString(250, 20, "Scanned with PocketScan")
    page.save()
    return path


def test_a_scan_is_reported_with_the_command_that_installs_ocr(scan):
    (skipped,) = readings(scan)
    assert skipped.reason.startswith("no text layer") and "'tts-rag[ocr]'" in skipped.reason


def test_ocr_reads_a_scan_and_says_so(scan, monkeypatch):
    for module in (formats, pdf):
        monkeypatch.setattr(module, "has_ocr", lambda: True)
    monkeypatch.setattr(ocr, "PIXELS", 800)  # quicker, and so is reading in this process
    monkeypatch.setattr(worker, "_WORKER", worker._Worker())
    monkeypatch.setattr(worker._WORKER, "_start", lambda: False)
    document, doubt = readings(scan)
    assert document.source.text.startswith(TEXT)
    assert "page 1: read by OCR" in doubt.message
