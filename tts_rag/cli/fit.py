"""The command `fit`."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tts_rag.cli.common import SettingsFile, err, out, plain
from tts_rag.errors import InputError
from tts_rag.settings import Settings, without_llm

if TYPE_CHECKING:
    from tts_rag.fitting.lessons import Lesson


def fit(
    cases: Annotated[list[Path], typer.Argument(help="JSONL files, as for `eval filtering`.")],
    file: Annotated[Path, typer.Option("--out", metavar="FILE", help="For `calibration`.")],
    limit: Annotated[int, typer.Option(min=1, help="Cases drawn from each file.")] = 70,
    settings: SettingsFile = None,
) -> None:
    """Fit the chances to the reader, reranker and NLI model that the settings name."""
    from tts_rag.evaluation.cases import documents_beside, read_cases
    from tts_rag.fitting.lessons import Lesson
    from tts_rag.fitting.run import fit_calibration
    from tts_rag.index import Index
    from tts_rag.steps import Steps

    if not file.parent.is_dir() or file.is_dir():
        raise InputError(f"Cannot write {file}. Give a file in a folder that exists.")
    steps = Steps(without_llm(Settings.load(settings)))
    sets = {path: [case for case in read_cases(path) if not case.error] for path in cases}
    lessons: list[Lesson] = []
    with contextlib.ExitStack() as indexes:
        for path, found in sets.items():
            own = steps
            if any(case.query.sources is None for case in found):
                if not (folder := documents_beside(path)):
                    raise InputError(f"{path} has cases without sources. Put docs/ beside it.")
                index = Index.build(folder, settings=steps.settings)
                own = steps.with_index(indexes.enter_context(index))
            random.Random(0).shuffle(found)
            lessons += [Lesson(case, own, str(path)) for case in found[:limit]]
        fits = fit_calibration(lessons, steps.toolkit, _track)
    file.write_text(steps.toolkit.calibration.model_dump_json(indent=1) + "\n", "utf-8")
    for name, done in fits.items():
        result = (
            f"{done.examples} examples, AUC {done.auc:.2f}" if done else "too few examples; kept"
        )
        out().print(f"{name:12}{result}")
    out().print(plain(f"Wrote {file}. Name it in the setting `calibration`."), soft_wrap=True)


def _track(lessons: Sequence[Lesson], stage: str) -> Iterator[Lesson]:
    from rich.progress import track

    yield from track(lessons, f"{stage:12}", console=err(), transient=True)
