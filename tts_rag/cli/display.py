"""An answer, laid out for a terminal. Ids, reasons and quotes get its whole width, and wrap."""

from __future__ import annotations

from collections.abc import Sequence

from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from tts_rag.cli.common import one_line, plain
from tts_rag.records import Answer, Citation, Kind, Stance, Status, Verdict
from tts_rag.text import markup

_COLOURS = {
    Status.CORROBORATED: "green",
    Status.UNCORROBORATED: "cyan",
    Status.DISPUTED: "yellow",
    Status.UNANSWERED: "bright_black",
}
_SIGNS = {
    Stance.SUPPORT: ("+", "green"),
    Stance.CONTRADICT: ("-", "red"),
    Stance.ABSTAIN: ("·", "dim"),
    None: ("?", "yellow"),
}
_CLAIMS_PER_GRID = 6
_RELATED_LINES = 3
_INDENT = 4  # columns


def show_answer(console: Console, answer: Answer, explain: bool) -> None:
    text = plain(answer.text)
    text.highlight_regex(r"\[\d+\]", "cyan")
    title = answer.status.value
    if answer.confidence is not None:
        title += f" · confidence {answer.confidence:.0%}"
    colour = _COLOURS[answer.status]
    console.print(Panel(text, title=title, title_align="left", border_style=colour))
    for citation in answer.citations:
        _show_citation(console, citation, answer.text)
    if answer.related:
        _heading(console, "Nearest passages")
    for passage in answer.related:
        _hanging(console, Text("-"), _place(passage))
        _hanging(console, Text(), _quote(passage), _RELATED_LINES)
    if answer.verdicts:
        _show_verdicts(console, answer.verdicts)
    if explain and answer.claims:
        _heading(console, "Stances")
        for first in range(0, len(answer.claims), _CLAIMS_PER_GRID):
            _show_stances(console, answer, first)
        console.print("+ supports   - contradicts   · abstains   ? not judged", style="dim")


def _show_citation(console: Console, citation: Citation, shown: str) -> None:
    _hanging(console, Text(f"[{citation.marker}]", "cyan"), _place(citation))
    if citation.url and citation.url != citation.source_id:
        _hanging(console, Text(), one_line(citation.url, "dim"))
    if one_line(markup.plain(citation.quote)).plain not in one_line(shown).plain:
        _hanging(console, Text(), _quote(citation))


def _place(citation: Citation) -> Text:
    untold = citation.title and citation.title not in (citation.location or "")
    details = filter(None, (untold and f"“{citation.title}”", citation.location, citation.date))
    place = one_line("".join(f", {detail}" for detail in details), "dim")
    return Text.assemble(one_line(citation.source_id, "bold"), place)


def _quote(citation: Citation) -> Text:
    return one_line(f"“{markup.plain(citation.quote).strip()}”", "italic")


def _show_verdicts(console: Console, verdicts: Sequence[Verdict]) -> None:
    _heading(console, "Sources")
    relevant = [verdict for verdict in verdicts if verdict.kind != Kind.OFF_TOPIC]
    for verdict in sorted(relevant, key=lambda v: (not v.kept, v.kind == Kind.COPY)):
        colour = "yellow" if verdict.kind == Kind.SUPERSEDED else "green" if verdict.kept else "red"
        outcome = f"{'kept' if verdict.kept else 'dropped'}: {verdict.kind.value}"
        score = "" if verdict.score is None else f" ({verdict.score:+.2f})"
        _hanging(console, Text("-"), one_line(verdict.source_id))
        _hanging(
            console, Text(), Text.assemble((outcome, colour), score, ". ", one_line(verdict.reason))
        )
    if aside := [verdict.source_id for verdict in verdicts if verdict.kind == Kind.OFF_TOPIC]:
        folded = one_line(f"{len(aside)} off topic: {', '.join(aside)}", "dim")
        folded.truncate(_room(console, _INDENT), overflow="ellipsis")
        _hanging(console, Text("-"), folded)


def _show_stances(console: Console, answer: Answer, first: int) -> None:
    """Claims across and sources down. The ids come last, where they have room."""
    claims = answer.claims[first : first + _CLAIMS_PER_GRID]
    names = [f"C{first + number}" for number in range(1, len(claims) + 1)]
    for name, claim in zip(names, claims, strict=True):
        _hanging(console, Text(name, "bold"), one_line(markup.plain(claim.text)))
    console.print()
    width = max(_INDENT - 1, len(names[-1]))
    heading = " ".join(name.ljust(width) for name in names)
    _hanging(console, Text(heading, "bold"), Text("Source", "bold"))
    for verdict in answer.verdicts:
        stances = [claim.stances.get(verdict.source_id) for claim in claims]
        if verdict.kind != Kind.OFF_TOPIC or {Stance.SUPPORT, Stance.CONTRADICT} & {*stances}:
            signs = (
                Text(sign.ljust(width), style) for sign, style in map(_SIGNS.__getitem__, stances)
            )
            _hanging(console, Text(" ").join(signs), one_line(verdict.source_id))
    console.print()


def _heading(console: Console, title: str) -> None:
    console.print(Text(f"\n{title}", "bold"))


def _hanging(console: Console, label: Text, text: Text, most_lines: int | None = None) -> None:
    """Print the label in the margin, and the text wrapped beside it."""
    indent = max(_INDENT, label.cell_len + 1)
    room = _room(console, indent)
    lines = list(text.wrap(console, room, overflow="fold"))
    if most_lines and len(lines) > most_lines:
        del lines[most_lines:]
        lines[-1].rstrip()
        lines[-1].append("…")
        lines[-1].truncate(room, overflow="ellipsis")
    for line in lines:
        line.rstrip()
        console.print(Text.assemble(label, " " * (indent - label.cell_len), line), soft_wrap=True)
        label = Text()


def _room(console: Console, indent: int) -> int:
    return max(console.width - indent, _INDENT)
