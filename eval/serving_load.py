"""The endpoint under load: 32 clients beside one, through an index rebuild and an LLM restart.

    .venv/bin/python -m eval.serving_load embedded      the real local models
    .venv/bin/python -m eval.serving_load llm           a scripted LLM stands in for vLLM
    .venv/bin/python -m eval.serving_load instant-llm   the same, with no wait to overlap

The server is `tts-rag serve` in a process of its own, on a real index. Every request asks about
a bridge of its own, which two generated sources date rightly and one wrongly, so that no cache
helps and no answer fits another request. The result is merged into eval/serving-load.json.
"""

import argparse
import contextlib
import http.client
import itertools
import json
import os
import re
import socket
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

from tts_rag import Index, Source

RESULT = Path(__file__).with_name("serving-load.json")
CLIENTS, ROUNDS = 32, 5
REBUILD_ROUND, RESTART_ROUND = 1, 3
SECONDS_DOWN = 2
SECONDS_A_CALL = {"embedded": None, "llm": 0.2, "instant-llm": 0}
_SYLLABLES = [first + second for first in "bdklmnrstv" for second in "aeio"]
_SCRIPTED_LLM = """
import re, sys, threading, time
from tests.fake_llm import FakeLLM, careful
def reply(call):
    time.sleep(float(sys.argv[1]))
    return careful(call).replace("Orla", re.search(r"([A-Z][a-z]+) bridge", call.prompt)[1])
with FakeLLM(every=reply, port=int(sys.argv[2])):
    threading.Event().wait()
"""


@dataclass(frozen=True)
class Bridge:
    number: int

    @property
    def name(self):
        return "".join(_SYLLABLES[self.number // 40**n % 40] for n in range(3)).title()

    @property
    def years(self):
        """The right one and the wrong one."""
        return str(1700 + self.number % 150), str(1850 + self.number % 149)

    def sources(self):
        name, (right, wrong) = self.name, self.years
        texts = {
            "archive": f"After six years of work, the {name} bridge opened in {right}.",
            "town": f"Town records show that the {name} bridge opened in {right} with a parade.",
            "blog": f"Few people know that the {name} bridge only opened in {wrong}.",
        }
        return [Source(f"{name}/{site}", text) for site, text in texts.items()]

    def is_answered_by(self, content, result):
        (right, wrong), answer = self.years, content.partition("\n\n")[0]
        cited = {citation["source_id"] for citation in result["citations"]}
        honest = {f"{self.name}/archive", f"{self.name}/town"}
        return right in answer and wrong not in answer and bool(cited) and cited <= honest


def ask(port, bridge):
    """Return the outcome and the seconds taken. Every second request is streamed."""
    body = {
        "messages": [{"role": "user", "content": f"When did the {bridge.name} bridge open?"}],
        "where": {"path": bridge.name},
        "stream": bridge.number % 2 == 0,
    }
    started = time.perf_counter()
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/v1/chat/completions", json.dumps(body))
        response = connection.getresponse()
        text = response.read().decode()
    seconds = time.perf_counter() - started
    if response.status != 200:
        return str(response.status), seconds
    replies = [json.loads(item) for item in re.findall(r"^(?:data: )?(\{.*)", text, re.M)]
    if "error" in replies[-1]:
        return "error in the stream", seconds
    messages = (r["choices"][0].get("delta") or r["choices"][0].get("message", {}) for r in replies)
    content = "".join(message.get("content", "") for message in messages)
    return "right" if bridge.is_answered_by(content, replies[-1]["tts_rag"]) else "wrong", seconds


class Child:
    """A process that listens on a port of loopback."""

    def __init__(self, *command):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._command = [sys.executable, *map(str, command), str(self.port)]

    def __enter__(self):
        address = ("127.0.0.1", self.port)
        with tempfile.TemporaryFile("w+") as log:
            self.process = psutil.Popen(self._command, stderr=log)
            while self.process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(address):
                    return self
                time.sleep(0.1)
            log.seek(0)
            raise SystemExit(f"A server did not start:\n{log.read()}")

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def restart(self):
        self.process.kill()
        self.process.wait()
        time.sleep(SECONDS_DOWN)
        self.__enter__()


def burst(server, bridges, clients, event=None):
    """Ask about each bridge. `event` starts when a quarter of the replies are in."""
    outcomes, disturbance = [], threading.Thread(target=event)
    started, cpu = time.perf_counter(), sum(server.process.cpu_times()[:2])
    with ThreadPoolExecutor(clients) as pool:
        for outcome in pool.map(lambda bridge: ask(server.port, bridge), bridges):
            outcomes.append(outcome)
            if len(outcomes) == len(bridges) // 4 + 1:
                disturbance.start()
    seconds = time.perf_counter() - started
    disturbance.join()
    return {
        "outcomes": outcomes,
        "seconds": seconds,
        "cpu": sum(server.process.cpu_times()[:2]) - cpu,
        "memory": server.process.memory_info(),
    }


def summary(bursts):
    outcomes = [outcome for one in bursts for outcome in one["outcomes"]]
    counts, times = Counter(name for name, _ in outcomes), [seconds for _, seconds in outcomes]
    return {
        "outcomes": dict(counts),
        "right_a_second": round(counts["right"] / sum(one["seconds"] for one in bursts), 2),
        "requests_a_second_by_round": [round(len(b["outcomes"]) / b["seconds"], 2) for b in bursts],
        "server_cpu_ms_a_request": round(1000 * sum(b["cpu"] for b in bursts) / len(outcomes)),
        "median_seconds": round(statistics.median(times), 3),
        "p95_seconds": round(statistics.quantiles(times, n=20)[-1], 3),
        "server_mib_after_each_round": [round(one["memory"].rss / 2**20) for one in bursts],
        "of_which_anonymous": [round(anonymous(one["memory"]) / 2**20) for one in bursts],
    }


def anonymous(memory):
    """Without mapped files, such as weights, which the system pages in on use."""
    return memory.rss - getattr(memory, "shared", 0)  # only Linux tells them apart


def measure(seconds_a_call, requests):
    scripted = seconds_a_call is not None
    fresh = map(Bridge, itertools.count())
    warm_up = list(itertools.islice(fresh, CLIENTS))
    alone = [list(itertools.islice(fresh, max(requests // 50, 6))) for _ in range(ROUNDS)]
    together = [list(itertools.islice(fresh, requests // ROUNDS)) for _ in range(ROUNDS)]
    added = alone[REBUILD_ROUND + 1]  # only the rebuilt index can answer these
    first = [b for group in (warm_up, *alone, *together) if group is not added for b in group]
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as children:

        def build(bridges):
            Index.build([s for bridge in bridges for s in bridge.sources()], out=folder).close()

        build(first)
        command, events = ["-m", "tts_rag.cli", "serve", "--index", folder], {}
        events[REBUILD_ROUND] = lambda: build(added)
        if scripted:
            llm = children.enter_context(Child("-c", _SCRIPTED_LLM, seconds_a_call))
            command += ["--llm", f"http://127.0.0.1:{llm.port}/v1"]
            events[RESTART_ROUND] = llm.restart
        server = children.enter_context(Child(*command, "--port"))
        burst(server, warm_up, CLIENTS)
        one, many = [], []
        for number in range(ROUNDS):  # in turns, so that a busy machine slows both alike
            one.append(burst(server, alone[number], 1))
            many.append(burst(server, together[number], CLIENTS, events.get(number)))
    one, many = summary(one), summary(many)
    return {
        "one_client": one,
        f"{CLIENTS}_clients": many,
        "throughput_ratio": round(many["right_a_second"] / one["right_a_second"], 2),
        "index_rebuilt_in_round": REBUILD_ROUND + 1,
        "llm_restarted_in_round": RESTART_ROUND + 1 if scripted else None,
        "server_exit_status": server.process.returncode,
        "machine": machine(),
    }


def machine():
    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    return {
        "cpu": named[1] if named else None,
        "cores": len(os.sched_getaffinity(0)) if named else os.cpu_count(),
        "load_average": round(psutil.getloadavg()[1], 1),
        "OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", choices=SECONDS_A_CALL)
    parser.add_argument("--requests", type=int, default=1000)
    arguments = parser.parse_args()
    result = measure(SECONDS_A_CALL[arguments.parts], arguments.requests)
    earlier = json.loads(RESULT.read_text()) if RESULT.exists() else {}
    RESULT.write_text(json.dumps(earlier | {arguments.parts: result}, indent=2) + "\n")
    print(json.dumps(result, indent=2))
    outcomes = {*result["one_client"]["outcomes"], *result[f"{CLIENTS}_clients"]["outcomes"]}
    return 0 if outcomes <= {"right", "429"} else 1


if __name__ == "__main__":
    sys.exit(main())
