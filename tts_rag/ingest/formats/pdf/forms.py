"""What people filled into a PDF, which is no part of a page's text."""

from __future__ import annotations

import ctypes
import dataclasses
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as raw

from tts_rag.ingest.draft import tidy
from tts_rag.ingest.formats.notation import tick_box
from tts_rag.ingest.formats.pdf.pages import Line

_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
_SIZE = 10.0  # of a value that has no label
_MOST_FIELDS = 2000  # on a page; each is compared with every line


def fill_in(lines: list[Line], page: Any, form: Any) -> None:
    """Put each value beside the printed label on its line, else under the one above it."""
    for name, value in sorted(_values(page, form), key=lambda pair: pair[1].left):
        level = [line for line in lines if abs(line.middle - value.middle) < line.size * 0.8]
        left = max((ln for ln in level if ln.left < value.left), key=_left, default=None)
        right = min((ln for ln in level if ln.left >= value.left), key=_left, default=None)
        if value.text in "☒☐" and right and right.left - value.right < 2 * right.size:
            right.text, right.left = f"{value.text} {right.text}", value.left
        elif left and (left.text.endswith((":", "：")) or len(level) == 1):
            left.text = f"{left.text.rstrip('_.… ')} {value.text}"
        elif left:  # a cell of a table
            cell = dataclasses.replace(value, middle=left.middle, size=left.size)
            lines.insert(lines.index(left) + 1, cell)
        else:
            above = [line for line in lines if line.middle < value.middle]
            over = [ln for ln in above if ln.left < value.right and value.left < ln.right]
            label = max(over, key=lambda line: line.middle, default=None)
            if label and value.middle - label.middle < 2.5 * label.size:
                label.text = f"{label.text.rstrip(':： ')}: {value.text}"
            else:
                value.text = f"{name}: {value.text}" if name else value.text
                lines.insert(lines.index(above[-1]) + 1 if above else 0, value)


def _left(line: Line) -> float:
    return line.left


def _values(page: Any, form: Any) -> Iterator[tuple[str, Line]]:
    box, top = raw.FS_RECTF(), page.get_bbox()[3]
    for number in range(min(raw.FPDFPage_GetAnnotCount(page), _MOST_FIELDS)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        try:
            name, text = _value(annotation, form)
            if text and not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                raw.FPDFAnnot_GetRect(annotation, box)
                first_line = box.top - min(box.top - box.bottom, 2 * _SIZE) / 2
                yield name, Line(text, box.left, box.right, top - first_line, _SIZE, False)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _value(annotation: Any, form: Any) -> tuple[str, str]:
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    if subtype == raw.FPDF_ANNOT_FREETEXT:  # typed onto a form that has no fields
        return "", _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if subtype != raw.FPDF_ANNOT_WIDGET or form is None:
        return "", ""
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
    name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
    if raw.FPDFAnnot_GetFormFieldType(form, annotation) in _BOXES:
        return name, tick_box(raw.FPDFAnnot_IsChecked(form, annotation))
    if raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD:
        return "", ""
    chosen = [  # a choice's value may be a code, and only its label is shown
        _string(raw.FPDFAnnot_GetOptionLabel, form, annotation, option)
        for option in range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        if raw.FPDFAnnot_IsOptionSelected(form, annotation, option)
    ]
    return name, ", ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return tidy(buffer.raw.decode("utf-16-le", "ignore"))
