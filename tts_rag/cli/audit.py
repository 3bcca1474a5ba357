"""The command `audit`."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import Progress
from rich.table import Column, Table

from tts_rag.cli.common import (
    JsonFlag,
    LlmOption,
    SettingsFile,
    err,
    one_line,
    out,
    plain,
    print_json,
)
from tts_rag.errors import InputError, TTSRagError
from tts_rag.reports import prepare_folder

if TYPE_CHECKING:
    from tts_rag.audit.report import Conflict, Report

_STYLES = {"keep": "green", "now": "green", "check": "yellow", "fix": "red", "earlier": "dim"}
_MOST_SHOWN = 20  # conflicts of each kind; the page has them all


def audit(
    index: Annotated[Path, typer.Option(metavar="DIR", help="The index to audit.")],
    questions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Questions to ask too: text, CSV, Excel, JSON or JSONL."),
    ] = None,
    questions_only: Annotated[
        bool, typer.Option("--questions-only", help="Do not compare all documents.")
    ] = False,
    folder: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="Where to write the report's files.")
    ] = Path("audit"),
    seed: Annotated[
        bool, typer.Option("--seed-record", help="Add the disagreements to the track record.")
    ] = False,
    llm: LlmOption = None,
    json: JsonFlag = False,
    settings_file: SettingsFile = None,
) -> None:
    """Find documents that contradict one another, and say which pages to fix."""
    from tts_rag import Index, Settings
    from tts_rag.audit.page import DATA, PAGE, TRUST, write_files
    from tts_rag.audit.questions import read_questions
    from tts_rag.audit.run import audit_index
    from tts_rag.track_record.store import TrackRecord

    if questions_only and not questions:
        raise InputError("--questions-only needs questions. Give --questions FILE.")
    settings = Settings.load(settings_file, llm=llm)
    if seed and not settings.track_record:
        raise InputError("--seed-record needs a track record. Set `track_record` to a file's path.")
    record = TrackRecord(settings.track_record) if seed and settings.track_record else None
    asked = read_questions(questions) if questions else []
    console = err()
    with Index.open(index, settings=settings) as opened:
        prepare_folder(folder)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Reading", total=None)
            report = audit_index(
                opened,
                settings,
                asked,
                scan=not questions_only,
                record=record,
                progress=lambda stage, done, total: bar.update(
                    task, description=stage, completed=done, total=total
                ),
            )
    write_files(report, folder, settings.trust)
    for warning in report.warnings:
        console.print(plain("Warning:", "yellow"), plain(warning))
    if json:
        print_json(report.to_dict())
    else:
        _show(report)
    console.print(plain(f"Wrote {folder / PAGE}, with {DATA} and {TRUST}."), soft_wrap=True)
    if record:
        console.print(plain(f"Facts given to {record.path}: {report.seeded:,}."), soft_wrap=True)
    if errors := [question.error for question in report.questions if question.error]:
        raise TTSRagError(f"{len(errors)} of {len(asked)} questions failed. The first: {errors[0]}")


def _show(report: Report) -> None:
    console = out()
    numbered = enumerate(report.conflicts, start=1)
    for kind, group in itertools.groupby(numbered, key=lambda each: each[1].kind):
        conflicts = list(group)
        console.print(plain(f"{kind.capitalize()}: {len(conflicts):,}\n", "bold underline"))
        for number, conflict in conflicts[:_MOST_SHOWN]:
            heading = one_line(f"{number}. {conflict.heading}", "bold")
            ruling = plain(f" ({conflict.ruling})" if conflict.to_fix else "")
            console.print(heading + ruling, soft_wrap=True)
            console.print(_quotes(conflict), "")
        if conflicts[_MOST_SHOWN:]:
            console.print(f"… and {len(conflicts) - _MOST_SHOWN:,} more.\n")
    console.print(
        f"Conflicts: {len(report.conflicts):,}. Pages to look at: "
        f"{len(report.pages_to_fix()):,} of {report.coverage.documents:,}."
        + f" Dismissed by the LLM: {len(report.dismissed):,}."
        * bool(report.dismissed)
    )


def _quotes(conflict: Conflict) -> Table:
    from tts_rag.audit.page import around_value, fate_of, place_of

    grid = Table.grid(Column(min_width=7, justify="right"), Column(overflow="fold"), padding=(0, 1))
    for side in conflict.sides:
        for quote in side.quotes:
            fate = "earlier" if quote.superseded else fate_of(conflict, side)
            before, value, after = around_value(quote)
            said = plain(before) + plain(value, "bold") + plain(after)
            grid.add_row(plain(fate, _STYLES[fate]), said + "\n" + one_line(place_of(quote), "dim"))
    return grid
