"""The tools, through the MCP SDK's own client."""

import contextlib
import json
import os
import sys
import threading

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.serving.running import QUESTION, SOURCES, StandIn, running, wait_until
from tts_rag import LLMError

RECORD = "sample/archive/bridge-record.md"


@contextlib.asynccontextmanager
async def connected(endpoint, key="wide", **options):
    headers = {"authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=600, trust_env=False) as http,
        Client(
            streamable_http_client(f"{endpoint.url}/mcp", http_client=http), **options
        ) as client,
    ):
        yield client


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_ask_gives_the_cited_answer_first_and_select_the_verdicts(real, mode):
    async with connected(real, mode=mode) as client:
        asked = await client.call_tool("ask", {"question": QUESTION})
        selected = await client.call_tool("select", {"question": QUESTION, "sources": SOURCES})

    assert asked.content[0].text.startswith("1932") and "Sources:\n- [1]" in asked.content[0].text
    assert asked.structured_content["status"] == "corroborated"
    assert [v["kept"] for v in selected.structured_content["verdicts"]] == [True, False, True]
    assert selected.structured_content["sources"][0]["passages"] == [SOURCES[0]["text"]]


async def test_search_and_fetch_give_structure_and_the_same_as_json_text(real):
    async with connected(real) as client:
        found = await client.call_tool("search", {"query": "How long is the Orla bridge?"})
        fetched = await client.call_tool("fetch", {"id": RECORD})

    assert found.structured_content["results"][0]["id"] == RECORD
    assert fetched.structured_content.keys() == {"id", "title", "text", "url"}
    assert "412 metres" in fetched.structured_content["text"]
    for reply in (found, fetched):
        assert json.loads(reply.content[0].text) == reply.structured_content


async def test_every_tool_stays_within_the_key_s_filter(real):
    async with connected(real, "narrow") as client:
        replies = [
            await client.call_tool("ask", {"question": QUESTION, "where": {"path": "*"}}),
            await client.call_tool("select", {"question": QUESTION}),
            await client.call_tool("search", {"query": QUESTION}),
        ]
        refused = await client.call_tool("fetch", {"id": RECORD})

    for text in (reply.model_dump_json() for reply in replies):
        assert "sample/web/" in text and "sample/archive" not in text
    assert refused.is_error and "no such document" in refused.content[0].text


async def test_a_failure_is_a_tool_s_error_in_plain_words(endpoint):
    endpoint.pipeline.result = LLMError("At llm.internal.")

    async with connected(endpoint) as client:
        failed, empty = [await client.call_tool("ask", {"question": q}) for q in (QUESTION, " ")]

    assert failed.is_error and "llm.internal" not in failed.content[0].text
    assert empty.is_error and "question is empty" in empty.content[0].text


def test_a_hang_up_stops_the_work():
    slow = StandIn(gate=threading.Event())
    call = {"name": "ask", "arguments": {"question": QUESTION}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    with running(slow) as served:
        with served.sending("/mcp", body):
            wait_until(lambda: slow.calls)

        wait_until(slow.calls[0]["journal"].cancelled.is_set)


async def test_the_command_serves_over_stdio(sample_index_folder):
    arguments = ["-m", "tts_rag.cli", "mcp", "--index", str(sample_index_folder)]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async with Client(command) as client:
        tools = (await client.list_tools()).tools
        fetched = await client.call_tool("fetch", {"id": RECORD})

    assert [tool.name for tool in tools] == ["ask", "select", "search", "fetch"]
    assert "412 metres" in fetched.structured_content["text"]
