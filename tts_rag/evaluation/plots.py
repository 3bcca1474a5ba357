"""Plots of estimates, as SVG that can stand inside a page."""

from __future__ import annotations

import io
import re
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tts_rag.evaluation.intervals import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#8a8a8a", "#e69f00", "#009e73", "#0072b2", "#d55e00", "#cc79a7", "#56b4e9", "#000000")
_MARKERS = "xs^oDv*P"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # the browser sets the text, so every script works
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}


@dataclass(frozen=True, slots=True)
class Plot:
    """Numbers as `x` give lines with error bands; names give grouped bars with error bars."""

    title: str
    x: Sequence[float] | Sequence[str]
    series: Mapping[str, Sequence[Estimate | None]]  # by legend entry, one estimate for each x
    x_label: str = ""
    y_label: str = ""
    percent: bool = True  # the values are shares from 0 to 1
    palette: Sequence[str] = ()  # every series of the report, so that each keeps its colour
    reliability: bool = False  # `x` holds forecasts of the shares: show the diagonal and counts

    def style(self, name: str) -> tuple[str, str]:
        number = [*dict.fromkeys([*self.palette, *self.series])].index(name)
        return _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]


def draw_svg(plot: Plot, salt: str) -> str:
    """Return an <svg> element. `salt` keeps its ids apart from those of other plots."""
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    named = any(isinstance(x, str) for x in plot.x)
    width = min(10.5, max(5.0, len(plot.x) * (0.5 + 0.15 * len(plot.series)))) if named else 5.0
    drawing = io.StringIO()
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=(width, 3.1), layout="constrained")
        axes = figure.subplots()
        draw = _draw_reliability if plot.reliability else _draw_bars if named else _draw_lines
        handles = draw(axes, plot)
        axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
        axes.grid(axis="y", color="#e4e4e4")
        if plot.percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.set_ylim(min(axes.get_ylim()[0], 0), 1.03)
        if len(handles) > 1:
            columns = max(1, int(width * 13) // (max(map(len, plot.series)) + 4))
            figure.legend(
                handles, plot.series, loc="outside upper center", ncols=columns, frameon=False
            )
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(drawing, format="svg", metadata=blank)
    svg = drawing.getvalue()
    return re.sub(r' xmlns(:\w+)?="[^"]*"|(?<=<g) id="[^"]*"', "", svg[svg.index("<svg") :])


def _draw_lines(axes: Axes, plot: Plot) -> list[Any]:
    x = np.asarray(plot.x, dtype=float)
    handles: list[Any] = []
    for number, (name, estimates) in enumerate(plot.series.items()):
        value, low, high = _columns(estimates)
        colour, marker = plot.style(name)
        axes.fill_between(x, low, high, color=colour, alpha=0.1, linewidth=0)
        # Earlier series get larger marks, so that lines which coincide all stay visible.
        size = 4 + 5 * (1 - (number + 1) / len(plot.series))
        handles += axes.plot(x, value, color=colour, marker=marker, markersize=size, clip_on=False)
    if len(x) <= 10:
        axes.set_xticks(x)
    return handles


def _draw_reliability(axes: Axes, plot: Plot) -> list[Any]:
    axes.plot([0, 1], [0, 1], color=_COLOURS[0], linestyle="--", linewidth=0.8)
    handles: list[Any] = []
    for estimates in plot.series.values():
        value, low, high = _columns(estimates)
        errors = np.maximum([value - low, high - value], 0)
        style: dict[str, Any] = {"color": _COLOURS[3], "marker": "o", "elinewidth": 0.8}
        handles.append(axes.errorbar(np.asarray(plot.x), value, errors, clip_on=False, **style))
        for x, estimate in zip(np.asarray(plot.x), estimates, strict=True):
            if estimate:
                place = (float(x), estimate.value)
                offset = (5, -11 if estimate.value > 0.1 else 5)  # clear of the axis
                axes.annotate(str(estimate.count), place, offset, textcoords="offset points")
    axes.set(xlim=(0, 1.03), ylim=(0, 1.03))
    return handles


def _draw_bars(axes: Axes, plot: Plot) -> list[Any]:
    width = 0.8 / max(1, len(plot.series))
    places = np.arange(len(plot.x))
    handles: list[Any] = []
    for number, (name, estimates) in enumerate(plot.series.items()):
        value, low, high = _columns(estimates)
        bars = axes.bar(
            places - 0.4 + width * (number + 0.5),
            value,
            width * 0.92,
            yerr=np.maximum([value - low, high - value], 0),
            color=plot.style(name)[0],
            error_kw={"elinewidth": 0.8, "ecolor": "#333333"},
        )
        handles.append(bars)
    axes.margins(x=0.02)
    axes.set_xticks(
        places, [textwrap.fill(str(name), 10 if len(plot.x) > 10 else 13) for name in plot.x]
    )
    return handles


def _columns(estimates: Sequence[Estimate | None]) -> np.ndarray:
    rows = [(e.value, e.low, e.high) if e else (np.nan,) * 3 for e in estimates]
    return np.array(rows, dtype=float).reshape(-1, 3).T
