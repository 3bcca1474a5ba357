"""The report of any suite: a JSON file for programs and one self-contained page for people."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

import orjson

from tts_rag.errors import InputError
from tts_rag.evaluation.intervals import Estimate
from tts_rag.evaluation.plots import Plot, draw_svg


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


def write_report(report: Report, folder: str | os.PathLike[str], name: str) -> tuple[Path, Path]:
    """Write NAME.json and NAME.html, and return their paths."""
    data, page = Path(folder, f"{name}.json"), Path(folder, f"{name}.html")
    prepare_folder(folder)
    try:
        data.write_bytes(orjson.dumps(report.to_dict(), option=orjson.OPT_INDENT_2) + b"\n")
        page.write_text(_render(report), encoding="utf-8", errors="replace")
    except OSError as error:
        raise _unwritable(folder, error) from None
    return data, page


def prepare_folder(folder: str | os.PathLike[str]) -> None:
    """Create the folder. Call it before a long run, so that a bad path fails at once."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from None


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


def _render(report: Report) -> str:
    import jinja2

    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.from_string(template).render(
        report=report, cell_text=cell_text, draw_svg=draw_svg
    )


def _unwritable(folder: str | os.PathLike[str], error: OSError) -> InputError:
    return InputError(f"Cannot write to {folder}: {error.strerror}. Give another folder as --out.")
