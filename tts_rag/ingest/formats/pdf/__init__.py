"""PDF and pictures: text at positions, from which paragraphs, headings and tables are rebuilt."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tts_rag.errors import InputError
from tts_rag.ingest.documents import Doubt, File, Reading, Skipped
from tts_rag.ingest.draft import Properties, whole_document
from tts_rag.ingest.formats import INSTALL_OCR
from tts_rag.ingest.formats.pdf.flow import write_pages
from tts_rag.ingest.formats.pdf.margins import is_stamp, remove_margins
from tts_rag.ingest.formats.pdf.pages import Page
from tts_rag.ingest.formats.pdf.worker import extract
from tts_rag.ingest.options import ReadOptions, has_ocr

_SCRIPTS = "It reads only Latin, Chinese and Japanese script."
_NOTHING_FOUND = f"OCR found none either. {_SCRIPTS}"
_MOST_LISTED = 20


def read_pdf(file: File, _: ReadOptions) -> Iterator[Reading]:
    ocr = has_ocr()
    fix = _NOTHING_FOUND if ocr else INSTALL_OCR
    pages, properties = extract(file.path, ocr)
    margins = remove_margins(pages)
    if all(is_stamp(line, page) for page in pages for line in page.lines):
        reason = f"no text layer: it is a scan or a picture. {fix}"
        if not ocr:
            raise InputError(reason)
        yield Skipped(str(file.path), reason)  # not `failed`, or each update would try again
        return
    draft = write_pages(pages)
    properties = Properties(properties.title, properties.date, margins)
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)
    if unread := _listed(p for p in pages if not p.lines or (p.scanned and not p.by_ocr)):
        yield Skipped(str(file.path), f"{unread}: no text layer (scanned or blank). {fix}")
    if read := _listed(page for page in pages if page.lines and page.by_ocr):
        yield Doubt(f"{file.path}, {read}: read by OCR, so figures may be wrong. {_SCRIPTS}")


def _listed(pages: Iterable[Page]) -> str:
    names = [f"page {page.number}" for page in pages]
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more
