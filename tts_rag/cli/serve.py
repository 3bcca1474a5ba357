"""The command `serve`."""

from __future__ import annotations

from typing import Annotated

import typer

from tts_rag.cli.answering import IndexOption, JudgeOption, RuleOption
from tts_rag.cli.common import LlmOption, SettingsFile


def serve(
    index: IndexOption = None,
    llm: LlmOption = None,
    judge: JudgeOption = None,
    rule: RuleOption = None,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Where to listen; by default 127.0.0.1.")
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="N", help="By default 8400.")] = None,
    api_key: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="Want this key. TTS_RAG_API_KEY hides it from `ps`."),
    ] = None,
    without_key: Annotated[
        bool, typer.Option("--without-key", help="Listen beyond loopback with no key.")
    ] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name of this server; repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A web origin for CORS; repeatable.")
    ] = None,
    settings_file: SettingsFile = None,
) -> None:
    """Serve an OpenAI-compatible endpoint and a page that shows the evidence."""
    from tts_rag import Settings
    from tts_rag.serving import server

    settings = Settings.load(
        settings_file,
        llm=llm,
        judge=judge,
        rule=rule,
        api_key=api_key,
        serve_host=host,
        serve_port=port,
        serve_without_key=without_key or None,
        serve_allowed_hosts=allow_host or None,
        serve_allowed_origins=allow_origin or None,
    )
    server.serve(index, settings)
