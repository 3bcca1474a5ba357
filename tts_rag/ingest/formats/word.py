"""Word documents. python-docx opens them; its own text leaves out insertions and text boxes."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import docx

from tts_rag.ingest import limits
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import Draft, tidy, whole_document
from tts_rag.ingest.formats.notation import superscript
from tts_rag.ingest.formats.office import checked_properties, parse
from tts_rag.ingest.formats.plain import could_be_heading, named_level, numbering_depth
from tts_rag.ingest.formats.word_styles import Styles, W, is_on, value
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.tables import table_lines

_LARGEST_MARKUP = 200 * limits.MEGABYTE
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted and moved-away text, second copies of drawings, and reading aids above Japanese words.
_NOT_SHOWN = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr"}
_LONGEST_HEADING = 300


def read_word(file: File, options: ReadOptions) -> Iterator[Reading]:
    properties = checked_properties(file.path, _LARGEST_MARKUP)
    reader = _Reader(docx.Document(str(file.path)), options.hidden_text)
    draft = reader.draft
    properties = dataclasses.replace(properties, margins=reader.margins())
    if reader.title:  # what the page shows is kept up better than the properties
        properties = dataclasses.replace(properties, title=reader.title)
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)


class _Reader:
    def __init__(self, document: Any, hidden_text: bool) -> None:
        self.draft = Draft()
        self.title: str | None = None
        self._document, self._hidden_text = document, hidden_text
        self._styles = Styles(document.styles.element, next(self._parts("numbering"), None))
        self._notes = {
            (_name(note), note.get(f"{W}id")): note
            for kind in ("footnotes", "endnotes")
            for part in self._parts(kind)
            for note in part
        }
        self._asides: list[Any] = []  # text boxes and notes, which follow their paragraph
        blocks = list(_children(document.element.body, "p", "tbl"))
        self._styled = any(self._styles.heading_level(b) for b in blocks if _name(b) == "p")
        for block in blocks:
            self._add(block)

    def margins(self) -> str:
        parts = [*self._parts("header"), *self._parts("footer")]
        return "\n".join(self._text(p) for part in parts for p in part.iter(f"{W}p"))

    def _parts(self, kind: str) -> Iterator[Any]:
        for relation in self._document.part.rels.values():
            if relation.reltype.endswith(f"/{kind}") and not relation.is_external:
                yield parse(relation.target_part.blob)

    def _add(self, block: Any) -> None:
        if _name(block) == "p":
            self._add_paragraph(block)
        elif all(len(list(_children(row, "tc"))) == 1 for row in _children(block, "tr")):
            for row in _children(block, "tr"):  # a frame around text
                self._asides += _children(row, "tc")
        else:
            self.draft.paragraphs(self._table(block))
        asides, self._asides = self._asides, []
        for aside in asides:
            for inner in _children(aside, "p", "tbl"):
                self._add(inner)

    def _add_paragraph(self, paragraph: Any) -> None:
        style, text = self._styles.name(paragraph), self._text(paragraph)
        marker = self._marker(paragraph, text)
        if not text.strip() or re.match(r"toc \d", style):
            return
        level = self._styles.heading_level(paragraph)
        if style == "title":
            self.title = self.title or tidy(text)
            self.draft.heading(text, 1)
        elif level and len(text) <= _LONGEST_HEADING:
            number = f"{marker[0]} " if marker and marker[0] != "-" else ""
            self.draft.heading(number + text, level + bool(self.title))
        elif marker and text.isupper() and could_be_heading(text) and _is_bold(paragraph):
            self.draft.heading(
                f"{marker[0]} {text}".removeprefix("- "), marker[1] + 2 + self._styled
            )
        elif marker:
            self.draft.item(marker[0], text, marker[1])
        elif level := self._evident_level(paragraph, tidy(text)):
            self.draft.heading(text, level)
        else:
            self.draft.paragraphs(re.split(r"\n(?!\s*[a-zß-ÿ])", text))

    def _marker(self, paragraph: Any, text: str) -> tuple[str, int] | None:
        """A paragraph that was deleted or moved away takes no number."""
        gone = (value(paragraph, f"pPr/rPr/{change}") for change in ("del", "moveFrom"))
        return None if not text and any(gone) else self._styles.next_marker(paragraph)

    def _evident_level(self, paragraph: Any, text: str) -> int | None:
        """Many writers make a heading by setting a short line in bold."""
        opens = not self.draft.length
        if self._styled and not opens:
            return None
        if could_be_heading(text) and _is_bold(paragraph):
            if opens and self._styled:
                self.title = text
            return 1 if opens else named_level(text) or 1 + max(numbering_depth(text), 1)
        return named_level(text)

    def _text(self, element: Any) -> str:
        pieces: list[str] = []
        for child in element:
            name = _name(child)
            if name == "t":
                pieces.append(child.text or "")
            elif name in _CHARACTERS:
                pieces.append(_CHARACTERS[name])
            elif name == "txbxContent":
                self._asides.append(child)
            elif name in ("footnoteReference", "endnoteReference"):
                note = self._notes.pop((name.removesuffix("Reference"), child.get(f"{W}id")), None)
                self._asides += [] if note is None else [note]
            elif name == "r":
                if self._hidden_text or not self._styles.hides(child):
                    text = self._text(child)
                    raised = self._styles.is_raised(child)
                    pieces.append(superscript(text, pieces) if raised else text)
            elif name not in _NOT_SHOWN:
                pieces.append(self._text(child))
        return "".join(pieces)

    def _table(self, table: Any) -> list[str]:
        rows = [row for row in _children(table, "tr") if row.find(f"{W}trPr/{W}del") is None]
        grid: list[list[str | None]] = []
        for row in rows:
            cells: list[str | None] = [""] * _span(value(row, "trPr/gridBefore") or "0")
            for cell in _children(row, "tc"):
                continues = value(cell, "tcPr/vMerge") in ("true", "continue")
                above = grid[-1][len(cells) : len(cells) + 1] if grid and continues else []
                cells += above or [self._cell(cell)]
                cells += [None] * (_span(value(cell, "tcPr/gridSpan") or "1") - 1)
            grid.append(cells)
        return table_lines(grid, _heads(rows))

    def _cell(self, cell: Any) -> str:
        pieces = []
        for block in _children(cell, "p", "tbl"):
            if _name(block) == "tbl":
                pieces.append("; ".join(self._table(block)))
            else:
                marker = self._marker(block, text := self._text(block))
                pieces += [marker[0], text] if marker else [text]
        return tidy(" ".join(pieces))


def _is_bold(paragraph: Any) -> bool:
    runs = (run for run in paragraph.iter(f"{W}r") if (run.findtext(f"{W}t") or "").strip())
    return all(is_on(run, "rPr/b") for run in runs)


def _heads(rows: list[Any]) -> bool | None:
    """Whether the first row is set off from the second, or rather the first column is."""
    if len(rows) < 2:
        return None
    first, second = ([_look(cell) for cell in _children(row, "tc")] for row in rows[:2])
    if is_on(rows[0], "trPr/tblHeader") or (
        len(set(first)) == 1 and first[-1:] != second[-1:] and any(first[0])
    ):
        return True
    return False if len(first) == 2 and first == second and first[0] != first[1] else None


def _look(cell: Any) -> tuple[bool, str]:
    shading = cell.find(f"{W}tcPr/{W}shd")
    fill = "" if shading is None else shading.get(f"{W}fill", "")
    bold = is_on(next(cell.iter(f"{W}r"), None), "rPr/b")
    return bold, "" if fill.lower() in ("auto", "ffffff") else fill


def _children(element: Any, *names: str) -> Iterator[Any]:
    """Yield the children of these names, also those in content controls and tracked changes."""
    for child in element:
        if _name(child) in names:
            yield child
        elif _name(child) in ("sdt", "sdtContent", "customXml", "ins", "moveTo"):
            yield from _children(child, *names)


def _span(written: str) -> int:
    return min(int(written), 64)  # Word's most columns


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
