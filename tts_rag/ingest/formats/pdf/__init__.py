"""PDF: pieces of text at positions, from which paragraphs, headings and tables are rebuilt."""

from __future__ import annotations

from collections.abc import Iterator

from tts_rag.errors import InputError
from tts_rag.ingest.documents import File, Reading, Skipped
from tts_rag.ingest.draft import Properties, whole_document
from tts_rag.ingest.formats.pdf.flow import write_pages
from tts_rag.ingest.formats.pdf.margins import remove_margins
from tts_rag.ingest.formats.pdf.worker import extract
from tts_rag.ingest.options import ReadOptions

_FIX = "Run OCR on it, as with ocrmypdf."
_MOST_LISTED = 20


def read_pdf(file: File, _: ReadOptions) -> Iterator[Reading]:
    pages, properties = extract(file.path)
    margins = remove_margins(pages)
    blank = [str(page.number) for page in pages if not page.lines]
    if len(blank) == len(pages):
        raise InputError(f"no text layer: it is a scan or a picture. {_FIX}")
    draft = write_pages(pages)
    properties = Properties(properties.title, properties.date, margins)
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)
    if blank:
        more = f" and {len(blank) - _MOST_LISTED} more" if len(blank) > _MOST_LISTED else ""
        listed = ", ".join(f"page {number}" for number in blank[:_MOST_LISTED]) + more
        yield Skipped(str(file.path), f"{listed}: no text layer (scanned or blank). {_FIX}")
