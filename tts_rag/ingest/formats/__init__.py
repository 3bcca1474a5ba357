"""One reader for each type of file. Each is imported, with its library, on first use."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from pathlib import PurePath

from tts_rag.ingest import limits
from tts_rag.ingest.documents import File, Member, Reading
from tts_rag.ingest.options import ReadOptions, has_ocr

Reader = Callable[[File, ReadOptions], Iterator[Reading | Member]]

INSTALL_OCR = "To read it by OCR, run: pip install 'tts-rag[ocr]'"
_PICTURES = ".png .jpg .jpeg .tif .tiff"
_READERS = {
    suffix: reader
    for reader, suffixes in {
        "pdf.read_pdf": f".pdf {_PICTURES}",
        "word.read_word": ".docx .docm",
        "slides.read_slides": ".pptx .pptm .ppsx",
        "workbook.read_workbook": ".xlsx .xlsm",
        "xls.read_xls": ".xls",
        "opendocument.read_odt": ".odt",
        "opendocument.read_odp": ".odp",
        "opendocument.read_ods": ".ods",
        "rtf.read_rtf": ".rtf",
        "epub.read_epub": ".epub",
        "html.read_html": ".html .htm .xhtml",
        "markdown.read_markdown": ".md .markdown",
        "mdx.read_mdx": ".mdx",
        "rst.read_rst": ".rst",
        "asciidoc.read_asciidoc": ".adoc .asciidoc",
        "plain.read_plain": ".txt .text",
        "delimited.read_delimited": ".csv .tsv",
        "json.read_json": ".json",
        "json.read_json_lines": ".jsonl .ndjson",
        "parquet.read_parquet": ".parquet",
        "mail.read_eml": ".eml",
        "outlook.read_msg": ".msg",
        "archive.read_zip": ".zip",
    }.items()
    for suffix in suffixes.split()
}
_PROSE = ("html", "markdown", "mdx", "rst", "asciidoc", "plain")
_SAVE_AS = {
    **dict.fromkeys((".doc", ".pages"), ".docx"),
    **dict.fromkeys((".xlsb", ".numbers"), ".xlsx"),
    **dict.fromkeys((".ppt", ".pps"), ".pptx"),
    **dict.fromkeys((".pst", ".mbox"), ".eml files"),
    **dict.fromkeys((".7z", ".rar", ".tar", ".tgz"), ".zip"),
}


def refusal(path: PurePath) -> str | None:
    """Return why a file of this type is not read, if it is not."""
    suffix = path.suffix.lower()
    if suffix in _PICTURES.split() and not has_ocr():
        return f"no text layer: it is a picture. {INSTALL_OCR}"
    if suffix in _READERS:
        return None
    fix = f"Save it as {_SAVE_AS.get(suffix, 'PDF, Word, HTML, Markdown, text or CSV')}."
    return f"unsupported type ({path.suffix or 'no extension'}). {fix}"


def largest(path: PurePath) -> int:
    """Return the most bytes that a file of this type may have."""
    if _module(path) in ("delimited", "json", "parquet"):
        return limits.LARGEST_ROWS
    return limits.LARGEST_TEXT if _module(path) in (*_PROSE, "rtf") else limits.LARGEST_DOCUMENT


def is_text(path: PurePath) -> bool:
    return _module(path) in (*_PROSE, "delimited", "json")


def holds_files(path: PurePath) -> bool:
    return _module(path) in ("mail", "outlook", "archive")


def reader_for(path: PurePath) -> Reader:
    module, function = _READERS[path.suffix.lower()].split(".")
    reader: Reader = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    return reader


def _module(path: PurePath) -> str:
    return _READERS[path.suffix.lower()].partition(".")[0]
