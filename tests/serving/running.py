"""The endpoint on a real uvicorn, and a stand-in pipeline for the tests of its protocol."""

import contextlib
import json
import socket
import threading
import time
from dataclasses import dataclass, field, replace
from functools import cached_property

import httpx2
import openai

from tts_rag import Answer, Citation, Claim, Selection, Settings, Source, Verdict
from tts_rag.records import Kind, Passage, Stance, Status, Usage
from tts_rag.serving.app import create_app
from tts_rag.serving.server import Server, bind

QUESTION = "When did the Orla bridge open?"
SOURCES = [
    {
        "id": "archive",
        "title": "Town archive",
        "url": "https://archive.example/bridge",
        "text": "After six years of work, the Orla bridge opened in 1932.",
    },
    {"id": "blog", "text": "Few people know that the Orla bridge only opened in 1957."},
    {
        "id": "city",
        "url": "https://city.example/history",
        "text": "Town records show that the Orla bridge opened in 1932 with a parade.",
    },
]
ANSWER = Answer(
    "The bridge opened in 1932 [1]. There was a parade [2].",
    Status.CORROBORATED,
    (
        Citation(1, "archive", "the Orla bridge opened in 1932", "page 3", "Town archive"),
        Citation(2, "city", "with a parade"),
    ),
    (
        Claim(
            "The bridge opened in 1932.",
            {"archive": Stance.SUPPORT, "blog": Stance.CONTRADICT, "city": Stance.SUPPORT},
        ),
    ),
    (
        Verdict("archive", True, 0.5, Kind.SUPPORTED, "Says 1932, as does city."),
        Verdict("blog", False, -1.0, Kind.CONTRADICTED, "Says 1957; archive and city say 1932."),
        Verdict("city", True, 0.5, Kind.SUPPORTED, "Says 1932, as does archive."),
    ),
    usage=Usage(3, 100, 20),
)


def user(content):
    return {"role": "user", "content": content}


@dataclass
class StandIn:
    """Gives `result`, or raises it. While `gate` is shut, it waits or is cancelled."""

    result: object = ANSWER
    unfiltered: object = None
    sources: list = field(default_factory=lambda: SOURCES)
    gate: threading.Event | None = None
    calls: list = field(default_factory=list)
    llm = None

    def with_index(self, index):
        return self

    def answer(self, question, *, journal, **options):
        self.calls.append({"question": question, "journal": journal, **options})
        with journal.timing("judge"):
            while self.gate and not self.gate.wait(0.005):
                journal.stop_if_cancelled()
        if isinstance(self.result, Exception):
            raise self.result
        journal.question = question
        for given in self.sources:
            journal.sources[given["id"]] = Source(**given)
            journal.passages[given["id"]] = (Passage(given["text"], "page 3"),)
        result = self.result if options.get("filter", True) else self.unfiltered or self.result
        return replace(result, warnings=(*result.warnings, *journal.warnings))

    def select(self, question, **options):
        answer = self.answer(question, **options)
        return Selection(answer.status, answer.claims, answer.verdicts)

    def stream(self, question, **options):
        answer = self.answer(question, **options)
        yield from answer.text  # a character at a time, the hardest case
        yield answer


class UnchangingIndex:
    def is_superseded(self):
        return False

    def search(self, query, k, where):
        return ["a hit"]

    def stored_source(self, source_id, where):
        return None

    def stored_sources(self, where):
        return []


class Endpoint:
    def __init__(self, server, pipeline, http):
        self.server, self.pipeline, self.http, self.url = server, pipeline, http, server.url

    @cached_property
    def sdk(self):
        return openai.OpenAI(base_url=f"{self.url}/v1", api_key="wide", http_client=self.http)

    def chat(self, content=QUESTION, key=None, headers=None, **fields):
        headers = {"authorization": f"Bearer {key}"} if key else headers
        body = {"model": "tts-rag", "messages": [user(content)], **fields}
        return self.http.post("/v1/chat/completions", json=body, headers=headers)

    def connect(self, sent=b""):
        client = socket.create_connection(("127.0.0.1", self.http.base_url.port), timeout=60)
        client.sendall(sent)
        return client

    def sending(self, path, body):
        """A whole request, on a connection that the test may close."""
        content = json.dumps(body)
        head = f"Host: localhost\r\nAccept: */*\r\nContent-Length: {len(content)}"
        return self.connect(f"POST {path} HTTP/1.1\r\n{head}\r\n\r\n{content}".encode())

    def metric(self, name):
        lines = self.http.get("/metrics").text.splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))


@contextlib.contextmanager
def running(pipeline=None, index=None, **settings):
    if pipeline is None or isinstance(pipeline, StandIn):
        pipeline, index = pipeline or StandIn(), UnchangingIndex() if index is None else index
    settings = Settings(serve_port=0, **{"serve_grace": 0, **settings})
    with bind(settings) as listener:
        server = Server(create_app(pipeline, index or None, settings), listener)
        del index  # the server alone decides how long a generation lives
        thread = threading.Thread(target=server.serve_until_stopped)
        thread.start()
        try:
            wait_until(lambda: server.started)
            limits = httpx2.Limits(max_connections=None)
            options = {"timeout": 600, "trust_env": False, "verify": False, "limits": limits}
            with httpx2.Client(base_url=server.url, **options) as http:
                yield Endpoint(server, pipeline, http)
        finally:
            server.should_exit = True
            thread.join()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.005)


def events(response):
    """The data of each server-sent event."""
    data = [line[6:] for line in response.text.splitlines() if line.startswith("data: ")]
    return [item if item == "[DONE]" else json.loads(item) for item in data]


def error_of(response, status):
    assert response.status_code == status, response.text
    assert set(response.json()) == {"error"}
    assert set(response.json()["error"]) == {"message", "type", "param", "code"}
    return response.json()["error"]
