"""The `tts-rag` command."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from tts_rag.cli import (
    align,
    answering,
    audit,
    evaluate,
    fit,
    inclination,
    indexing,
    mcp,
    serve,
    sources,
)
from tts_rag.cli.common import err, plain
from tts_rag.errors import TTSRagError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(answering.ask)
app.command()(answering.answer)
app.command()(indexing.index)
app.command()(indexing.search)
app.command()(audit.audit)
app.command()(sources.sources)
app.command()(serve.serve)
app.command()(mcp.mcp)
app.command()(align.align)
app.command()(fit.fit)

suites = typer.Typer(no_args_is_help=True, help="Measure the filter or the retriever.")
suites.command()(evaluate.filtering)
suites.command()(evaluate.attacks)
suites.command()(inclination.inclination)
app.add_typer(suites, name="eval")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tts-rag {version('tts-rag')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Cited answers from sources that disagree, in any language."""


def main() -> None:
    gc.set_threshold(100_000)  # importing torch would set off hundreds of collections
    atexit.register(gc.freeze)  # and the last one would go through all of it
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if hasattr(sys.stdout, "reconfigure"):  # a terminal may lack a source's script
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="tts-rag")
    except TTSRagError as error:
        err().print(plain("Error:", "bold red"), plain(str(error)), soft_wrap=True)
        sys.exit(1)
