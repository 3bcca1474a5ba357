"""Prompt tokens and LLM rounds for one question, as a real vLLM counts them.

    python3 tests/vllm/serve.py -- .venv/bin/python -m eval.bench.llm_tokens

At 7 sources, the default path's prompts are run on the server from a cold prefix cache, and it
reports what the cache served. Plain RAG, the paper's schedule, 70 sources and scattered facts would
take a CPU an hour, so those prompts are counted by /tokenize. The replies are the scripted
reader's; in the last case they are the served model's own.
"""

import argparse
import functools
import json
import math
import os
import platform
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from eval.bench.llm_workload import QUESTION, Scripted, run_paper_schedule, sources
from tts_rag import Pipeline, Reply, Settings
from tts_rag.backends.llm import abridging
from tts_rag.llm.completions import read_completion
from tts_rag.llm.transport import Transport

SOURCE_TOKENS = 300
BLOCK_SIZES = (16, 32, 128)  # vLLM's default is 16 on a GPU and 128 on a CPU
CASES = [
    {"facts": 4},
    {"facts": 1},
    {"facts": 4, "scattered": True},
    {"facts": 1, "scattered": True},
    {"facts": 4, "whole": True},
    {"facts": 1, "whole": True},
    {"facts": 4, "scripted": False},
]


class Server:
    def __init__(self, url):
        self._transport = Transport(url, Settings(llm_timeout=3600))
        self.model = self._transport.fetch("/models")["data"][0]["id"]
        self.version = self._transport.fetch(f"{self._transport.root}/version")["version"]

    def tokens(self, **prompt):
        body = {"model": self.model, **prompt}
        return self._transport.fetch(f"{self._transport.root}/tokenize", body)["tokens"]

    def count(self, **prompt):
        return len(self.tokens(**prompt))

    def run(self, request, salt, max_tokens):
        """Return the reply and its cached prompt tokens. A new salt makes the cache cold."""
        body = {"model": self.model, "messages": request.chat(), "temperature": 0}
        body |= {"max_tokens": max_tokens, "cache_salt": salt}
        if request.schema and max_tokens > 1:
            schema = {"name": "reply", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        document = self._transport.fetch("/chat/completions", body)
        details = document["usage"].get("prompt_tokens_details") or {}
        return read_completion(document), details.get("cached_tokens") or 0


class Meter:
    """An LLM that notes each round. Unless it `runs`, the server only counts the prompts."""

    def __init__(self, server, runs=False, scripted=True):
        self._server, self._runs, self._scripted = server, runs, scripted
        self._salt = uuid.uuid4().hex
        self.rounds = []
        self.distinct = {}

    def complete(self, requests):
        with ThreadPoolExecutor(16) as pool:
            replies, cached = zip(*pool.map(self._reply, requests), strict=True)
        tokens = [reply.prompt_tokens for reply in replies]
        self.distinct.update(zip(requests, tokens, strict=True))
        self.rounds.append(
            {
                "step": "write" if _writes(requests[0]) else "read",
                "calls": len(requests),
                "prompt_tokens": sum(tokens),
                "uncached_tokens": None if None in cached else sum(tokens) - sum(cached),
            }
        )
        return replies

    def total(self, name="prompt_tokens"):
        counts = [one[name] for one in self.rounds]
        return None if None in counts else sum(counts)

    def _reply(self, request):
        [scripted] = Scripted().complete([request])
        if not self._runs:
            return Reply(scripted.text, self._server.count(messages=request.chat())), None
        limit = 1 if self._scripted else request.max_tokens
        reply, cached = self._server.run(request, self._salt, limit)
        return Reply(scripted.text, reply.prompt_tokens) if self._scripted else reply, cached


def measure(server, facts, scattered=False, whole=False, scripted=True):
    """`whole` stands for sources that cannot be abridged, such as those in another language."""
    limit = math.inf if whole else abridging._READ_WHOLE
    with mock.patch.object(abridging, "_READ_WHOLE", limit):
        return {"whole": whole} | _measured(server, facts, scattered, scripted)


def _measured(server, facts, scattered, scripted):
    generate = functools.partial(sources, facts=facts, scattered=scattered)
    seven = generate(7, fits=lambda text: server.count(prompt=text) <= SOURCE_TOKENS + 6)
    default = Meter(server, not scattered, scripted)
    answer = Pipeline(llm=default, settings=Settings(llm_max_tokens=64)).answer(
        QUESTION, sources=seven
    )
    [writing] = [one for one in default.rounds if one["step"] == "write"] or [None]

    plain = Meter(server)
    Pipeline(llm=plain).answer(QUESTION, sources=seven, filter=False)
    plain_tokens = plain.rounds[0]["prompt_tokens"]  # its one call, without citation checks

    uncached = default.total("uncached_tokens")
    result = {
        "replies": "scripted" if scripted else server.model,
        "facts_per_source": facts,
        "scattered": scattered,
        "mean_source_tokens": round(sum(server.count(prompt=s.text) for s in seven) / 7),
        "answer": answer.text,
        "kept": sum(verdict.kept for verdict in answer.verdicts),
        "rounds": default.rounds,
        "rounds_before_writing": writing and default.rounds.index(writing),
        "prompt_tokens": default.total(),
        "uncached_tokens": uncached,
        "plain_rag_tokens": plain_tokens,
        "uncached_over_plain_rag": uncached and round(uncached / plain_tokens, 2),
    }
    return result | (_counted(server, generate, seven, default, writing) if scripted else {})


def _counted(server, generate, seven, default, writing):
    paper = Meter(server)
    run_paper_schedule(paper, seven)
    paper_tokens = paper.total() + writing["prompt_tokens"]  # it is given our final answer's call
    many = Meter(server)
    length = sum(len(source.text) for source in seven) / 7 + 25  # half a sentence more
    seventy = generate(70, fits=lambda text: len(text) <= length)
    Pipeline(llm=many).answer(QUESTION, sources=seventy)
    return {
        "paper_calls": paper.total("calls") + 1,
        "paper_tokens": paper_tokens,
        "paper_tokens_if_equal_prompts_are_sent_once": sum(paper.distinct.values())
        + writing["prompt_tokens"],
        "uncached_tokens_calculated": uncached_by_block_size(server, default.distinct),
        "over_paper": round(default.total() / paper_tokens, 4),
        "mean_source_tokens_at_70": round(sum(server.count(prompt=s.text) for s in seventy) / 70),
        "rounds_at_70": many.rounds,
        "prompt_tokens_at_70": many.total(),
        "growth_from_7_to_70": round(many.total() / default.total(), 2),
    }


def uncached_by_block_size(server, requests):
    """vLLM caches whole blocks of tokens, and their size depends on its device."""
    prompts = [tuple(server.tokens(messages=request.chat())) for request in requests]
    uncached = dict.fromkeys(BLOCK_SIZES, 0)
    for size in BLOCK_SIZES:
        cache = set()
        for prompt in prompts:
            prefixes = {prompt[:end] for end in range(size, len(prompt), size)}
            uncached[size] += len(prompt) - size * len(prefixes & cache)
            cache |= prefixes
    return {f"blocks_of_{size}": tokens for size, tokens in uncached.items()}


def _writes(request):
    return "like [1]" in request.messages[-1].content


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("eval/llm-tokens.json"))
    out = parser.parse_args().out
    server = Server(os.environ.pop("TTS_RAG_LLM"))
    report = {
        "vllm": server.version,
        "model": server.model,
        "machine": platform.machine(),
        "cases": [],
    }
    for options in CASES:
        report["cases"].append(case := measure(server, **options))
        print(json.dumps(case), flush=True)
        out.write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
