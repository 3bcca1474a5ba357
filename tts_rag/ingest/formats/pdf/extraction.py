"""A PDF's pages, bookmarks and properties, as PDFium reads them."""

from __future__ import annotations

import datetime
import itertools
import math
import re
from contextlib import closing
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.draft import Properties
from tts_rag.ingest.formats.pdf import ocr
from tts_rag.ingest.formats.pdf.forms import fill_in
from tts_rag.ingest.formats.pdf.lines import Rule, read_lines
from tts_rag.ingest.formats.pdf.pages import Line, Page, plain

_MOST_PATHS = 5000  # a map or a chart may have a million
_LONGEST_STAMP = 200  # characters
# These stamp the day on which a text of any age was printed, scanned or converted.
_COPIERS = re.compile(
    r"skia|chrom|mozilla|cairo|quartz|print|scan|wkhtml|reportlab|ghostscript|ocr|tesseract"
    r"|canon|xerox|ricoh|konica|kyocera|epson",
    re.IGNORECASE,
)


def extract(path: Path, use_ocr: bool) -> tuple[list[Page], Properties]:
    """Only the worker calls this: PDFium is not thread-safe, even across documents."""
    if path.suffix.lower() != ".pdf":
        return ocr.picture_pages(path), Properties()
    with path.open("rb") as content, closing(_open(content)) as document:
        limits.require_pages(len(document))
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise InputError("an XFA form, which only Adobe's programs show. Print it to PDF.")
        document.init_forms()
        pages = [_page(document, number, use_ocr) for number in range(len(document))]
        for mark in document.get_toc():
            target = mark.get_dest()
            if target and (number := target.get_index()) is not None and number < len(pages):
                pages[number].outline[plain(mark.get_title())] = mark.level
        return pages, _properties(document)


def _open(content: Any) -> Any:
    try:
        return pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise limits.locked() from None
        raise


def _properties(document: Any) -> Properties:
    try:
        details = document.get_metadata_dict()
    except UnicodeError:
        return Properties()
    stamp = re.match(r"(?:D:)?(\d{8})", details["CreationDate"])
    if stamp is None or _COPIERS.search(f"{details['Producer']} {details['Creator']}"):
        return Properties(details["Title"])
    try:
        day = datetime.date.fromisoformat(stamp[1])
    except ValueError:
        return Properties(details["Title"])
    return Properties(details["Title"], day.isoformat() if day.year > 1992 else None)


def _page(document: Any, number: int, use_ocr: bool) -> Page:
    try:
        with closing(document[number]) as page, closing(page.get_textpage()) as text:
            turn = page.get_rotation()
            lines = read_lines(text, page.get_bbox(), turn, [] if turn else _rules(page))
            found = Page(number + 1, page.get_height(), lines, scanned=_is_scan(page, lines))
            fill_in(lines, page, document.formenv)
            if found.scanned and use_ocr:
                ocr.recognise(found, page.render(ocr.PIXELS / max(page.get_size())).to_pil())
            return found
    except pdfium.PdfiumError:
        return Page(number + 1, 0, [])


def _is_scan(page: Any, lines: list[Line]) -> bool:
    """Whether it shows no text but something else, or mostly pictures and at most a stamp."""
    if not lines:
        return raw.FPDFPage_CountObjects(page) > 0
    if sum(len(line.text) for line in lines) > _LONGEST_STAMP:
        return False
    drawn = itertools.islice(page.get_objects(max_depth=1), _MOST_PATHS)
    area = 0.0
    for one in drawn:
        inside = page.get_objects(form=one.raw) if one.type == raw.FPDF_PAGEOBJ_FORM else [one]
        if any(part.type == raw.FPDF_PAGEOBJ_IMAGE for part in inside):
            left, bottom, right, top = one.get_bounds()
            area += (right - left) * (top - bottom)
    # A scan that has been through OCR already has text that is not drawn.
    texts = page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT])
    modes = {raw.FPDFTextObj_GetTextRenderMode(text.raw) for text in texts}
    return area > math.prod(page.get_size()) / 2 and raw.FPDF_TEXTRENDERMODE_INVISIBLE not in modes


def _rules(page: Any) -> list[Rule]:
    """Return the upright lines that are drawn on the page, from left to right."""
    paths = page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH], max_depth=1)
    bounds = (path.get_bounds() for path in itertools.islice(paths, _MOST_PATHS))
    edge = page.get_bbox()[3]
    return sorted(
        ((left + right) / 2, edge - top, edge - bottom)
        for left, bottom, right, top in bounds
        if right - left < 3 and top - bottom > 6
    )
