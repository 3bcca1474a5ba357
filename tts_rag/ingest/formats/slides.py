"""PowerPoint: each slide's title, text, tables, charts and notes."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from tts_rag.ingest import limits
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import Draft, tidy, whole_document
from tts_rag.ingest.formats.notation import counter, superscript
from tts_rag.ingest.formats.office import checked_properties, parse
from tts_rag.ingest.formats.plain import could_be_heading
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.tables import table_lines

_LARGEST_MARKUP = 200 * limits.MEGABYTE
_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_MARGINS = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.SLIDE_NUMBER)
_BULLETED = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)
_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def read_slides(file: File, options: ReadOptions) -> Iterator[Reading]:
    properties = checked_properties(file.path, _LARGEST_MARKUP)
    draft = Draft()
    margins: set[str] = set()
    for number, slide in enumerate(pptx.Presentation(str(file.path)).slides, start=1):
        if slide.element.get("show") in ("0", "false") and not options.hidden_text:
            continue
        draft.place(f"slide {number}")
        _rewrite_runs(slide.element, options.hidden_text)
        shapes = list(_shapes(slide.shapes, options.hidden_text))
        margins |= {_text(shape) for shape in shapes if _role(shape) in _MARGINS}
        shapes = [shape for shape in shapes if _role(shape) not in _MARGINS]
        if (title := _title(slide, shapes)) is not None:
            cover = _role(title) == PP_PLACEHOLDER.CENTER_TITLE or number == 1
            draft.heading(_text(title), 1 if cover else 2)
            shapes.remove(title)
        for shape in shapes:
            _add_shape(draft, shape)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            draft.paragraphs(notes.text.split("\n"))
    properties = dataclasses.replace(properties, margins="\n".join(sorted(margins)))
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)


def _rewrite_runs(slide: Any, hidden_text: bool) -> None:
    """python-pptx's text would not show what is struck out or raised."""
    for paragraph in slide.iter(f"{_A}p"):
        before: list[str] = []
        for run in paragraph.iterchildren(f"{_A}r"):
            if (style := run.find(f"{_A}rPr")) is not None:
                if style.get("strike", "noStrike") != "noStrike" and not hidden_text:
                    run.text = ""
                elif style.get("baseline", "0")[:1] not in "0-":
                    run.text = superscript(run.text, before)
            before.append(run.text)


def _shapes(shapes: Any, hidden_text: bool) -> Iterator[Any]:
    """Yield shapes from the top down: the file has them in the order of their making."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if not hidden_text and shape.element.xpath("./*/p:cNvPr[@hidden='1']"):
            continue
        yield from _shapes(shape.shapes, hidden_text) if isinstance(shape, GroupShape) else [shape]


def _title(slide: Any, shapes: list[Any]) -> Any:
    if (title := slide.shapes.title) is not None and title in shapes and _text(title):
        return title
    written = [shape for shape in shapes if _text(shape)]
    if len(shapes) > 1 and written and len(written[0].text_frame.paragraphs) == 1:
        return written[0] if could_be_heading(_text(written[0])) else None
    return None


def _role(shape: Any) -> Any:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _text(shape: Any) -> str:
    return tidy(shape.text_frame.text) if shape.has_text_frame else ""


def _add_shape(draft: Draft, shape: Any) -> None:
    if shape.has_text_frame:
        _add_text(draft, shape.text_frame.paragraphs, _role(shape) in _BULLETED)
    elif getattr(shape, "has_table", False):
        grid: list[list[str | None]] = []
        for row in shape.table.rows:
            grid.append([_cell(cell, grid, column) for column, cell in enumerate(row.cells)])
        # Every new table has "header row" switched on, so that says little for two columns.
        draft.paragraphs(table_lines(grid, None if shape.table.first_row else _unmarked(grid)))
    elif getattr(shape, "has_chart", False):
        draft.paragraphs(_chart_lines(shape.chart))
    else:
        for diagram in shape.element.iter("{*}relIds"):  # SmartArt
            data = parse(shape.part.related_part(diagram.get(f"{_R}dm")).blob)
            for paragraph in data.iter(f"{_A}p"):
                draft.item("-", "".join(run.text or "" for run in paragraph.iter(f"{_A}t")))


def _unmarked(grid: list[list[str | None]]) -> bool | None:
    return False if grid and len(grid[0]) == 2 else None


def _cell(cell: Any, above: list[list[str | None]], column: int) -> str | None:
    if not cell.is_spanned:
        return tidy(cell.text)
    return above[-1][column] if above and cell._tc.vMerge else None


def _add_text(draft: Draft, paragraphs: Any, bulleted: bool) -> None:
    counts: dict[int, int] = {}
    for paragraph in paragraphs:
        if not paragraph.text.strip():
            continue
        depth, style = paragraph.level, paragraph._p.get_or_add_pPr()
        numbering = style.find(f"{_A}buAutoNum")
        counts = {d: n for d, n in counts.items() if d < depth + (numbering is not None)}
        if numbering is not None:
            counts[depth] = counts.get(depth, int(numbering.get("startAt", 1)) - 1) + 1
            number = counter(counts[depth], _STYLES.get(numbering.get("type", "")[:7], "1"))
            draft.item(f"{number}.", paragraph.text, depth)
        elif style.find(f"{_A}buChar") is not None or (
            bulleted and style.find(f"{_A}buNone") is None
        ):
            draft.bullet(paragraph.text, depth)
        else:
            draft.paragraph(paragraph.text)


def _chart_lines(chart: Any) -> Iterator[str]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield chart.chart_title.text_frame.text
    try:
        for plot in chart.plots:
            series = [(one.name, one.values) for one in plot.series]
            for position, category in enumerate(plot.categories):
                figures = [(name, values[position : position + 1]) for name, values in series]
                pairs = [f"{name}: {v[0]:.12g}" for name, v in figures if v and v[0] is not None]
                yield "; ".join([category, *pairs])
    except (ValueError, NotImplementedError):  # python-pptx does not read 3D and stock charts
        return
