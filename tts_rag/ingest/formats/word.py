"""Word documents. anydoc converts them, once what it would misread has been edited."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import Properties, tidy, whole_document
from tts_rag.ingest.formats.converted import Writer, convert
from tts_rag.ingest.formats.notation import subscript, superscript, tick_box
from tts_rag.ingest.formats.package import Package, remove
from tts_rag.ingest.options import ReadOptions

_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_W = f"{{{_NAMESPACE}}}"
_ON = ("true", "1", "on")
_HIDING = ("vanish", "dstrike")  # anydoc marks what is struck out once
_MARKS = [f"{_W}{name}" for name in (*_HIDING, "vertAlign", "rStyle")]
_WINGDINGS = {"F0FE": "☒", "F0FD": "☒", "F078": "☒", "F0A8": "☐", "F06F": "☐", "F0FC": "✓"}
_HEADER_RUNS = etree.XPath(
    "//w:tr[w:trPr/w:tblHeader[not(@w:val='0' or @w:val='false')]]/w:tc/w:p/w:r | //w:tc[w:tcPr/"
    "w:shd[@w:fill!='auto' and @w:fill!='FFFFFF' and @w:fill!='ffffff']][../w:tc[2]]/w:p/w:r",
    namespaces={"w": _NAMESPACE},
)


def read_word(file: File, options: ReadOptions) -> Iterator[Reading]:
    package = Package(file.path)
    styles = {
        style.get(f"{_W}styleId"): style
        for part in package.read("styles")
        for style in part.iterchildren(f"{_W}style")
    }
    title = None
    for part in package.edit("document", "footnotes", "endnotes"):
        _fill_in_forms(part)
        for paragraph in list(part.iter(f"{_W}p")):
            style = _value(paragraph, "pPr/pStyle")
            _edit_runs(paragraph, _marks(style, styles), styles, options.hidden_text)
            name = (_value(styles.get(style), "name") or "").lower()
            # A paragraph that was deleted or moved away would still take a number.
            gone = any(_value(paragraph, f"pPr/rPr/{change}") for change in ("del", "moveFrom"))
            if re.match(r"toc \d", name) or (gone and not _text(paragraph)):
                remove(paragraph)
            elif name == "title":
                title = title or _text(paragraph) or None
        for run in _HEADER_RUNS(part):  # bold type is the one sign of a header that anydoc keeps
            if run.find(f"{_W}rPr") is None:
                run.insert(0, etree.Element(f"{_W}rPr"))
            etree.SubElement(run.find(f"{_W}rPr"), f"{_W}b")
    document = convert(package.to_bytes(), "docx")
    writer = Writer(document, options.hidden_text, title)
    draft = writer.write_prose(document.blocks)
    margins = (_text(p) for part in package.read("hdr", "ftr") for p in part.iter(f"{_W}p"))
    # What the page shows is kept up better than the properties.
    stored = package.properties
    properties = Properties(writer.title or stored.title, stored.date, "\n".join(margins))
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)


def _edit_runs(
    paragraph: Any, inherited: dict[str, str], styles: dict[str, Any], hidden_text: bool
) -> None:
    """anydoc reads hidden text, and runs raised figures into the ones before them."""
    before = ""
    for run in list(paragraph.iter(f"{_W}r")):
        own = _own_marks(run)
        marks = inherited | _marks(own.get("rStyle"), styles) | own
        if not hidden_text and any(marks.get(name) in _ON for name in _HIDING):
            # Not the run itself: it may hold one end of a field.
            run[:] = run.findall(f"{_W}fldChar")
        for text in run.iterchildren(f"{_W}t"):
            if marks.get("vertAlign") == "superscript":
                text.text = superscript(text.text or "")
            elif marks.get("vertAlign") == "subscript":
                text.text = subscript(text.text or "", before)
            before = text.text or before


def _marks(name: str | None, styles: dict[str, Any]) -> dict[str, str]:
    marks: dict[str, str] = {}
    seen = set()
    while name in styles and name not in seen:
        seen.add(name)
        marks, name = _own_marks(styles[name]) | marks, _value(styles[name], "basedOn")
    return marks


def _own_marks(holder: Any) -> dict[str, str]:
    found = (mark for look in holder.iterchildren(f"{_W}rPr") for mark in look.iterchildren(_MARKS))
    return {mark.tag.removeprefix(_W): mark.get(f"{_W}val", "true") for mark in found}


def _fill_in_forms(part: Any) -> None:
    """Write out what was chosen or ticked, and drop the prompts of empty fields."""
    for prompt in list(part.iter(f"{_W}showingPlcHdr")):
        if prompt.get(f"{_W}val", "true") in _ON:
            for text in prompt.getparent().getparent().iter(f"{_W}t"):
                text.text = ""
    for field in list(part.iter(f"{_W}ffData")):
        run = field.getparent().getparent()
        choices = [entry.get(f"{_W}val") for entry in field.iter(f"{_W}listEntry")]
        if field.find(f"{_W}checkBox") is not None:
            state = _value(field, "checkBox/checked") or _value(field, "checkBox/default")
            run.addprevious(_run(f" {tick_box(state in _ON)} "))
        elif choices:
            chosen = int(_value(field, "ddList/result") or _value(field, "ddList/default") or 0)
            run.addprevious(_run("".join(choices[chosen : chosen + 1])))
    for symbol in list(part.iter(f"{_W}sym")):
        if symbol.get(f"{_W}font") == "Wingdings":
            symbol.tag, symbol.text = f"{_W}t", _WINGDINGS.get(symbol.get(f"{_W}char", "").upper())


def _run(text: str) -> Any:
    run = etree.Element(f"{_W}r")
    keep_spaces = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
    etree.SubElement(run, f"{_W}t", keep_spaces).text = text
    return run


def _text(paragraph: Any) -> str:
    pieces = paragraph.iter(f"{_W}t", f"{_W}tab", f"{_W}br")
    return tidy("".join(piece.text or " " * (piece.tag != f"{_W}t") for piece in pieces))


def _value(element: Any, path: str) -> str | None:
    """Return the `val` of a descendant such as "pPr/pStyle"; "true" for a bare switch."""
    found = None if element is None else element.find(_W + path.replace("/", f"/{_W}"))
    return None if found is None else str(found.get(f"{_W}val", "true"))
