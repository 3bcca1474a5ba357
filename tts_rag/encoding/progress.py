"""Progress bars on standard error, shown only on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Self

import rich.console
import rich.progress


class Progress:
    def __init__(self) -> None:
        self._shown = sys.stderr.isatty()
        self._bars = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            rich.progress.TimeRemainingColumn(),
            console=rich.console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )

    def __enter__(self) -> Self:
        if self._shown:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._bars.stop()

    def stage(self, name: str, total: int | None) -> Callable[[int], None]:
        """Replace the bar with a new one, and return the function that advances it."""
        for task in self._bars.task_ids:
            self._bars.update(task, visible=False)
        task = self._bars.add_task(name, total=total)
        return lambda steps: self._bars.advance(task, steps)
