"""The commands `index` and `search`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer
from rich.padding import Padding
from rich.text import Text

from tts_rag.cli.common import JsonFlag, SettingsFile, err, one_line, out, plain, print_json
from tts_rag.errors import InputError
from tts_rag.settings import Settings

if TYPE_CHECKING:
    from tts_rag.index.build import BuildReport
    from tts_rag.records import Hit

EncoderOption = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="A sentence-transformers model, by hub name or folder."),
]
IndexDeviceOption = Annotated[
    str | None,
    typer.Option(metavar="DEVICE", help="Where FAISS searches: cpu, cuda, cuda:N or auto."),
]
_NOTES_SHOWN = 50


def index(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    folder: Annotated[Path, typer.Option("--out", metavar="DIR", help="The index folder.")],
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Leave out matching files and folders. Repeatable."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column",
            "--columns",
            metavar="FIELD=NAME",
            help="Take a field, such as text or title, from the column NAME. Repeatable.",
        ),
    ] = None,
    hidden_text: Annotated[
        bool | None, typer.Option(help="Index hidden text too, such as folded FAQs.")
    ] = None,
    encoding: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[PATTERN=]NAME",
            help="The encoding of text files that are not Unicode, such as cp1250. Repeatable.",
        ),
    ] = None,
    encoder: EncoderOption = None,
    device: Annotated[
        str | None, typer.Option("--device", metavar="DEVICE", help="Where the encoder runs.")
    ] = None,
    index_type: Annotated[
        str | None, typer.Option(metavar="TYPE", help="auto (by size), flat, ivfpq or hnsw.")
    ] = None,
    index_device: IndexDeviceOption = None,
    engine: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who reads and embeds: local or ray.")
    ] = None,
    ray_address: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Ray cluster; implies --engine ray.")
    ] = None,
    as_json: JsonFlag = False,
    settings: SettingsFile = None,
) -> None:
    """Build an index, or update it: only what has changed is read and embedded."""
    from tts_rag.index import Index

    chosen = Settings.load(
        settings,
        exclude=exclude or None,
        columns=_mapping(columns) if columns else None,
        hidden_text=hidden_text,
        encoding=_by_pattern(encoding) if encoding else None,
        encoder=encoder,
        device=device,
        index_type=index_type,
        index_device=index_device,
        engine=engine or ("ray" if ray_address else None),
        ray_address=ray_address,
    )
    with Index.build(paths, folder, settings=chosen) as built:
        report = built.report
    assert report is not None
    if as_json:
        print_json(report.to_dict())
    else:
        _print_report(report, folder)
    if not report.passages and not report.removed:
        raise InputError("There was nothing to index. Give a folder with documents that hold text.")


def search(
    query: Annotated[str, typer.Argument(help="A question or keywords, in any language.")],
    folder: Annotated[Path, typer.Option("--index", metavar="DIR", help="The index folder.")],
    k: Annotated[int, typer.Option("-k", min=1, help="How many passages to show.")] = 10,
    where: Annotated[
        str | None, typer.Option(metavar="JSON", help='A filter, such as {"language": "de"}.')
    ] = None,
    encoder: EncoderOption = None,
    index_device: IndexDeviceOption = None,
    as_json: JsonFlag = False,
    settings: SettingsFile = None,
) -> None:
    """Show the passages that best match a query."""
    from tts_rag.index import Index

    try:
        conditions = None if where is None else orjson.loads(where)
    except orjson.JSONDecodeError:
        raise InputError("""--where is not JSON. Write it as '{"language": "de"}'.""") from None
    chosen = Settings.load(settings, encoder=encoder, index_device=index_device)
    with Index.open(folder, settings=chosen) as opened:
        hits = opened.search(query, k, conditions)
    if as_json:
        print_json([_as_dict(hit) for hit in hits])
        return
    if not hits:
        err().print("No passage matches.")
    for rank, hit in enumerate(hits, start=1):
        shown = [hit.source.title, hit.location, f"{hit.score:.2f}"]
        details = Text("  ").join(one_line(detail, "dim") for detail in shown if detail)
        out().print(Text.assemble(f"{rank}. ", one_line(hit.source_id, "bold"), "  ", details))
        out().print(Padding(one_line(hit.text), (0, 0, 1, 3), expand=False))


def _mapping(pairs: list[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        field, _, column = (part.strip() for part in pair.partition("="))
        if not field or not column or field in mapping:
            raise InputError(
                f"Cannot use --column {pair!r}. Give each field once, as in --column text=Body."
            )
        mapping[field] = column
    return mapping


def _by_pattern(choices: list[str]) -> dict[str, str]:
    pairs = (choice.rpartition("=") for choice in choices)
    return {pattern or "*": name for pattern, _, name in pairs}


def _as_dict(hit: Hit) -> dict[str, Any]:
    own = {
        name: getattr(hit, name) for name in ("source_id", "text", "score", "location", "headings")
    }
    details = ("origin", "title", "url", "date", "language", "trust", "metadata")
    return own | {name: getattr(hit.source, name) for name in details}


def show_problems(report: BuildReport | None) -> None:
    if report is None:
        return
    skips = [f"Skipped {skip.path}: {skip.reason}" for skip in report.skipped[:_NOTES_SHOWN]]
    notes = [*skips, *report.warnings[:_NOTES_SHOWN]]
    if more := len(report.skipped) + len(report.warnings) - len(notes):
        notes.append(f"There are {more} more; `tts-rag index --json` lists all.")
    for note in notes:
        err().print(plain(note, "yellow"), soft_wrap=True)


def _print_report(report: BuildReport, folder: Path) -> None:
    show_problems(report)
    summary = (
        f"{folder} holds {report.sources} sources in {report.passages} passages "
        f"({report.index_type} index).\n"
        f"Sources: {report.added} added, {report.changed} changed, {report.unchanged} unchanged, "
        f"{report.removed} removed. Passages embedded: {report.embedded}. "
        f"Skipped: {len(report.skipped)}.\n"
        f"Pages: {report.dated} dated, {report.undated} undated, {report.superseded} superseded."
    )
    out().print(plain(summary), soft_wrap=True)
