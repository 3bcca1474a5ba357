"""Lines joined into paragraphs, list items and headings, across columns and pages."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from tts_rag.ingest.draft import Draft
from tts_rag.ingest.formats.pdf.grids import Grid, find_grids, join, seam
from tts_rag.ingest.formats.pdf.margins import body_size
from tts_rag.ingest.formats.pdf.pages import BREAK_HYPHEN, Line, Page, plain
from tts_rag.ingest.formats.plain import could_be_heading, named_level, numbering_depth
from tts_rag.ingest.outline import BULLETS, MARKER
from tts_rag.ingest.tables import Row, read_table

_ITEM = regex.compile(rf"{MARKER}\s*")
_STOP = regex.compile(r"[.!?:。！？：][\"'”’)」）]?$")
_LABEL = regex.compile(r"\p{Lu}[\p{L} ]{1,24}: |\p{Lo}{2,8}：")
_FIRST_WORD = regex.compile(r"[^\s\u2e80-\uffef]*")
_MOST_FOOTNOTES = 10
_LARGER = 1.12
_NARROWEST_COLUMN = 12  # in font sizes
_LONGEST_HEADING = 200


@dataclass(slots=True)
class _Paragraph:
    lines: list[tuple[Page, Line]]
    full: bool  # whether its last line leaves too little room for another word
    room: float  # what that line leaves

    @property
    def text(self) -> str:
        return join([line.text for _, line in self.lines])


@dataclass(slots=True)
class _Table:
    rows: list[tuple[Page, list[str]]]
    heads: bool | None


def write_pages(pages: Sequence[Page]) -> Draft:
    blocks = _blocks(pages)
    size = body_size(pages)
    ranks = {id(b): rank for b in blocks if isinstance(b, _Paragraph) and (rank := _rank(b, size))}
    levels = {rank: level for level, rank in enumerate(sorted(set(ranks.values())), start=1)}
    draft = Draft()
    current: Page | None = None

    def turn_to(page: Page) -> None:
        nonlocal current
        if page is not current:
            current = page
            draft.place(f"page {page.number}")

    indents: list[float] = []
    for block in blocks:
        if isinstance(block, _Table):
            rows = [
                Row(cells, n, None if n else block.heads) for n, (_, cells) in enumerate(block.rows)
            ]
            for entry in read_table(rows, pairs_likely=True):
                turn_to(block.rows[entry.row.number][0])
                draft.paragraph(entry.line)
            continue
        (page, text), *later = _by_page(block)
        turn_to(page)
        first = block.lines[0][1]
        item = _ITEM.match(text)
        indents = [left for left in indents if item and left < first.left - first.size / 2]
        if id(block) in ranks:
            draft.heading(text, levels[ranks[id(block)]])
        elif item and text[item.end() :]:
            marker = item[0].strip()
            draft.item(
                "-" if marker in f"{BULLETS}–*" else marker, text[item.end() :], len(indents)
            )
            indents.append(first.left)
        else:
            draft.paragraph(text)
        for page, text in later:
            turn_to(page)
            draft.resume(text)
    return draft


def _blocks(pages: Sequence[Page]) -> list[_Paragraph | _Table]:
    blocks: list[_Paragraph | _Table] = []
    for page in pages:
        found = find_grids(page.lines)
        lines = [line for line in found if isinstance(line, Line)]
        pitch, edges = _pitch(lines), _right_edges(lines)
        for position, one in enumerate(found):
            last = blocks[-1] if blocks else None
            if isinstance(one, Grid):
                rows = [(page, cells) for cells in one.rows]
                if not position and isinstance(last, _Table) and _resumes(last, one):
                    last.rows += rows
                else:
                    blocks.append(_Table(rows, one.heads))
                continue
            if not (isinstance(last, _Paragraph) and _goes_on(last, page, one, pitch)):
                last = _interrupted(blocks, one)
            if last is None:
                blocks.append(last := _Paragraph([], False, 0))
            last.lines.append((page, one))
            last.room = edges[_column_of(one)] - one.right
            last.full = one.right - one.left > one.size * _NARROWEST_COLUMN
    return blocks


def _interrupted(blocks: Sequence[_Paragraph | _Table], line: Line) -> _Paragraph | None:
    """Return the paragraph whose sentence this line goes on with, past footnotes and stamps."""
    for skipped, block in enumerate(blocks[:-_MOST_FOOTNOTES:-1]):
        if isinstance(block, _Table) or line.askew:
            return None
        last = block.lines[-1][1]
        if not last.askew and last.size > line.size * 0.95:
            same = abs(last.size - line.size) < 0.2 and last.bold == line.bold
            unfinished = block.full and block.room < 2 * last.size and not _STOP.search(last.text)
            return block if skipped and same and unfinished else None
    return None


def _resumes(table: _Table, grid: Grid) -> bool:
    header = table.rows[0][1]
    return len(header) == len(grid.rows[0]) and (not grid.heads or grid.rows[0] == header)


def _pitch(lines: Sequence[Line]) -> float:
    """Return the usual distance between the lines of a paragraph, in font sizes."""
    steps = [
        step
        for above, line in itertools.pairwise(lines)
        if 0.8 < (step := (line.middle - above.middle) / line.size) < 3
        and len(above.text) > 25
        and not _STOP.search(above.text)
    ]
    return statistics.median_low(steps) if steps else 1.25


def _column_of(line: Line) -> int:
    return int(line.left // 12)


def _right_edges(lines: Sequence[Line]) -> dict[int, float]:
    """Return how far the lines reach that start at about the same place."""
    reaches: dict[int, list[float]] = {}
    for line in lines:
        reaches.setdefault(_column_of(line), []).append(line.right)
    edges = {}
    for column in reaches:
        near = sorted(right for n in range(column - 3, column + 4) for right in reaches.get(n, ()))
        edges[column] = near[len(near) * 9 // 10]  # a title across two columns is not their edge
    return edges


def _goes_on(paragraph: _Paragraph, page: Page, line: Line, pitch: float) -> bool:
    last_page, last = paragraph.lines[-1]
    if abs(line.size - last.size) > 0.06 * last.size or line.askew != last.askew:
        return False
    stopped = _STOP.search(last.text) is not None
    word = _FIRST_WORD.match(line.text)[0]  # type: ignore[index]
    width = (line.right - line.left) * len(word) / len(line.text)
    wrapped = paragraph.full and paragraph.room < width * 1.2 + 2 * line.size
    in_item = _ITEM.match(paragraph.lines[0][1].text) is not None
    if _ITEM.match(line.text) and (in_item or stopped or not wrapped or line.text[0] in BULLETS):
        return False
    flows = last.text.endswith(BREAK_HYPHEN) or (
        not stopped
        and line.text[0].islower()
        and (paragraph.full or paragraph.room < 4 * line.size)
    )
    if not flows and (last.bold != line.bold or named_level(line.text)):
        return False
    step = (line.middle - last.middle) / line.size
    if last_page is not page or step < 0:  # a new page or column
        return flows or (wrapped and not stopped and not line.bold and len(paragraph.lines) > 1)
    if step > max(pitch * 1.2, 1.35):
        return flows and wrapped and step < 2.6
    if _LABEL.match(line.text) and _LABEL.match(last.text):
        return False
    centred = abs(line.left + line.right - last.left - last.right) < line.size
    indented = stopped and not in_item and line.left - last.left > line.size * 0.8
    return (
        flows
        or (wrapped and not indented)
        or (centred and not stopped and (line.bold or line.size > 13))
    )


def _rank(paragraph: _Paragraph, size: float) -> tuple[float, int] | None:
    """Return a key that sorts headings from the outermost in, or None for other text."""
    (page, first), text = paragraph.lines[0], paragraph.text
    if len(paragraph.lines) > 3 or len(text) > _LONGEST_HEADING or len(plain(text)) < 2:
        return None
    if first.askew:
        return None
    depth = max(numbering_depth(text) - 1, 0)
    if plain(text) in page.outline:
        return -round(first.size), page.outline[plain(text)]
    if first.size >= size * _LARGER and not text.endswith((".", "。", ",")):
        return -round(first.size), depth
    if first.size < size * 0.95 or text[0] in BULLETS:
        return None
    if level := named_level(text):
        return -round(first.size), level - 2
    return (-round(first.size), depth) if first.bold and could_be_heading(text) else None


def _by_page(paragraph: _Paragraph) -> list[tuple[Page, str]]:
    """Return the part on each page. A later one starts with the space before it."""
    parts: list[tuple[Page, str]] = []
    for _, group in itertools.groupby(paragraph.lines, key=lambda pair: pair[0].number):
        lines = list(group)
        text = join([line.text for _, line in lines])
        if parts:
            last_page, before = parts[-1]
            broken = [line for page, line in paragraph.lines if page is last_page][-1].text
            before = before[:-1] + BREAK_HYPHEN if broken.endswith(BREAK_HYPHEN) else before
            before, gap = seam(before, text)
            parts[-1], text = (last_page, before), gap + text
        parts.append((lines[0][0], text))
    return parts
