"""One reader for each type of file. Each is imported, with its library, on first use."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from pathlib import Path

from tts_rag.ingest import limits
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.options import ReadOptions

Reader = Callable[[File, ReadOptions], Iterator[Reading]]

_READERS = {
    suffix: reader
    for reader, suffixes in {
        "pdf.read_pdf": ".pdf",
        "word.read_word": ".docx",
        "slides.read_slides": ".pptx .pptm",
        "workbook.read_workbook": ".xlsx .xlsm",
        "html.read_html": ".html .htm .xhtml",
        "markdown.read_markdown": ".md .markdown",
        "plain.read_plain": ".txt .text",
        "delimited.read_delimited": ".csv .tsv",
        "json.read_json": ".json",
        "json.read_json_lines": ".jsonl .ndjson",
        "parquet.read_parquet": ".parquet",
    }.items()
    for suffix in suffixes.split()
}
_SAVE_AS = {
    **dict.fromkeys((".doc", ".docm", ".odt", ".rtf", ".pages"), ".docx"),
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), ".xlsx"),
    **dict.fromkeys((".ppt", ".ppsx", ".odp"), ".pptx"),
}


def refusal(path: Path) -> str | None:
    """Return why a file of this type is not read, if it is not."""
    suffix = path.suffix.lower()
    if suffix in _READERS:
        return None
    fix = "Use PDF, DOCX, PPTX, XLSX, HTML, Markdown, text, CSV, JSON or Parquet."
    if suffix in _SAVE_AS:
        fix = f"Save it as {_SAVE_AS[suffix]}."
    return f"unsupported type ({path.suffix or 'no extension'}). {fix}"


def largest(path: Path) -> int:
    """Return the most bytes that a file of this type may have."""
    module = _READERS[path.suffix.lower()].partition(".")[0]
    if module in ("delimited", "json", "parquet"):
        return limits.LARGEST_ROWS
    return (
        limits.LARGEST_TEXT if module in ("html", "markdown", "plain") else limits.LARGEST_DOCUMENT
    )


def reader_for(path: Path) -> Reader:
    module, function = _READERS[path.suffix.lower()].split(".")
    reader: Reader = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    return reader
