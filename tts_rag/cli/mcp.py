"""The command `mcp`."""

from __future__ import annotations

import importlib.util

from tts_rag.cli.answering import IndexOption, JudgeOption, RuleOption
from tts_rag.cli.common import LlmOption, SettingsFile
from tts_rag.errors import InputError


def mcp(
    index: IndexOption = None,
    llm: LlmOption = None,
    judge: JudgeOption = None,
    rule: RuleOption = None,
    settings_file: SettingsFile = None,
) -> None:
    """Give an agent the tools ask, select, search and fetch, by MCP over stdio."""
    from tts_rag import Index, Pipeline, Settings
    from tts_rag.serving.refusals import NO_MCP
    from tts_rag.serving.service import Service

    if not importlib.util.find_spec("mcp"):
        raise InputError(NO_MCP)
    from tts_rag.serving.mcp import mcp_server

    settings = Settings.load(settings_file, llm=llm, judge=judge, rule=rule)
    with Pipeline(settings=settings) as pipeline:
        service = Service(
            pipeline, Index.open(index, settings=settings) if index else None, settings
        )
        try:
            mcp_server(service).run()
        finally:
            service.workers.close()
