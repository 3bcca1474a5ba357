"""The command `eval inclination`."""

from __future__ import annotations

import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tts_rag.cli.common import JsonFlag, SettingsFile, err, plain, print_json
from tts_rag.cli.evaluate import REPORTS, OutOption, print_grid
from tts_rag.errors import InputError
from tts_rag.reports import prepare_folder
from tts_rag.settings import Settings

if TYPE_CHECKING:
    from tts_rag.evaluation.inclination.systems import System

_MODEL = 'MODEL is a hub name, a folder, "default", or "base" for the default unaligned.'


def inclination(
    data: Annotated[
        Path, typer.Option(metavar="DIR", help="XQuAD's or Belebele's files, or your own JSONL.")
    ],
    encoders: Annotated[
        list[str] | None,
        typer.Option("--encoder", metavar="MODEL", help=f"Rank by its cosines alone. {_MODEL}"),
    ] = None,
    searches: Annotated[
        list[str] | None,
        typer.Option("--search", metavar="MODEL", help="Rank by the product's search with it."),
    ] = None,
    baseline: Annotated[
        str, typer.Option(metavar="MODEL", help="The encoder that the others are compared with.")
    ] = "base",
    languages: Annotated[
        str, typer.Option(metavar="A,B", help="The target languages. Default: all in the data.")
    ] = "",
    together: Annotated[
        bool, typer.Option("--together", help="One pool of all languages, not one a language.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=5, metavar="N", help="Only the first N passages.")
    ] = None,
    tuning: Annotated[
        int, typer.Option(min=0, metavar="N", help="Also report without the first N's questions.")
    ] = 0,
    reranked: Annotated[
        int, typer.Option(min=0, metavar="N", help="Also rerank N queries; each takes seconds.")
    ] = 0,
    seed: Annotated[int, typer.Option(min=0, help="For the draws of No-twins and --reranked.")] = 0,
    folder: OutOption = REPORTS,
    cache: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keeps vectors. Default: in --out.")
    ] = None,
    settings: SettingsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure whether the relevant source wins, whatever its language or the question's."""
    from tts_rag.evaluation.inclination.data import read_parallel
    from tts_rag.evaluation.inclination.findings import build_report
    from tts_rag.evaluation.inclination.reranking import (
        compare_reranked,
        sample_queries,
        with_comparison,
    )
    from tts_rag.evaluation.inclination.suite import plan_tasks, run_suite
    from tts_rag.evaluation.inclination.systems import SearchSystem
    from tts_rag.evaluation.report import write_report

    chosen = Settings.load(settings)
    parallel = read_parallel(data, languages.replace(",", " ").split(), limit)
    if parallel.left_out:
        err().print(f"{parallel.left_out} passages and questions lack a language and are left out.")
    prepare_folder(folder)
    if not encoders and not searches:
        encoders = searches = [chosen.encoder or "default"]
    vectors = cache or folder / "inclination-vectors.sqlite"
    systems = _systems([baseline, *(encoders or ())], searches or [], chosen, vectors)
    comparison = None
    try:
        runs = folder / "inclination-runs"
        outcomes = run_suite(parallel, systems, runs, together=together, seed=seed)
        if reranked:
            tasks = [t for group in plan_tasks(parallel, together, seed).values() for t in group]
            search = SearchSystem(chosen.encoder or "default", chosen, vectors)
            queries = sample_queries(parallel, tasks, reranked, seed)
            comparison = compare_reranked(parallel, queries, search)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"Cannot write ({error}). Check --out, --cache and free space.") from None
    facts = {
        "Data": data.resolve().name,
        "Passages": str(len(parallel.passages)),
        "Questions": str(len(parallel.questions)),
        "Left out": str(parallel.left_out),
        "Target languages": ", ".join(parallel.targets),
        "Seed": str(seed),
    }
    report = build_report(parallel, outcomes, facts, tuning)
    if comparison:
        report = with_comparison(report, comparison)
    _, page = write_report(report, folder, "inclination")
    if as_json:
        print_json(report.to_dict())
    else:
        for section in report.sections[: 2 if comparison else 1]:
            print_grid(section.grids[0])
    err().print(plain(f"Report: {page}"), soft_wrap=True)


def _systems(
    encoders: list[str], searches: list[str], settings: Settings, cache: Path
) -> dict[str, System]:
    from tts_rag.evaluation.inclination.systems import DenseSystem, SearchSystem

    models = list(dict.fromkeys(encoders + searches))
    short = [Path(model).name for model in models]
    names = dict(zip(models, short if len(set(short)) == len(short) else models, strict=True))
    systems: dict[str, System] = {}
    for model in dict.fromkeys(encoders):
        systems[f"dense {names[model]}"] = DenseSystem(model, settings, cache)
    for model in searches:
        systems[f"search {names[model]}"] = SearchSystem(model, settings, cache)
    return systems
