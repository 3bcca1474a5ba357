"""An audit's files: a page to read, JSON for programs, and trust settings to review."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import orjson
import regex

from tts_rag.audit.report import Quote, Report
from tts_rag.audit.standing import trust_settings
from tts_rag.reports import render_page, write_into

PAGE, DATA, TRUST = "audit.html", "audit.json", "suggested-trust.toml"


def write_files(report: Report, folder: Path, trust: Mapping[str, float]) -> None:
    contents = {
        DATA: orjson.dumps(report.to_dict(), option=orjson.OPT_INDENT_2),
        PAGE: render_page(__package__, "page.html", report=report, around_value=_around_value),
        TRUST: trust_settings(report.origins, trust).encode(),
    }
    write_into(folder, contents)


def _around_value(quote: Quote) -> tuple[str, str, str]:
    """The quote in three parts, with the value that clashes in the middle: "5", but not "15"."""
    value = quote.value and regex.search(rf"(?<!\d){regex.escape(quote.value)}(?!\d)", quote.quote)
    if not value:
        return quote.quote, "", ""
    return quote.quote[: value.start()], value[0], quote.quote[value.end() :]
