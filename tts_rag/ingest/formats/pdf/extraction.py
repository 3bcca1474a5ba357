"""A PDF's text as PDFium reads it, in the order in which it is drawn."""

from __future__ import annotations

import bisect
import ctypes
import datetime
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.draft import Properties, tidy
from tts_rag.ingest.outline import MARKER

BREAK_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen at the end of a line

_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_ONLY_MARKER = re.compile(rf"{MARKER}\s*")
_SYMBOL_BULLET = re.compile("^(?:[\ue000-\uf8ff\x7f]|o(?=$))")
# Ligatures, and the radicals that some fonts give for the characters that look like them.
_PRESENTATION_FORM = re.compile("[\u2e80-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi\b|cmbx|-w[6-9]", re.IGNORECASE)
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05ea\u0620-\u064a\ufb1d-\ufdff\ufe70-\ufefc]")
_LEFT_TO_RIGHT = re.compile(r"[A-Za-z\d](?:[A-Za-z\d.,:/]*[A-Za-z\d])?")
_MOST_PATHS = 5000  # a map or a chart may have a million
_COLUMN_GAP, _CELL_GAP = 1.0, 0.42  # in font sizes
# These stamp the day on which a text of any age was printed, scanned or converted.
_COPIERS = re.compile(
    r"skia|chrom|mozilla|cairo|quartz|print|scan|wkhtml|reportlab|ghostscript|ocr|tesseract"
    r"|canon|xerox|ricoh|konica|kyocera|epson",
    re.IGNORECASE,
)

Rule = tuple[float, float, float]  # its place across the page, its top and its bottom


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


def plain(title: str) -> str:
    """A bookmark and its heading often differ in their number and spacing."""
    return "".join(filter(str.isalpha, title)).casefold()


def extract(path: Path) -> tuple[list[Page], Properties]:
    """Only the worker calls this: PDFium is not thread-safe, even across documents."""
    with path.open("rb") as content, closing(_open(content)) as document:
        if len(document) > limits.MOST_PAGES:
            raise InputError(f"too long: over the limit of {limits.MOST_PAGES:,} pages. Split it.")
        pages = [_page(document, number) for number in range(len(document))]
        for mark in document.get_toc():
            target = mark.get_dest()
            if target and (number := target.get_index()) is not None and number < len(pages):
                pages[number].outline[plain(mark.get_title())] = mark.level
        return pages, _properties(document)


def _open(content: Any) -> Any:
    try:
        return pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("password-protected. Save a copy without the password.") from None
        raise


def _properties(document: Any) -> Properties:
    try:
        details = document.get_metadata_dict()
    except UnicodeError:
        return Properties()
    stamp = re.match(r"(?:D:)?(\d{8})", details["CreationDate"])
    if stamp is None or _COPIERS.search(f"{details['Producer']} {details['Creator']}"):
        return Properties(details["Title"])
    try:
        day = datetime.date.fromisoformat(stamp[1])
    except ValueError:
        return Properties(details["Title"])
    return Properties(details["Title"], day.isoformat() if day.year > 1992 else None)


def _page(document: Any, number: int) -> Page:
    try:
        with closing(document[number]) as page, closing(page.get_textpage()) as text:
            turn = page.get_rotation()
            return Page(
                number + 1,
                page.get_height(),
                _lines(_words(text, page.get_bbox(), turn), [] if turn else _rules(page)),
            )
    except pdfium.PdfiumError:
        return Page(number + 1, 0, [])


def _rules(page: Any) -> list[Rule]:
    """Return the upright lines that are drawn on the page, from left to right."""
    paths = page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH], max_depth=1)
    bounds = (path.get_bounds() for path in itertools.islice(paths, _MOST_PATHS))
    edge = page.get_bbox()[3]
    return sorted(
        ((left + right) / 2, edge - top, edge - bottom)
        for left, bottom, right, top in bounds
        if right - left < 3 and top - bottom > 6
    )


def _words(page: Any, bounds: tuple[float, ...], rotation: int) -> Iterator[Line]:
    """Only a word's first and last characters are measured: each call into PDFium is slow."""
    handle, count = page.raw, page.count_chars()
    text = page.get_text_range()
    if len(text) != count:  # its offsets are then not those of the characters
        codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(count))
        text = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes)
    first, last, matrix = raw.FS_RECTF(), raw.FS_RECTF(), raw.FS_MATRIX()
    font = ctypes.create_string_buffer(256)
    x, y = ctypes.c_double(), ctypes.c_double()
    words = list(_WORD.finditer(text))
    drawn = [_follows_drawn_space(handle, text, word.start()) for word in words]
    # TeX draws no spaces at all. Elsewhere a gap without one is the edge of a cell.
    draws_spaces = sum(drawn) > len(words) / 5
    for word, after_space in zip(words, drawn, strict=True):
        start, end = word.span()
        raw.FPDFText_GetLooseCharBox(handle, start, first)
        raw.FPDFText_GetLooseCharBox(handle, end - 1, last)
        raw.FPDFText_GetCharOrigin(handle, start, x, y)
        raw.FPDFText_GetMatrix(handle, start, matrix)
        raw.FPDFText_GetFontInfo(handle, start, font, len(font), None)
        size = abs(raw.FPDFText_GetFontSize(handle, start)) * math.hypot(matrix.c, matrix.d) or 1
        angle = math.degrees(math.atan2(matrix.b, matrix.a)) % 360
        turn = round(angle / 90) % 4
        if turn % 2:
            left, right = min(first.bottom, last.bottom), max(first.top, last.top)
        else:
            left, right = min(first.left, last.left), max(first.right, last.right)
        if turn >= 2:
            left, right = -right, -left
        base = (bounds[3] - y.value, x.value - bounds[0], y.value - bounds[1], bounds[2] - x.value)
        written = word[0]
        if turn == 0 and _RIGHT_TO_LEFT.search(written):
            written = _from_the_right(handle, written, start)
        yield Line(
            " " + written if start and text[start - 1].isspace() else written,
            left,
            right,
            base[turn] - size / 3,
            round(size, 1),
            bold=_BOLD.search(font.value) is not None,
            askew=abs((angle - rotation + 180) % 360 - 180) > 10,
            apart=draws_spaces and not after_space,
        )


def _follows_drawn_space(handle: Any, text: str, start: int) -> bool:
    return text[start - 1 : start].isspace() and not raw.FPDFText_IsGenerated(handle, start - 1)


def _from_the_right(handle: Any, word: str, start: int) -> str:
    """Put an Arabic or Hebrew word's letters in reading order, which PDFium does only at times."""
    box = raw.FS_RECTF()
    places = []
    for index in range(start, start + len(word)):
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        places.append(-box.left - box.right)
    ordered = "".join(word[n] for n in sorted(range(len(word)), key=places.__getitem__))
    return _LEFT_TO_RIGHT.sub(lambda run: run[0][::-1], ordered)


def _lines(words: Iterator[Line], rules: list[Rule]) -> list[Line]:
    lines: list[Line] = []
    for word in words:
        line = lines[-1] if lines else None
        if line is None or not _continues(line, word) or _is_ruled_off(line, word, rules):
            word.text = _SYMBOL_BULLET.sub(
                lambda m: "o" if m[0] == "o" else "•", word.text.lstrip()
            )
            lines.append(word)
            continue
        if len(word.text) > len(line.text) and len(line.text) < 4:  # a bullet or a footnote's mark
            line.size, line.middle, line.bold = word.size, word.middle, word.bold
        line.text += word.text
        line.left, line.right = min(line.left, word.left), max(line.right, word.right)
        line.bold = line.bold and word.bold
    for line in lines:
        text = line.text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
        line.text = tidy(text) + BREAK_HYPHEN * text.endswith(("\x02", "\xad", BREAK_HYPHEN))
    return [line for line in lines if line.text.strip(BREAK_HYPHEN)]


def _is_ruled_off(line: Line, word: Line, rules: list[Rule]) -> bool:
    first, last = (bisect.bisect(rules, (x,)) for x in (line.right, word.left))
    return any(top < word.middle < bottom for _, top, bottom in rules[first:last])


def _continues(line: Line, word: Line) -> bool:
    size = max(line.size, word.size)
    if abs(word.middle - line.middle) > size * 0.55:
        return False
    gap = max(word.left - line.right, line.left - word.right)
    is_marker = len(line.text) < 9 and _ONLY_MARKER.fullmatch(f"{line.text} ") is not None
    return gap < size * (3 if is_marker else _CELL_GAP if word.apart else _COLUMN_GAP)
