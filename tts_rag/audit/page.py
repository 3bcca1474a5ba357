"""An audit's files: a page to read, JSON for programs, and trust settings to review."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import orjson
import regex

from tts_rag.audit.report import Conflict, ConflictKind, Quote, Report, Ruling, Side
from tts_rag.audit.standing import trust_settings
from tts_rag.ingest.outline import LIST_MARK
from tts_rag.reports import render_page, write_into
from tts_rag.text.markup import plain

PAGE, DATA, TRUST = "audit.html", "audit.json", "suggested-trust.toml"


def write_files(report: Report, folder: Path, trust: Mapping[str, float]) -> None:
    helpers = {each.__name__: each for each in (fate_of, place_of, around_value)}
    contents = {
        DATA: orjson.dumps(report.to_dict(), option=orjson.OPT_INDENT_2),
        PAGE: render_page(__package__, "page.html", report=report, **helpers),
        TRUST: trust_settings(report.origins, trust).encode(),
    }
    write_into(folder, contents)


def fate_of(conflict: Conflict, side: Side) -> str:
    """What to do with a side, in a word."""
    if side.outcome == Ruling.PREVAILED:
        return "now" if conflict.kind == ConflictKind.CHANGE else "keep"
    if not side.voters:
        return "earlier"
    return "check" if side.outcome == Ruling.UNDECIDED else "fix"


def place_of(quote: Quote) -> str:
    """Where it stands, and why it adds no vote, if it does not."""
    shared = quote.shares_vote_with and f"counts once with {quote.shares_vote_with}"
    notes = quote.location, quote.date, "superseded" * quote.superseded, shared
    return " · ".join(filter(None, (quote.source_id, *notes)))


def around_value(quote: Quote) -> tuple[str, str, str]:
    """The quote without markup, in three parts: in the middle its value, "5" but not "15"."""
    text = LIST_MARK.sub("", " ".join(plain(quote.quote).split()))
    value = quote.value and regex.search(rf"(?<!\d){regex.escape(quote.value)}(?!\d)", text)
    return (text[: value.start()], value[0], text[value.end() :]) if value else (text, "", "")
