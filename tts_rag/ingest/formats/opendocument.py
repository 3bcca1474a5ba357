"""OpenDocument text, slides and sheets. anydoc converts them, after the same edits as Word's."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

from lxml import etree

from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import Properties, tidy, whole_document
from tts_rag.ingest.formats.converted import Writer, convert
from tts_rag.ingest.formats.delimited import read_entries
from tts_rag.ingest.formats.notation import subscript, superscript, tick_box
from tts_rag.ingest.formats.package import Package, remove
from tts_rag.ingest.formats.slides import HIDDEN, SHOWN, write_slides
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.table_source import TableSource
from tts_rag.ingest.tables import Row, marked_as_header, read_table

_TEXT, _DRAW = (f"{{urn:oasis:names:tc:opendocument:xmlns:{n}:1.0}}" for n in ("text", "drawing"))
_NEVER_READ = ("annotation", "ruby-text", "table-of-content", "placeholder", "page-number")
_LOOKS = ("{*}text-properties", "{*}table-properties", "{*}drawing-page-properties")


def read_odt(file: File, options: ReadOptions) -> Iterator[Reading]:
    document, properties, _ = _converted(file, "odt", options)
    draft = Writer(document, options.hidden_text).write_prose(document.blocks)
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)


def read_odp(file: File, options: ReadOptions) -> Iterator[Reading]:
    document, properties, _ = _converted(file, "odp", options)
    draft = write_slides(document, options.hidden_text)
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)


def read_ods(file: File, options: ReadOptions) -> Iterator[Reading]:
    document, properties, sheet = _converted(file, "ods", options)
    table, writer = TableSource(file, properties), Writer(document, hidden_text=True)
    for block in document.blocks:
        if block.kind == "heading":  # a lone sheet has none
            sheet = tidy(writer.text(block))
        elif block.kind == "table":
            grid = enumerate(writer.grid(block.table), start=1)
            rows = (Row(cells, n, marked_as_header(bold)) for n, (cells, bold) in grid)
            yield from read_entries(file, read_table(rows), table, options, sheet)
    yield from table.finish()


def _converted(file: File, kind: str, options: ReadOptions) -> tuple[Any, Properties, str]:
    """Also return the name of the first sheet."""
    package, sheet = Package(file.path), ""
    common = list(package.read("document-styles"))
    margins = [p for part in common for p in part.iterfind(".//{*}master-page//{*}p")]
    for content in package.edit("document-content"):
        styles = {
            _attributes(style).get("name"): style
            for part in (*common, content)
            for style in part.iterfind("*/{*}style")
        }
        looks = {name: _look(name, styles) for name in styles}
        _fill_in_forms(content)
        for element in list(content.iterfind("{*}body//*")):
            _edit(element, looks, options.hidden_text)
        first = content.find("{*}body/*/{*}table")
        sheet = sheet if first is None else tidy(_attributes(first).get("name", ""))
    text = "\n".join("".join(paragraph.itertext()) for paragraph in margins)
    properties = dataclasses.replace(package.properties, margins=text)
    return convert(package.to_bytes(), kind), properties, sheet


def _edit(element: Any, looks: dict[Any, dict[str, str]], hidden_text: bool) -> None:
    name, own = element.tag.rpartition("}")[2], _attributes(element)
    look = looks.get(own.get("style-name"), {}) | own
    hidden = look.get("display") in ("none", "false") or name == "hidden-text"
    height = look.get("text-position", "0")
    if (
        name in _NEVER_READ
        or own.get("showing-place-holder") == "true"
        or (hidden and not hidden_text)
        or own.get("class") in ("page-number", "date-time")
    ):
        remove(element)
    elif name == "page" and element.tag.startswith(_DRAW):
        # On a page of its own, since anydoc moves a title to the top of its slide.
        element.addprevious(page := etree.Element(element.tag))
        frame = etree.SubElement(page, f"{_DRAW}frame")
        mark = etree.SubElement(etree.SubElement(frame, f"{_DRAW}text-box"), f"{_TEXT}p")
        mark.text = HIDDEN if look.get("visibility") == "hidden" else SHOWN
    elif name == "p" and "Title" in (own.get("style-name"), look.get("parent-style-name")):
        element.tag = f"{_TEXT}h"
    elif name == "table-cell" and "date-value" in own:  # as it shows, 01/02/24 has two readings
        for paragraph in element.iterchildren("{*}p"):
            paragraph[:] = []
            paragraph.text = own["date-value"][:16].replace("T", " ").removesuffix(" 00:00")
    elif name in ("custom-shape", "frame"):  # a box that is anchored in a line
        element.tail = f" {element.tail or ''}"
    elif name == "span" and height.startswith(("sub", "-")):
        before = element.getprevious()
        text = element.getparent().text if before is None else before.tail or before.text
        element.text = subscript(element.text or "", text or "")
    elif name == "span" and not height.startswith("0"):
        for inner in element.iter("{*}span", "{*}a"):
            inner.text = superscript(inner.text or "")


def _look(name: str | None, styles: dict[Any, Any]) -> dict[str, str]:
    look = _attributes(styles[name])
    seen = set()
    while name and name in styles and name not in seen:
        seen.add(name)
        for properties in styles[name].iterchildren(_LOOKS):
            look = _attributes(properties) | look
        name = _attributes(styles[name]).get("parent-style-name")
    return look


def _fill_in_forms(content: Any) -> None:
    controls = {}
    for control in content.iterfind(".//{*}forms//*"):
        own = _attributes(control)
        chosen = (_attributes(option) for option in control.iterchildren("{*}option"))
        labels = [o.get("label", "") for o in chosen if o.get("current-selected") == "true"]
        if control.tag.endswith(("}checkbox", "}radio")):
            ticked = own.get("current-state", own.get("current-selected")) in ("checked", "true")
            labels = [tick_box(ticked), own.get("label", "")]
        controls[own.get("id")] = " ".join(labels) or own.get("current-value", "")
    for place in list(content.iter(f"{_DRAW}control")):
        remove(place, f" {controls.get(_attributes(place).get('control'), '')} ")
    for field in list(content.iter("{*}fieldmark")):  # Word's fields, as LibreOffice saves them
        pairs = [(own.get("name"), own.get("value", "")) for own in map(_attributes, field)]
        choices = [value for name, value in pairs if name == "Dropdown_ListEntry"]
        number = int(dict(pairs).get("Dropdown_Selected", 0))
        ticked = dict(pairs).get("Checkbox_Checked") == "true"
        remove(field, "".join(choices[number : number + 1]) if choices else tick_box(ticked))


def _attributes(element: Any) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}
