"""Text at positions on a page, from a PDF's text layer or from OCR."""

from __future__ import annotations

from dataclasses import dataclass, field

BREAK_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen at the end of a line


@dataclass(slots=True)
class Line:
    """Text on one line with no wide gap in it. `middle` is measured down from the page's top."""

    text: str
    left: float
    right: float
    middle: float
    size: float
    bold: bool
    askew: bool = False  # as a stamp or a watermark is
    apart: bool = False  # no space is drawn before it


@dataclass(slots=True)
class Page:
    number: int
    height: float
    lines: list[Line]
    outline: dict[str, int] = field(default_factory=dict)  # its bookmarks' depths, by `plain` title
    scanned: bool = False  # a picture, with at most a stamp or a caption for its text
    by_ocr: bool = False


def plain(title: str) -> str:
    """A bookmark and its heading often differ in their number and spacing."""
    return "".join(filter(str.isalpha, title)).casefold()
