"""Scans, read by RapidOCR with the models that its package holds."""

from __future__ import annotations

import functools
import os
import statistics
from pathlib import Path
from typing import Any

from tts_rag.ingest import limits
from tts_rag.ingest.draft import tidy
from tts_rag.ingest.formats.pdf.pages import BREAK_HYPHEN, Line, Page

PIXELS = 2000  # of a page's longer side: 170 dpi for A4
_A4_HEIGHT = 842  # points
_LEGIBLE = 0.8  # a line's score; in a script that the model lacks, lines score less
_SAME_SIZE = 1.35  # a box's height varies so much with the letters in it
_FONT_SHARE = 0.8  # of a box's height


def recognise(page: Page, picture: Any) -> None:
    """Give the page the picture's lines, unless it has as much text of its own."""
    found = _engine()(picture.convert("RGB"))
    scale, lines = page.height / picture.height, []
    for corners, text, score in (
        zip(found.boxes, found.txts, found.scores, strict=True) if found else ()
    ):
        if score >= _LEGIBLE and any(map(str.isalnum, text := tidy(text))):
            xs, ys = (corners * scale).T.tolist()
            size = (ys[2] + ys[3] - ys[0] - ys[1]) / 2 * _FONT_SHARE or 1
            if text.endswith("-") and text[-2:-1].isalpha():
                text = text[:-1] + BREAK_HYPHEN
            lines.append(Line(text, min(xs), max(xs), statistics.fmean(ys), abs(size), False))
    usual = statistics.median(line.size for line in lines) if lines else 0
    for line in lines:
        line.size = round(usual if line.size < usual * _SAME_SIZE else line.size, 1)
    if sum(len(line.text) for line in lines) > sum(len(line.text) for line in page.lines):
        page.lines, page.by_ocr = _in_columns(lines), True


def picture_pages(path: Path) -> list[Page]:
    from PIL import Image, ImageOps, ImageSequence

    pages = []
    with Image.open(path) as picture:
        frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
        limits.require_pages(getattr(picture, "n_frames", 1))
        for number, frame in enumerate(frames, start=1):
            upright = ImageOps.exif_transpose(frame).convert("RGBA")
            upright.thumbnail((PIXELS, PIXELS))
            pages.append(Page(number, _A4_HEIGHT, [], scanned=True))
            paper = Image.new("RGBA", upright.size, "white")
            recognise(pages[-1], Image.alpha_composite(paper, upright))
    return pages


def _in_columns(lines: list[Line]) -> list[Line]:
    """OCR goes across the page. Two columns of prose are read one after the other."""
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    centre = (left + right) / 2
    ordered: list[Line] = []
    band: list[Line] = []
    for line in (*lines, None):
        if line and not line.left < centre < line.right:
            band.append(line)
            continue
        wide = [one.left > centre for one in band if one.right - one.left > (right - left) / 3]
        if min(wide.count(True), wide.count(False)) >= 3:  # a table's cells are short
            band.sort(key=lambda one: one.left > centre)
        ordered += [*band, *([line] if line else [])]
        band = []
    return ordered


@functools.cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # else ONNX Runtime reports to Microsoft
    from rapidocr import RapidOCR

    # Left to itself it counts the machine's cores, whatever this process may use.
    threads = int(os.environ.get("OMP_NUM_THREADS") or -1)
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.text_score": 0,
            "EngineConfig.onnxruntime.intra_op_num_threads": threads,
        }
    )
