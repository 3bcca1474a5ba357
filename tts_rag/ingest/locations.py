"""Where a passage stands in its file, in words: "page 3, Fees"."""

from __future__ import annotations

import bisect

from tts_rag.ingest.documents import Document
from tts_rag.ingest.outline import Section

_LONGEST_HEADING = 80


class Locator:
    """Give it one document's passages in order."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._starts = [offset for offset, _ in document.layout.places]
        self._line, self._counted = 1, 0

    def moves_on(self, start: int, later: int) -> bool:
        """Whether two offsets are on different pages, slides or rows."""
        return bool(self._starts) and self._place(start) != self._place(later)

    def locate(self, start: int, end: int, section: Section) -> str:
        if self._document.location:
            return self._document.location
        layout = self._document.layout
        if layout.places:
            # A heading may be left behind at the foot of a page, or above a table's header.
            head = self._document.source.text[max(start, section.body) : end]
            place = layout.places[self._place(end - len(head.lstrip()) if head else end - 1)][1]
        else:
            place = f"{layout.unit} {self._count_to(start)}"
        heading = section.trail[-1][:_LONGEST_HEADING] if section.trail else None
        if heading is None or place.startswith(f"sheet {heading}"):
            return place
        return f"{place}, {heading}"

    def _place(self, offset: int) -> int:
        return max(bisect.bisect_right(self._starts, offset) - 1, 0)

    def _count_to(self, offset: int) -> int:
        text, layout = self._document.source.text, self._document.layout
        known = bisect.bisect_right(layout.lines, offset, key=lambda pair: pair[0])
        if known and layout.lines[known - 1][0] >= self._counted:
            self._counted, self._line = layout.lines[known - 1]
        self._line += text.count("\n", self._counted, offset)
        if layout.unit == "paragraph":
            self._line -= text.count("\n\n", self._counted, offset)
        self._counted = offset
        return self._line
