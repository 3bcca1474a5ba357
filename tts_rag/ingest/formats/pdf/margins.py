"""Running headers, footers and page numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tts_rag.ingest.formats.pdf.pages import Line, Page

_MARGIN = 0.12  # of the page's height
_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:(?:page|seite|página|pagina|p\.|s\.) ?)?\d{1,4}"
    r"(?: ?(?:/|of|von|de|sur|di) ?\d{1,4})?(?: ?(?:ページ|頁|页))?[-–— ]*",
    re.IGNORECASE,
)


def body_size(pages: Sequence[Page]) -> float:
    sizes: Counter[float] = Counter()
    for page in pages:
        for line in page.lines:
            sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def remove_margins(pages: Sequence[Page]) -> str:
    """Take them off the pages. Return their text, which may state the document's date."""
    largest = body_size(pages) * 1.1  # anything larger is a heading
    outer = [[line for line in _outermost(page) if line.size <= largest] for page in pages]
    seen = Counter(
        form
        for page, lines in zip(pages, outer, strict=True)
        for form in {form for line in lines for form in _forms(line, page)}
    )
    often = max(2, min(len(pages) * 0.4, 4))
    removed: dict[str, None] = {}
    for page, lines in zip(pages, outer, strict=True):
        running = [
            line
            for line in lines
            if _is_page_number(line, page) or any(seen[f] >= often for f in _forms(line, page))
        ]
        removed |= dict.fromkeys(line.text for line in running)
        page.lines = [line for line in page.lines if not any(line is other for other in running)]
    return "\n".join(removed)


def is_stamp(line: Line, page: Page) -> bool:
    """As "Scanned with …" or a file number is, at the edge of a scan that OCR has not read."""
    at_the_edge = not _MARGIN * page.height < line.middle < (1 - _MARGIN) * page.height
    return page.scanned and not page.by_ocr and (at_the_edge or line.askew)


def _is_page_number(line: Line, page: Page) -> bool:
    """Alone, or set off from a name as in "Acme | 3": one page shows no repetition."""
    beside = re.search(
        rf"(?:[|·•–—]|\b(?:page|seite)) ?{page.number}(?: ?(?:/|of|von) ?\d+)?$", line.text, re.I
    )
    return bool(beside or _PAGE_NUMBER.fullmatch(line.text))


def _outermost(page: Page) -> Iterator[Line]:
    """Yield the lines near the top and bottom that a gap parts from the page's text."""
    ordered = sorted(page.lines, key=lambda line: line.middle)
    for lines, edge in ((ordered, 0.0), (ordered[::-1], page.height)):
        near = [line for line in lines if abs(line.middle - edge) < page.height * _MARGIN]
        if len(near) == len(lines):  # all that the page has: a footer on a scan, or a short text
            yield from (line for line in near if edge or _PAGE_NUMBER.fullmatch(line.text))
            continue
        gaps = [
            count
            for count, line in enumerate(near, start=1)
            if abs(lines[count].middle - line.middle) > line.size * 2.1
        ]
        yield from near[: max(gaps, default=0)]


def _forms(line: Line, page: Page) -> Iterator[tuple[int, str]]:
    """A running line is the same on each page, but for a number that goes up with the page."""
    height = round(line.middle / 6)
    yield height, line.text
    for number in re.finditer(r"\d{1,5}", line.text):
        ahead = int(number[0]) - page.number
        yield height, f"{line.text[: number.start()]}{{{ahead}}}{line.text[number.end() :]}"
