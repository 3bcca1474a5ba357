"""The blocks that anydoc makes of a document, written into a draft."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import anydoc

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.draft import Draft, tidy
from tts_rag.ingest.formats.notation import counter, from_latex, tick_box
from tts_rag.ingest.formats.plain import could_be_heading, named_level, numbering_depth
from tts_rag.ingest.tables import table_lines

_STYLES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_LONGEST_HEADING = 300


def convert(content: bytes, kind: Any) -> Any:
    """`to_document` is local. Only anydoc's `to_markdown` can be asked to call a service."""
    try:
        return anydoc.to_document(content, kind)
    except anydoc.EncryptedError:
        raise limits.locked() from None
    except anydoc.ResourceLimitError as error:
        raise InputError(f"too large or nested too deeply: {error}. Split it.") from None
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's, which `except Exception` misses
            raise ValueError(str(error)) from None
        raise


class Writer:
    def __init__(self, document: Any, hidden_text: bool, title: str | None = None) -> None:
        self.draft, self.title = Draft(), title
        self._hidden_text, self._titled = hidden_text, title is not None
        self._notes = {note.id: note.blocks for note in document.notes}
        self._cited: list[Any] = []  # the notes that follow this paragraph
        self._styled: bool | None = None  # whether headings are marked; None: do not look for any

    def write_prose(self, blocks: Sequence[Any]) -> Draft:
        self._styled = any(b.kind == "heading" and self.text(b) != self.title for b in blocks)
        self.write(blocks)
        return self.draft

    def write(self, blocks: Iterable[Any], depth: int = 0) -> None:
        for block in blocks:
            if block.kind == "list":
                self._list(block.list, depth)
            elif block.kind == "block_quote":
                self.write(block.blocks, depth)
            elif block.kind != "table":
                self._paragraph(block)
            elif all(len(row) <= 1 for row in block.table.grid):  # a frame around text
                self.write(b for row in block.table.grid for b in _blocks_in(row))
            else:
                self.draft.paragraphs(self._table(block.table))
            cited, self._cited = self._cited, []
            if cited:
                self.write(cited)

    def text(self, block: Any) -> str:
        if block.kind == "list":
            items = _items(block.list)
            return " ".join(f"{marker} {self._joined(blocks)}" for marker, blocks in items)
        if block.kind == "table":
            return "; ".join(self._table(block.table))
        if block.kind == "math":
            return from_latex(block.text)
        return block.text or self._inline(block.content or ()) or self._joined(block.blocks or ())

    def grid(self, table: Any) -> Iterator[tuple[list[str | None], list[bool]]]:
        """Yield each row's cells, and which of the filled ones are bold."""
        above: list[str | None] = []
        for number, row in enumerate(table.grid):
            cells: list[str | None] = []
            for column, slot in enumerate(row):
                if (cell := slot.cell) is not None:
                    cells.append(self._joined(cell.blocks))
                else:
                    cells += above[column : column + 1] if slot.origin_row < number else [None]
            filled = (slot for slot, text in zip(row, cells, strict=False) if text)
            yield cells, [_is_bold(list(_blocks_in([slot]))) for slot in filled]
            above = cells

    def _paragraph(self, block: Any) -> None:
        line = tidy(text := self.text(block))
        if line == self.title and self.draft.title is None:
            self.draft.heading(line, 1)
        elif block.kind == "heading" and len(line) <= _LONGEST_HEADING:
            self.draft.heading(line, block.level + self._titled)
        elif line and (level := self._evident_level(block, line)):
            self.draft.heading(line, level)
        else:
            self.draft.paragraphs(re.split(r"\n(?!\s*[a-zß-ÿ])", text))

    def _evident_level(self, block: Any, line: str) -> int | None:
        """Many writers make a heading by setting a short line in bold."""
        opens = not self.draft.length
        if self._styled is None or (self._styled and not opens):
            return None
        if could_be_heading(line) and _is_bold([block]):
            if opens and self._styled:
                self.title, self._titled = line, True
            return 1 if opens else named_level(line) or 1 + max(numbering_depth(line), 1)
        return named_level(line)

    def _list(self, items: Any, depth: int) -> None:
        for marker, blocks in _items(items):
            own = blocks[:1] if blocks and blocks[0].kind != "list" else []
            text = self._joined(own)
            if text.isupper() and could_be_heading(text) and _is_bold(own):
                level = depth + 2 + bool(self._styled)
                self.draft.heading(f"{marker} {text}".removeprefix("- "), level)
            elif marker == "-":
                self.draft.bullet(text, depth)
            else:
                self.draft.item(marker, text, depth)
            self.write(blocks[len(own) :], depth + 1)

    def _table(self, table: Any) -> list[str]:
        rows = list(self.grid(table))
        heads = None
        if len(rows) > 1:
            (cells, first), (_, second) = rows[:2]
            if first and ((all(first) and not all(second)) or (cells[0] == "" and all(cells[1:]))):
                heads = True
            elif first == second == [True, False]:
                heads = False
        return table_lines([cells for cells, _ in rows], heads)

    def _joined(self, blocks: Iterable[Any]) -> str:
        return tidy(" ".join(map(self.text, blocks)))

    def _inline(self, content: Iterable[Any]) -> str:
        pieces = []
        for inline in content:
            match inline.kind:
                case "text" if self._hidden_text or not inline.style.strike:
                    pieces.append(inline.text)
                case "link":
                    pieces.append(self._inline(inline.content))
                case "line_break":
                    pieces.append("\n")
                case "math":  # apart from a figure before it, as in "2 1/2"
                    pieces.append(" " * "".join(pieces[-1:])[-1:].isdigit())
                    pieces.append(from_latex(inline.text))
                case "checkbox":
                    pieces.append(f"{tick_box(inline.checked)} ")
                case "note_ref":
                    self._cited += self._notes.pop(inline.note_id, ())
        return "".join(pieces)


def _items(items: Any) -> Iterator[tuple[str, list[Any]]]:
    for number, item in enumerate(items.items, items.start):
        marker = item.marker_label or counter(number, _STYLES.get(items.marker, "1"))
        closed = f"{marker}." if marker.isalnum() and marker.isascii() else marker
        yield "-" if items.marker == "bullet" else closed, item.blocks


def _blocks_in(slots: Iterable[Any]) -> Iterator[Any]:
    return (block for slot in slots if (cell := slot.cell) for block in cell.blocks)


def _is_bold(blocks: Sequence[Any]) -> bool:
    inlines = (inline for block in blocks for inline in block.content or ())
    bold = [
        inline.style.bold for inline in inlines if inline.kind == "text" and inline.text.strip()
    ]
    return bool(bold) and all(bold)
