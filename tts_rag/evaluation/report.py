"""The report of any suite: a JSON file for programs and one self-contained page for people."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from tts_rag.evaluation.intervals import Estimate
from tts_rag.evaluation.plots import Plot, draw_svg
from tts_rag.reports import render_page, write_into


@dataclass(frozen=True, slots=True)
class Number:
    """An estimate with its format, such as "+.3f". A bare `Estimate` is shown as a percentage."""

    estimate: Estimate | None
    format: str


Cell = str | int | float | Estimate | Number | None


@dataclass(frozen=True, slots=True)
class Grid:
    """A table."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True, slots=True)
class Example:
    """A case that the reader can unfold."""

    summary: str
    facts: Mapping[str, str] = field(default_factory=dict)
    grids: Sequence[Grid] = ()


@dataclass(frozen=True, slots=True)
class Section:
    """Shown in this order: the first table, the plots, the other tables, the examples."""

    title: str
    note: str = ""
    grids: Sequence[Grid] = ()
    plots: Sequence[Plot] = ()
    examples: Sequence[Example] = ()


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    facts: Mapping[str, str]  # what was run, and on what
    sections: Sequence[Section]
    data: Mapping[str, Any]  # the JSON file; it may hold dataclasses and NumPy values

    def to_dict(self) -> dict[str, Any]:
        """Return `data` as plain JSON types."""
        options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
        return dict(orjson.loads(orjson.dumps(self.data, option=options)))


def write_report(report: Report, folder: Path, name: str) -> list[Path]:
    """Write NAME.json and NAME.html, and return their paths."""
    files = {
        f"{name}.json": orjson.dumps(report.to_dict(), option=orjson.OPT_INDENT_2) + b"\n",
        f"{name}.html": render_page(
            __package__, "report.html", report=report, cell_text=cell_text, draw_svg=draw_svg
        ),
    }
    write_into(folder, files)
    return [folder / file for file in files]


def cell_text(cell: Cell, brief: bool = False) -> tuple[str, str]:
    """Return a cell's value and its interval, if it has one. A brief one has whole percents."""
    if isinstance(cell, Estimate):
        cell = Number(cell, ".1%")
    if isinstance(cell, str | int):
        return str(cell), ""
    if isinstance(cell, float):
        return f"{cell:,.2f}", ""
    if cell is None or cell.estimate is None:
        return "–", ""
    coarse = cell.format.replace(".1%", ".0%") if brief else cell.format
    ends = (format(end, coarse).rstrip("%") for end in (cell.estimate.low, cell.estimate.high))
    return format(cell.estimate.value, cell.format), " to ".join(ends)
