"""An answer, laid out for a terminal."""

from __future__ import annotations

from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from tts_rag.cli.common import plain
from tts_rag.records import Answer, Stance, Status

_COLOURS = {
    Status.CORROBORATED: "green",
    Status.UNCORROBORATED: "cyan",
    Status.DISPUTED: "yellow",
    Status.UNANSWERED: "bright_black",
}
_SIGNS = {
    Stance.SUPPORT: Text("+", "green"),
    Stance.CONTRADICT: Text("-", "red"),
    Stance.ABSTAIN: Text("·", "dim"),
    None: Text("?", "yellow"),
}
_CLAIMS_PER_GRID = 10


def show_answer(console: Console, answer: Answer, explain: bool) -> None:
    text = plain(answer.text)
    text.highlight_regex(r"\[\d+\]", "cyan")
    colour = _COLOURS[answer.status]
    console.print(Panel(text, title=answer.status.value, title_align="left", border_style=colour))
    if answer.citations:
        console.print(_citations(answer))
    if answer.verdicts:
        console.print(_verdicts(answer, console.width))
    if explain and answer.claims:
        for first in range(0, len(answer.claims), _CLAIMS_PER_GRID):
            console.print(_grid(answer, first))
        console.print("  + supports   - contradicts   · abstains   ? not judged", style="dim")


def _citations(answer: Answer) -> Table:
    table = Table.grid(padding=(0, 1), pad_edge=True)
    table.add_column(style="cyan", no_wrap=True)
    table.add_column(overflow="fold")
    for citation in answer.citations:
        untold = citation.title and citation.title not in (citation.location or "")
        details = filter(None, (untold and f"“{citation.title}”", citation.location))
        place = plain("".join(f", {detail}" for detail in details), "dim")
        quote = plain(f"\n“{' '.join(citation.quote.split())}”", "italic")
        table.add_row(
            Text(f"[{citation.marker}]"),
            Text.assemble(plain(citation.source_id, "bold"), place, quote),
        )
    return table


def _verdicts(answer: Answer, width: int) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    longest = max(len(verdict.source_id) for verdict in answer.verdicts)
    table.add_column("Source", overflow="fold", width=max(min(longest, width // 3 + 4), 6))
    table.add_column("Verdict", no_wrap=True)
    table.add_column("Score", justify="right", no_wrap=True)
    table.add_column("Reason", overflow="fold")
    for verdict in sorted(
        answer.verdicts, key=lambda v: (not v.kept, v.kind == "off topic", v.kind == "copy")
    ):
        aside = verdict.kind == "off topic"
        colour = "green" if verdict.kept else "dim" if aside else "red"
        table.add_row(
            plain(verdict.source_id),
            Text(f"{'kept' if verdict.kept else 'dropped'}: {verdict.kind.value}", colour),
            "" if verdict.score is None else f"{verdict.score:+.2f}",
            plain(verdict.reason),
            style="dim" if aside else "",
        )
    return table


def _grid(answer: Answer, first: int) -> Table:
    """Sources down the side and claims across, spelled out below: ids make poor headings."""
    claims = dict(enumerate(answer.claims[first : first + _CLAIMS_PER_GRID], start=first + 1))
    grid = Table(
        "Source", *(f"C{number}" for number in claims), box=box.SIMPLE_HEAD, pad_edge=False
    )
    for verdict in answer.verdicts:
        signs = (_SIGNS[claim.stances.get(verdict.source_id)] for claim in claims.values())
        grid.add_row(plain(verdict.source_id), *signs)
    key = Table.grid(padding=(0, 1), pad_edge=True)
    for number, claim in claims.items():
        key.add_row(Text(f"C{number}", "bold"), plain(claim.text))
    both = Table.grid()
    both.add_row(key)
    both.add_row(grid)
    return both
