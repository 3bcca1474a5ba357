"""The Markdown-like text that every format is read into, and the document made from it."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tts_rag.ingest.dating import date_in_name, dateline, stated_date
from tts_rag.ingest.documents import Document, Doubt, File, Layout, Reading, describe, take, unclear
from tts_rag.records import Source

_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\ufeff\ufffe\uffff\ud800-\udfff]"
)
_READS_AS_MARKUP = re.compile(r"#{1,6} |```|~~~")
_STOCK_TITLE = re.compile(
    r"\W*(?:untitled|anonymous|unspecified|title|(?:word |new )?do[ck]ument|slide|folie|sheet|book"
    r"|(?:powerpoint[ -])?pr[eéä]sentation(?: powerpoint)?|powerpoint プレゼンテーション|無題)"
    r"(?: document)?[\W\d]*|microsoft \w+ - .*"
    r"|.*\.(?:docx?|pptx?|xlsx?|pdf|html?|indd|dvi|tex|qxd|exe)",
    re.IGNORECASE,
)
_TYPED_NUMBER = re.compile(r"\s*(\d{1,2}[.)])\s")
_NUMBERED = re.compile(r"\d(?:\.\d+)*\.? |§|第.{1,3}[条章]")  # a section, and no title
_TITLE_WITHIN = 3  # blocks of the start


def tidy(text: str) -> str:
    """Return the text on one line, without invisible characters."""
    return " ".join(_INVISIBLE.sub("", text).split())


class Draft:
    """Blocks are parted by a blank line, and the items of a list by a line end."""

    def __init__(self) -> None:
        self.title: str | None = None  # a heading at the very start
        self.length = 0
        self._parts: list[str] = []
        self._places: list[tuple[int, str]] = []
        self._next_place: str | None = None
        self._in_list = False

    @property
    def text(self) -> str:
        return "".join(self._parts)

    @property
    def layout(self) -> Layout:
        return Layout(tuple(self._places), "paragraph")

    def place(self, label: str) -> None:
        """What is added next stands on this page, slide or row."""
        self._next_place = label

    def heading(self, text: str, level: int) -> None:
        if text := tidy(text):
            if (
                self.title is None
                and len(self._parts) < _TITLE_WITHIN
                and not _NUMBERED.match(text)
            ):
                self.title = text
            self._add(f"{'#' * min(max(level, 1), 6)} {text}")

    def paragraph(self, text: str) -> None:
        if text := tidy(text):
            # Indented, a line such as "# of staff: 12" is no heading.
            self._add(f"    {text}" if _READS_AS_MARKUP.match(text) else text)

    def paragraphs(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.paragraph(text)

    def item(self, marker: str, text: str, depth: int = 0) -> None:
        if text := tidy(text):
            self._add(f"{'  ' * min(depth, 8)}{marker} {text}", in_list=True)

    def bullet(self, text: str, depth: int = 0) -> None:
        """Add an item of an unnumbered list. A number that was typed takes the dash's place."""
        typed = _TYPED_NUMBER.match(text)
        self.item(*((typed[1], text[typed.end() :]) if typed else ("-", text)), depth)

    def resume(self, text: str) -> None:
        """Go on with the last block, as on the next page. The text brings its own space."""
        self._append("", text)

    def _add(self, block: str, in_list: bool = False) -> None:
        self._append("\n" if in_list and self._in_list else "\n\n" if self._parts else "", block)
        self._in_list = in_list

    def _append(self, gap: str, text: str) -> None:
        if self._next_place is not None:
            self._places.append((self.length + len(gap), self._next_place))
            self._next_place = None
        self._parts.append(gap + text)
        self.length += len(gap) + len(text)


@dataclasses.dataclass(frozen=True, slots=True)
class Properties:
    """What a file says of itself outside its text."""

    title: str | None = None
    date: str | None = None
    margins: str = ""  # its running headers and footers


def whole_document(
    file: File,
    text: str,
    layout: Layout,
    heading: str | None,
    properties: Properties = Properties(),
    fields: Mapping[str, Any] | None = None,
    dated_by: str | None = None,
) -> Iterator[Reading]:
    """Give a file's text its title and date. `dated_by` is the part of it that may state one."""
    if not text.strip():
        return
    fields = dict(fields or {})
    stored = tidy(properties.title or "")
    title = take(fields, ("title",)) or (None if _STOCK_TITLE.fullmatch(stored) else stored)
    source, doubt = describe(file.name, text, {**fields, "title": title or heading})
    if source.date is None:
        source, unclear_date = _dated(source, text if dated_by is None else dated_by, properties)
        doubt = unclear(unclear_date) if unclear_date else doubt
    if doubt:
        yield Doubt(f"{file.path}: {doubt}")
    yield Document(source, str(file.path), layout=layout)


def _dated(source: Source, text: str, properties: Properties) -> tuple[Source, str | None]:
    """Give the source its best date. Also return a stated one that has two readings."""
    stated = stated_date(text, properties.margins, source.language)
    dates = [
        stated and stated.iso,
        date_in_name(source.id, source.language, source.text),
        dateline(text, source.language),
    ]
    best = next(filter(None, dates), None)
    if best is None:
        return dataclasses.replace(source, date=properties.date), None
    # A lesser witness may add the month or day.
    date = max((other for other in dates if other and other.startswith(best)), key=len)
    metadata = {**source.metadata, **({"valid_from": best} if stated and stated.in_force else {})}
    unsettled = stated.unclear if stated and date == best else None
    return dataclasses.replace(source, date=date, metadata=metadata), unsettled
