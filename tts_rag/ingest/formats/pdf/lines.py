"""A page's characters as lines, in the order in which they are drawn."""

from __future__ import annotations

import bisect
import ctypes
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as raw

from tts_rag.ingest.draft import tidy
from tts_rag.ingest.formats.notation import superscript
from tts_rag.ingest.formats.pdf.pages import BREAK_HYPHEN, Line
from tts_rag.ingest.outline import MARKER

_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_ONLY_MARKER = re.compile(rf"{MARKER}\s*")
_SYMBOL_BULLET = re.compile("^[\ue000-\uf8ff\x7f]")
# Ligatures, and the radicals that some fonts give for the characters that look like them.
_PRESENTATION_FORM = re.compile("[\u2e80-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi\b|cmbx|-w[6-9]", re.IGNORECASE)
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05ea\u0620-\u064a\ufb1d-\ufdff\ufe70-\ufefc]")
_LEFT_TO_RIGHT = re.compile(r"[A-Za-z\d](?:[A-Za-z\d.,:/]*[A-Za-z\d])?")
_IN_ORDER = ("لا", "لأ", "لإ", "لآ", "الله")  # as PDFium spells out presentation forms
_COLUMN_GAP, _CELL_GAP = 1.0, 0.42  # in font sizes
_RISE = 0.2  # in font sizes: a character that stands so much higher is raised
_FIGURE_INSIDE = re.compile(r"\S\d")

Rule = tuple[float, float, float]  # its place across the page, its top and its bottom


def read_lines(
    text: Any, bounds: tuple[float, ...], rotation: int, rules: list[Rule]
) -> list[Line]:
    return _lines(_words(text, bounds, rotation), rules)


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
        elif turn == 0 and _FIGURE_INSIDE.search(written):
            written = _with_raised(handle, written, start, y.value + size * _RISE)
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


def _with_raised(handle: Any, word: str, start: int, height: float) -> str:
    x, y = ctypes.c_double(), ctypes.c_double()

    def is_raised(character: tuple[int, str]) -> bool:
        raw.FPDFText_GetCharOrigin(handle, character[0], x, y)
        return y.value > height

    runs = itertools.groupby(enumerate(word, start), is_raised)
    pieces = ((raised, "".join(letter for _, letter in run)) for raised, run in runs)
    return "".join(superscript(piece) if raised else piece for raised, piece in pieces)


def _from_the_right(handle: Any, word: str, start: int) -> str:
    """Put an Arabic or Hebrew word's letters in reading order, which PDFium does only at times."""
    box = raw.FS_RECTF()
    places = []
    for index in range(start, start + len(word)):
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        places.append(-box.left - box.right)
    glyphs: dict[float, str] = {}
    for place, letter in zip(places, word, strict=True):
        glyphs[place] = glyphs.get(place, "") + letter
    # Where it has turned a word round, it has also turned the letters of each ligature.
    step = -1 if places[0] <= places[-1] else 1
    ordered = "".join(
        glyph if glyph in _IN_ORDER else glyph[::step] for _, glyph in sorted(glyphs.items())
    )
    return _LEFT_TO_RIGHT.sub(lambda run: run[0][::-1], ordered)


def _lines(words: Iterator[Line], rules: list[Rule]) -> list[Line]:
    lines: list[Line] = []
    for word in words:
        line = lines[-1] if lines else None
        if line and line.text == "o" and word.left - line.right > line.size * _CELL_GAP * 2:
            line.text = "•"  # Word's second bullet is that letter
        if line is None or not _continues(line, word) or _is_ruled_off(line, word, rules):
            word.text = _SYMBOL_BULLET.sub("•", word.text.lstrip())
            lines.append(word)
            continue
        if _is_raised(word, line):
            word.text = re.sub(r"^ ?([^.,;:]*)", lambda run: superscript(run[1]), word.text)
        elif (
            len(word.text) > len(line.text) and len(line.text) < 4
        ):  # a bullet or a footnote's mark
            line.size, line.middle, line.bold = word.size, word.middle, word.bold
        line.text += word.text
        line.left, line.right = min(line.left, word.left), max(line.right, word.right)
        line.bold = line.bold and word.bold
    for line in lines:
        text = line.text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
        line.text = tidy(text) + BREAK_HYPHEN * text.endswith(("\x02", "\xad", BREAK_HYPHEN))
    return [line for line in lines if line.text.strip(BREAK_HYPHEN)]


def _is_raised(word: Line, line: Line) -> bool:
    touches = abs(word.left - line.right) < line.size * _RISE
    return touches and word.size < line.size * 0.9 and word.middle < line.middle - line.size / 10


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
