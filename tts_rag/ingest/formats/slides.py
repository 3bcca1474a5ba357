"""PowerPoint. anydoc converts it, but tells neither where a slide starts nor what is hidden."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import uuid
from collections.abc import Iterator
from typing import Any

from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import Draft, whole_document
from tts_rag.ingest.formats.converted import Writer, convert
from tts_rag.ingest.formats.notation import subscript, superscript
from tts_rag.ingest.formats.package import Package, parse, remove
from tts_rag.ingest.formats.plain import could_be_heading
from tts_rag.ingest.options import ReadOptions

# A text box with one of these is put first on each slide. No author can foresee them.
SHOWN, HIDDEN = uuid.uuid4().hex, uuid.uuid4().hex
_TEXT_BOX = (
    '<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><txBody>'
    '<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main"><r><t>{}</t></r></p>'
    "</txBody></sp>"
)


def read_slides(file: File, options: ReadOptions) -> Iterator[Reading]:
    package = Package(file.path)
    margins: set[str] = set()
    for slide in package.edit("sld"):
        for shape in list(slide.iter("{*}sp", "{*}grpSp", "{*}graphicFrame", "{*}pic")):
            if _role(shape) in ("ftr", "dt", "sldNum"):
                margins.add("".join(shape.itertext("{*}t")))
                remove(shape)
            elif shape.find("*/{*}cNvPr[@hidden='1']") is not None and not options.hidden_text:
                remove(shape)
        _edit_runs(slide)
        for group in list(slide.iter("{*}spTree", "{*}grpSp")):
            group[:] = sorted(group, key=_reading_order)
        mark = HIDDEN if slide.get("show") in ("0", "false") else SHOWN
        slide.find(".//{*}spTree").insert(0, parse(_TEXT_BOX.format(mark).encode()))
    for chart in package.edit("chartSpace"):
        for figure in chart.iterfind(".//{*}numCache//{*}v"):
            with contextlib.suppress(TypeError, ValueError):
                figure.text = f"{float(figure.text):.12g}"
    draft = write_slides(convert(package.to_bytes(), "pptx"), options.hidden_text)
    properties = dataclasses.replace(package.properties, margins="\n".join(sorted(margins)))
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)


def write_slides(document: Any, hidden_text: bool) -> Draft:
    writer, blocks = Writer(document, hidden_text), document.blocks
    texts = [writer.text(block) for block in blocks]
    starts = [n for n, text in enumerate(texts) if text.endswith((SHOWN, HIDDEN))]
    for number, (start, end) in enumerate(itertools.pairwise([*starts, len(blocks)]), start=1):
        if start + 1 == end or (texts[start].endswith(HIDDEN) and not hidden_text):
            continue
        writer.draft.place(f"slide {number}")
        first, *rest = blocks[start + 1 : end]
        leads = first.kind == "paragraph" and any(block.kind != "block_quote" for block in rest)
        if first.kind == "heading" or (leads and could_be_heading(texts[start + 1])):
            writer.draft.heading(texts[start + 1], 1 if number == 1 else 2)
        else:
            writer.write([first])
        writer.write(rest)
    return writer.draft


def _edit_runs(slide: Any) -> None:
    before = ""
    for run in slide.iterfind(".//{*}r[{*}t]"):
        look, text = run.find("{*}rPr"), run.find("{*}t")
        height = "0" if look is None else look.get("baseline", "0")
        if height.startswith("-"):
            text.text = subscript(text.text or "", before)
        elif not height.startswith("0"):
            text.text = superscript(text.text or "")
        before = text.text or before


def _reading_order(shape: Any) -> tuple[bool, int, int]:
    """The title, then from the top down: the file has shapes in the order of their making."""
    corner = shape.find(".//{*}off")
    place = (0, 0) if corner is None else (int(corner.get("y")), int(corner.get("x")))
    return _role(shape) not in ("title", "ctrTitle"), *place


def _role(shape: Any) -> str | None:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return None if placeholder is None else placeholder.get("type")
