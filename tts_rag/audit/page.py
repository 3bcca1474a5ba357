"""An audit's files: a page to read, JSON for programs, and trust settings to review."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from importlib import resources
from pathlib import Path

import orjson
import regex

from tts_rag.audit.report import Quote, Report
from tts_rag.audit.standing import trust_settings
from tts_rag.errors import InputError

PAGE, DATA, TRUST = "audit.html", "audit.json", "suggested-trust.toml"


def prepare_folder(folder: Path) -> None:
    """Fail before the work is done, not after it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_files(report: Report, folder: Path, trust: Mapping[str, float]) -> None:
    contents = {
        DATA: orjson.dumps(report.to_dict(), option=orjson.OPT_INDENT_2),
        PAGE: render(report).encode(),
        TRUST: trust_settings(report.origins, trust).encode(),
    }
    try:
        for name, content in contents.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise _unwritable(folder, error) from None


def render(report: Report) -> str:
    import jinja2

    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.from_string(template).render(report=report, around_value=_around_value)


def _around_value(quote: Quote) -> tuple[str, str, str]:
    """The quote in three parts, with the value that clashes in the middle: "5", but not "15"."""
    value = quote.value and regex.search(rf"(?<!\d){regex.escape(quote.value)}(?!\d)", quote.quote)
    if not value:
        return quote.quote, "", ""
    return quote.quote[: value.start()], value[0], quote.quote[value.end() :]


def _unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {folder}: {error.strerror}. Give another folder as --out.")
