"""The commands `ask` and `answer`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.progress import track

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
from tts_rag.cli.display import show_answer
from tts_rag.cli.indexing import show_problems
from tts_rag.errors import InputError, TTSRagError
from tts_rag.limits import checked_question

if TYPE_CHECKING:
    from tts_rag import Index, Pipeline, Settings

IndexOption = Annotated[Path | None, typer.Option(metavar="DIR", help="An index to search.")]
NoFilter = Annotated[bool, typer.Option("--no-filter", help="Keep every source: plain RAG.")]
JudgeOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="embedded, or llm (the default with --llm).")
]
RuleOption = Annotated[str | None, typer.Option(metavar="NAME", help="default, ballot or paper.")]


def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION", show_default=False)],
    docs: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="A file or folder; repeat for more.")
    ] = None,
    index: IndexOption = None,
    llm: LlmOption = None,
    judge: JudgeOption = None,
    rule: RuleOption = None,
    no_filter: NoFilter = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each source's stances.")] = False,
    json: JsonFlag = False,
    settings_file: SettingsFile = None,
) -> None:
    """Answer one question from documents or an index."""
    from tts_rag import Pipeline, Settings

    checked_question(question)
    if bool(docs) == bool(index):
        raise InputError("Say where to look: give either --docs PATH or --index DIR.")
    settings = Settings.load(settings_file, llm=llm, judge=judge, rule=rule)
    # The pipeline first, so that a wrong --llm or --judge fails before the documents are embedded.
    with Pipeline(settings=settings) as pipeline, _searched(docs, index, settings) as searched:
        result = pipeline.with_index(searched).answer(question, filter=not no_filter)
    for warning in result.warnings:
        err().print(plain("Warning:", "yellow"), one_line(warning))
    if json:
        print_json(result.to_dict())
    else:
        show_answer(out(), result, explain)


def _searched(docs: list[Path] | None, index: Path | None, settings: Settings) -> Index:
    from tts_rag import Index

    if index:
        return Index.open(index, settings=settings)
    built = Index.build(docs or [], out=None, settings=settings)
    show_problems(built.report)
    if not len(built):
        built.close()
        raise InputError("There is nothing to read. Give documents that hold text.")
    return built


def answer(
    questions: Annotated[
        Path, typer.Argument(metavar="QUESTIONS.jsonl", help='Rows of "question", "id", "sources".')
    ],
    index: IndexOption = None,
    llm: LlmOption = None,
    judge: JudgeOption = None,
    rule: RuleOption = None,
    no_filter: NoFilter = False,
    settings_file: SettingsFile = None,
) -> None:
    """Answer a file of questions, one JSON result a line. A row may bring its own sources."""
    from tts_rag import Index, Pipeline, Settings
    from tts_rag.ingest.jsonl import read_rows

    settings = Settings.load(settings_file, llm=llm, judge=judge, rule=rule)
    rows = list(read_rows(questions))
    if not rows:
        raise InputError(f'{questions} is empty. Write one {{"question": ...}} a line.')
    failed, console = 0, err()
    quiet = not console.is_terminal or out().is_terminal  # results would break up the bar
    searched = Index.open(index, settings=settings) if index else None
    with Pipeline(searched, settings=settings) as pipeline:
        for line, row in track(rows, "Answering", console=console, disable=quiet):
            result = _result(pipeline, f"{questions}, line {line}", row, not no_filter)
            print_json(result)
            if "error" in result:
                failed += 1
                console.print(plain("Error:", "bold red"), plain(result["error"]), soft_wrap=True)
    if failed:
        raise TTSRagError(f"{failed} of {len(rows)} rows failed. Correct them and run them again.")


def _result(
    pipeline: Pipeline, place: str, row: dict[str, Any] | InputError, filter: bool
) -> dict[str, Any]:
    from tts_rag.ingest.rows import sources_from_row

    if isinstance(row, InputError):
        return {"id": None, "question": None, "error": str(row)}
    asked = {"id": row.get("id"), "question": row.get("question")}
    try:
        if "question" not in row:
            raise InputError('The row has no "question". Add one.')
        sources = None if row.get("sources") is None else sources_from_row(row)
        result = pipeline.answer(
            row["question"], sources=sources, where=row.get("where"), filter=filter
        )
        return asked | result.to_dict()
    except TTSRagError as error:
        return asked | {"error": f"{place}: {error}"}
