"""The commands `index` and `search`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer
from rich.padding import Padding
from rich.text import Text

from tts_rag.cli.common import JsonFlag, SettingsFile, err, out, plain, print_json
from tts_rag.errors import InputError
from tts_rag.settings import Settings

if TYPE_CHECKING:
    from tts_rag.index.build import BuildReport
    from tts_rag.records import Hit

EncoderOption = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="A sentence-transformers model, by hub name or folder."),
]
_SKIPS_SHOWN = 50


def index(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    folder: Annotated[Path, typer.Option("--out", metavar="DIR", help="The index folder.")],
    encoder: EncoderOption = None,
    as_json: JsonFlag = False,
    settings: SettingsFile = None,
) -> None:
    """Build an index, or update it: only new text is embedded."""
    from tts_rag.index import Index

    with Index.build(paths, folder, settings=Settings.load(settings, encoder=encoder)) as built:
        report = built.report
    assert report is not None
    if as_json:
        print_json(report.to_dict())
    else:
        _print_report(report, folder)
    if not report.passages and not report.removed:
        raise InputError("There was nothing to index. Give text, Markdown or JSONL files.")


def search(
    query: Annotated[str, typer.Argument(help="A question or keywords, in any language.")],
    folder: Annotated[Path, typer.Option("--index", metavar="DIR", help="The index folder.")],
    k: Annotated[int, typer.Option("-k", min=1, help="How many passages to show.")] = 10,
    where: Annotated[
        str | None, typer.Option(metavar="JSON", help='A filter, such as {"language": "de"}.')
    ] = None,
    encoder: EncoderOption = None,
    as_json: JsonFlag = False,
    settings: SettingsFile = None,
) -> None:
    """Show the passages that best match a query."""
    from tts_rag.index import Index

    try:
        conditions = None if where is None else orjson.loads(where)
    except orjson.JSONDecodeError:
        raise InputError("""--where is not JSON. Write it as '{"language": "de"}'.""") from None
    with Index.open(folder, settings=Settings.load(settings, encoder=encoder)) as opened:
        hits = opened.search(query, k, conditions)
    if as_json:
        print_json([_as_dict(hit) for hit in hits])
        return
    if not hits:
        err().print("No passage matches.")
    for rank, hit in enumerate(hits, start=1):
        details = plain(f"  {hit.location}  {hit.score:.2f}", "dim")
        out().print(Text.assemble(f"{rank}. ", plain(hit.source_id, "bold"), details))
        out().print(Padding(plain(" ".join(hit.text.split())), (0, 0, 1, 3), expand=False))


def _as_dict(hit: Hit) -> dict[str, Any]:
    own = {name: getattr(hit, name) for name in ("source_id", "text", "score", "location")}
    details = ("origin", "title", "url", "date", "language", "trust", "metadata")
    return own | {name: getattr(hit.source, name) for name in details}


def show_problems(report: BuildReport | None) -> None:
    if report is None:
        return
    notes = [f"Skipped {skip.path}: {skip.reason}" for skip in report.skipped[:_SKIPS_SHOWN]]
    if len(report.skipped) > _SKIPS_SHOWN:
        notes.append(f"{len(report.skipped) - _SKIPS_SHOWN} more were skipped; --json lists all.")
    for note in [*notes, *report.warnings]:
        err().print(plain(note, "yellow"), soft_wrap=True)


def _print_report(report: BuildReport, folder: Path) -> None:
    show_problems(report)
    summary = (
        f"{folder} holds {report.sources} sources in {report.passages} passages.\n"
        f"Sources: {report.added} added, {report.changed} changed, {report.unchanged} unchanged, "
        f"{report.removed} removed. Passages embedded: {report.embedded}. "
        f"Skipped: {len(report.skipped)}."
    )
    out().print(plain(summary), soft_wrap=True)
