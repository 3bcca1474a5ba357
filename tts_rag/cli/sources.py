"""`tts-rag sources`."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.table import Table

from tts_rag.cli.common import JsonFlag, SettingsFile, err, out, plain, print_json
from tts_rag.errors import InputError

if TYPE_CHECKING:
    from tts_rag.track_record.scores import Scores


def sources(
    origins: Annotated[
        list[str] | None, typer.Argument(help="Explain these origins. None: list them all.")
    ] = None,
    path: Annotated[
        Path | None,
        typer.Option("--track-record", metavar="FILE", help="Default: the setting track_record."),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Forget these origins, or all.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Forget all without asking.")] = False,
    settings: SettingsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """List, explain or reset the origins' track records."""
    from tts_rag.settings import Settings
    from tts_rag.track_record.scores import Scores
    from tts_rag.track_record.store import TrackRecord

    path = Settings.load(settings, track_record=path).track_record
    if path is None:
        raise InputError("No track record is set. Give --track-record, or set `track_record`.")
    if not path.expanduser().exists():
        raise InputError(f"There is no track record at {path}. Check the path, or ask with it set.")
    record = TrackRecord(path)
    scores = Scores(record.read())
    for origin in sorted(set(origins or ()) - set(scores.origins)):
        nearest = difflib.get_close_matches(origin, scores.origins, n=1)
        fix = f"Did you mean {nearest[0]}?" if nearest else "Leave it out to list all origins."
        raise InputError(f"{origin} has no record. {fix}")
    rows = [_row(scores, origin, bool(origins)) for origin in origins or scores.origins]
    rows.sort(key=lambda row: (row["weight"], -row["facts"]))
    if reset:
        if not (origins or yes):
            typer.confirm(f"Forget the records of all {len(rows)} origins?", abort=True, err=True)
        record.reset(origins or None)
        err().print(plain(f"Forgot {', '.join(origins or ['every origin'])}."), soft_wrap=True)
    elif as_json:
        print_json({"origins": rows})
    elif origins:
        for row in rows:
            _explain(row)
    elif rows:
        columns = ("origin", "weight", "score", "record")
        _print_table(columns, [[row[column] for column in columns] for row in rows])
    else:
        err().print("The record is empty. It grows when sources disagree on an answer.")


def _row(scores: Scores, origin: str, with_peers: bool) -> dict[str, Any]:
    standing = scores.standing(origin)
    row = {
        "origin": origin,
        "weight": round(standing.weight, 4),
        "score": standing.score,
        "facts": standing.facts,
        "outvoted": standing.outvoted,
        "record": standing.summary,
        "feedback": {each.source_id: each.label for each in standing.feedback},
    }
    if with_peers:
        row["peers"] = [
            {"origin": peer, "agreed": yes, "disagreed": no, "weight": round(weight, 4)}
            for peer, (yes, no) in scores.peers(origin).items()
            for weight in [scores.standing(peer).weight]
        ]
    return row


def _explain(row: dict[str, Any]) -> None:
    console = out()
    console.print(plain(f"{row['origin']}:", "bold"), plain(f"{row['record']}."))
    score = "no peer score yet" if row["score"] is None else f"a peer score of {row['score']:+.2f}"
    console.print(
        f"It has {score}. Unless it is given a trust, its vote counts {row['weight']:.2g}."
    )
    if row["weight"] == 1 and (row["score"] or 0) < 0:
        console.print("To lower it takes more facts, or more opponents with a good record.")
    if peers := row["peers"]:
        _print_table(("peer", "agreed", "disagreed", "weight"), [[*p.values()] for p in peers])
    if row["feedback"]:
        _print_table(("source", "marked"), list(row["feedback"].items()))
    console.print()


def _print_table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column, first in zip(columns, rows[0], strict=True):
        is_text = isinstance(first, str)
        table.add_column(column.title(), justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        cells = (f"{cell:.2g}" if isinstance(cell, float) else cell for cell in row)
        table.add_row(*(plain("–" if cell is None else str(cell)) for cell in cells))
    out().print(table)
