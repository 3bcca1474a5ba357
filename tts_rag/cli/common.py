"""Options and output that all commands share. Results go to stdout, the rest to stderr."""

from __future__ import annotations

import re
import sys
import unicodedata
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer
from rich.console import Console
from rich.text import Text

SettingsFile = Annotated[
    Path | None, typer.Option("--settings", metavar="FILE", help="A TOML file of settings.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
LlmOption = Annotated[
    str | None,
    typer.Option(
        "--llm", metavar="URL", help="An OpenAI-compatible server, or vllm:MODEL for in process."
    ),
]


def out() -> Console:
    return Console(highlight=False)


def err() -> Console:
    return Console(stderr=True, highlight=False)


def plain(text: str, style: str = "") -> Text:
    """Wrap a user's text so that neither markup nor control codes in it reach the terminal."""
    text = re.sub("[\u202a-\u202e\u2066-\u2069]", "", text)  # these reorder the rest of a line
    printable = (
        c if c == "\n" or unicodedata.category(c) not in ("Cc", "Cs") else " " for c in text
    )
    return Text("".join(printable), style=style)


def one_line(text: str, style: str = "") -> Text:
    """So that a document's own line breaks cannot pass for another entry."""
    return plain(" ".join(text.split()), style)


def print_json(value: Any) -> None:
    """Print one line of UTF-8 JSON, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))
    sys.stdout.buffer.flush()
