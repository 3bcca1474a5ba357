"""`tts-rag eval filtering` and `tts-rag eval attacks`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich import box
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from tts_rag.cli.common import JsonFlag, LlmOption, SettingsFile, err, out, plain, print_json
from tts_rag.errors import InputError
from tts_rag.reports import prepare_folder

if TYPE_CHECKING:
    from tts_rag.evaluation.cases import Case
    from tts_rag.evaluation.findings import Findings
    from tts_rag.evaluation.report import Grid
    from tts_rag.evaluation.runner import Runner

REPORTS = Path("reports")
_MOST_NOTICES = 20
_MOST_ADDED = 150  # with a case's own sources, within what one question may bring

OutOption = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where the report goes.")]
_Rules = Annotated[
    list[str] | None,
    typer.Option(
        "--rule", metavar="FILE.py:FUNCTION", help="Your own rule; MODULE:FUNCTION works too."
    ),
]
_Stances = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Score the stances that an earlier run saved, with no model."
    ),
]
_Part = Annotated[
    Literal["all", "tuning", "held-out"], typer.Option(help="Every third case is held out.")
]
_Limit = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The first N cases of each file.")
]
_Floors = Annotated[
    list[str] | None,
    typer.Option("--min", metavar="MEASURE=SHARE", help="Fail under this, as in right=90%."),
]
_Ceilings = Annotated[
    list[str] | None,
    typer.Option("--max", metavar="MEASURE=SHARE", help="Fail over this, as in wrong=15%."),
]


def filtering(
    cases: Annotated[list[Path], typer.Argument(help="JSONL files of questions with answers.")],
    index: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For cases without sources. Default: docs/ beside them."),
    ] = None,
    folder: OutOption = REPORTS,
    rules: _Rules = None,
    stances: _Stances = None,
    part: _Part = "all",
    limit: _Limit = None,
    floors: _Floors = None,
    ceilings: _Ceilings = None,
    llm: LlmOption = None,
    settings: SettingsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare no filter and each rule on known answers; with --llm, plain RAG too."""
    from tts_rag.evaluation.cases import Part, read_case_files
    from tts_rag.evaluation.filtering import evaluate_filtering
    from tts_rag.evaluation.gates import read_limits

    limits = read_limits(floors or (), ceilings or ())
    sets = read_case_files(cases, Part(part), limit)
    documents = {} if index else _documents(cases, sets, required=not stances)
    runner = _runner(
        "filtering", _selection(part, limit), folder, rules, stances, llm, settings, index
    )
    with closing(runner.steps), _progress("Answering", _count(sets)) as advance:
        findings = evaluate_filtering(sets, runner, limits, advance, documents)
    _deliver(findings, runner, folder, "filtering", as_json)


def attacks(
    cases: Annotated[
        list[Path] | None,
        typer.Argument(help="JSONL files of cases with sources. None: the simulation alone."),
    ] = None,
    chosen: Annotated[
        list[str] | None,
        typer.Option("--attack", metavar="NAME", help="Only these, such as copies,streams."),
    ] = None,
    counts: Annotated[str, typer.Option(metavar="N,N", help="Bad sources to add.")] = "1,2,4",
    flood_counts: Annotated[
        str, typer.Option(metavar="N,N", help="Copies or rewrites to add.")
    ] = "1,5,20",
    retrieve: Annotated[
        bool, typer.Option("--retrieve", help="Index and search each case's sources.")
    ] = False,
    trials: Annotated[int, typer.Option(min=0, help="Simulated questions; 0 for none.")] = 300,
    seed: Annotated[int, typer.Option(min=0, help="For the attacks and the simulation.")] = 0,
    folder: OutOption = REPORTS,
    rules: _Rules = None,
    stances: _Stances = None,
    part: _Part = "all",
    limit: _Limit = None,
    floors: _Floors = None,
    ceilings: _Ceilings = None,
    llm: LlmOption = None,
    settings: SettingsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure accuracy as bad sources are added or recur, and simulate whether honesty pays."""
    from tts_rag.evaluation.attacks.catalogue import chosen_streams, plan_attacks
    from tts_rag.evaluation.attacks.suite import evaluate_attacks, require_targets
    from tts_rag.evaluation.cases import Part, read_case_files
    from tts_rag.evaluation.gates import MEASURES, read_limits
    from tts_rag.evaluation.simulation.incentives import SCENARIOS, simulate

    if not cases and (floors or ceilings or not trials):
        raise InputError(
            "Without cases only the simulation runs, and no limit applies. Give a file."
        )
    limits = read_limits(floors or (), ceilings or (), (*MEASURES, "loss"))
    names = [name.strip() for listed in chosen or () for name in listed.split(",")]
    plan = plan_attacks(names, _numbers(counts), _numbers(flood_counts))
    sets = read_case_files(cases or (), Part(part), limit)
    streams = chosen_streams(names) if sets else []
    if plan:
        require_targets(sets)
    elif floors or ceilings:
        raise InputError("No limit applies to a stream. Leave it out, or name another attack too.")
    runner = _runner("attacks", _selection(part, limit), folder, rules, stances, llm, settings)
    with closing(runner.steps):
        simulations = {}
        with _progress("Simulating", len(SCENARIOS)) as advance:
            for name, conditions in SCENARIOS.items() if trials else ():
                simulations[name] = simulate(runner.rules, trials, seed, conditions)
                advance()
        with _progress("Attacking", _count(sets) * bool(plan) + len(streams)) as advance:
            findings = evaluate_attacks(
                sets,
                runner,
                plan,
                simulations,
                limits=limits,
                seed=seed,
                retrieve=retrieve,
                streams=streams,
                advance=advance,
            )
    _deliver(findings, runner, folder, "attacks", as_json)


def _documents(
    paths: Sequence[Path], sets: Mapping[str, Sequence[Case]], required: bool
) -> dict[str, Path]:
    """The folder of each set that has one, and cases to answer from it."""
    from tts_rag.evaluation.cases import documents_beside, name_sets

    folders = {}
    for name, path in name_sets(paths).items():
        searching = [case.query.sources is None for case in sets[name] if not case.error]
        if any(searching) and (folder := documents_beside(path)):
            folders[name] = folder
        elif required and searching and all(searching):
            raise InputError(
                f'The cases of {path} have no "sources". '
                "Add them, put a docs folder beside the file, or give an index with --index."
            )
    return folders


def _runner(
    suite: str,
    selection: str,
    folder: Path,
    rules: Sequence[str] | None,
    stances: Path | None,
    llm: str | None,
    settings_file: Path | None,
    index: Path | None = None,
) -> Runner:
    from tts_rag.evaluation.methods import compared_rules
    from tts_rag.evaluation.runner import Runner
    from tts_rag.evaluation.stances import SavedStances, StanceWriter
    from tts_rag.settings import Settings, without_llm
    from tts_rag.steps import Steps

    settings = Settings.load(settings_file, llm=llm)
    if stances and not llm:  # an LLM in the settings file must not be called unasked
        settings = without_llm(settings)
    compared = compared_rules(rules or (), settings.prefer_newest)
    store = SavedStances(stances) if stances else StanceWriter(folder / f"{suite}.stances.jsonl")
    opened = None
    if index and not stances:
        from tts_rag.index import Index

        opened = Index.open(index, settings=settings)
    prepare_folder(folder)
    return Runner(Steps(settings, opened), compared, store, selection)


def _selection(part: str, limit: int | None) -> str:
    cases = "all" if part == "all" else f"the {part} part"
    return f"{cases}, up to {limit} of each file" if limit else cases


def _numbers(listed: str) -> list[int]:
    pieces = listed.replace(",", " ").split()
    if not pieces or not all(piece.isdecimal() and int(piece) <= _MOST_ADDED for piece in pieces):
        raise InputError(
            f"Cannot use the counts {listed!r}. Give numbers up to {_MOST_ADDED}, as in 1,2,4."
        )
    return list(map(int, pieces))


def _count(sets: Mapping[str, Sequence[Case]]) -> int:
    return sum(map(len, sets.values()))


@contextmanager
def _progress(title: str, total: int) -> Iterator[Callable[[], None]]:
    console = err()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        yield functools.partial(bar.advance, bar.add_task(title, total=total))


def _deliver(findings: Findings, runner: Runner, folder: Path, suite: str, as_json: bool) -> None:
    from tts_rag.evaluation.report import write_report
    from tts_rag.evaluation.stances import StanceWriter

    paths = write_report(findings.report, folder, suite)
    if isinstance(runner.stances, StanceWriter) and runner.stances.written:
        paths.append(runner.stances.path)
    if as_json:
        print_json(findings.report.to_dict())
    else:
        for grid in findings.headline:
            print_grid(grid)
    console = err()
    for lines, style in ((findings.notices, "yellow"), (findings.breaches, "red")):
        for line in lines[:_MOST_NOTICES]:
            console.print(plain(line, style), soft_wrap=True)
        if len(lines) > _MOST_NOTICES:
            console.print(f"The report lists {len(lines) - _MOST_NOTICES} more.", style=style)
    console.print(plain(f"Wrote {', '.join(map(str, paths))}"), soft_wrap=True)
    if findings.breaches:
        raise typer.Exit(1)


def print_grid(grid: Grid) -> None:
    from tts_rag.evaluation.report import cell_text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for position, column in enumerate(grid.columns):
        table.add_column(plain(column), justify="right" if position else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(
            *(
                plain(value) + plain(interval and "\n" + interval, "dim")
                for value, interval in (cell_text(cell, brief=True) for cell in row)
            )
        )
    out().print(plain(grid.title, "bold"), *([table] if grid.rows else []), "", sep="\n")
