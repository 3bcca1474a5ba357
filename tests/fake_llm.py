"""A scripted OpenAI-compatible server on loopback.

    with FakeLLM() as server:
        Pipeline(llm=server.url).answer("When did the Orla bridge open?", sources=...)

By default it plays a careful model that knows one thing: the year after "opened in". Set
`server.scripts[step]` to a reply, or to a function of the `Call`, to make one step misbehave.
A reply is streamed word by word if the client asks for that, or in the `Pieces` given.
"""

import json
import re
import select
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_YEAR = re.compile(r"(?:opened in|wurde) (\d{4})")
_STEPS = {
    "plan": "Plan the search",
    "relate": "Group those that",
    "judge": "Judge each claim",
    "check": "Check each line",
    "reword": "Reword the last question",
    "write": "like [1]",
}


@dataclass
class Call:
    """One chat request."""

    body: dict
    headers: dict

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def sources(self):
        return re.findall(r"<source>\n(.*?)\n</source>", self.prompt, re.S)

    @property
    def claims(self):
        listed = self.prompt.partition("<claims>\n")[2].partition("\n</claims>")[0]
        return [line.partition(". ")[2] for line in listed.splitlines()]

    @property
    def step(self):
        return next((step for step, words in _STEPS.items() if words in self.prompt), "draft")

    @property
    def passages(self):
        """By their numbers, without the line that names their source."""
        found = re.findall(r"^\[(\d+)\](.*?)(?=^\[\d|^</source>)", self.prompt, re.S | re.M)
        return {int(number): text.strip() for number, text in found}


@dataclass
class Completion:
    content: str | None
    finish_reason: str = "stop"
    prompt_tokens: int | None = None


@dataclass
class Raw:
    """Any HTTP response."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


class Pieces(list):
    """A reply as it is streamed: texts, an Event to wait for, BREAK, or a dict to send as it is."""

    def __init__(self, *pieces):
        super().__init__(pieces)


BREAK = object()  # drop the connection
HANG = object()  # never answer
TRICKLE = object()  # send spaces for ever


def refusal(message, status=400):
    error = {"message": message, "type": "invalid_request_error"}
    return Raw(status, {"error": error}, {"retry-after-ms": "1"})


def count_tokens(messages):
    return sum(4 + len(re.findall(r"\w{1,6}|[^\w\s]", m["content"])) for m in messages)


def careful(call):
    """What the careful model replies."""
    reply = globals()[f"_{call.step}"](call)
    return reply if isinstance(reply, str) else json.dumps(reply)


def _plan(call):
    """To a follow-up it adds the conversation's first question."""
    message = re.search("^Message: (.*)", call.prompt, re.M)[1]
    earlier = [text.splitlines()[0].removeprefix("user: ") for text in call.sources]
    question = " ".join([*earlier, message])
    language = "de" if "Wann" in message else "en"
    return {
        "language": language,
        "question": question,
        "parts": [{"query": question, "form": "value"}],
    }


def _draft(call):
    quotes = {found[1]: found[0] for found in _YEAR.finditer(" ".join(call.sources))}
    claims = [
        {
            "quote": quote,
            "about": None,
            "claim": f"The Orla bridge opened in {year}.",
            "value": year,
        }
        for year, quote in quotes.items()
    ]
    prose = " ".join(claim["claim"] for claim in claims) or "NO ANSWER"
    return {"claims": claims} if '{"claims"' in call.prompt else prose


def _relate(call):
    sides = {}
    for number, line in enumerate(call.claims, 1):
        for year in re.findall(r"\d{4}", line)[:1]:
            sides.setdefault(year, []).append(number)
    return {"facts": [{"fact": "opening", "sides": list(sides.values())}]}


def _judge(call):
    years = _YEAR.findall(" ".join(call.sources))

    def stance(claimed):
        if not claimed or not years:
            return "abstain"
        return "support" if claimed[1] in years else "contradict"

    return {n: stance(_YEAR.search(claim)) for n, claim in enumerate(call.claims, 1)}


def _write(call):
    numbers = {}
    for number, text in call.passages.items():
        for year in _YEAR.findall(text):
            numbers[year] = numbers.get(year, "") + f"[{number}]"
    sentences = [f"The Orla bridge opened in {year} {cited}." for year, cited in numbers.items()]
    return " ".join(sentences) or "NO ANSWER"


def _check(call):
    def finding(line):
        years = set(_YEAR.findall(line))
        support = {n: years & set(_YEAR.findall(text)) for n, text in call.passages.items()}
        holds = bool(years) and set().union(*support.values()) == years and "haunted" not in line
        return {"holds": holds, "passages": [number for number, own in support.items() if own]}

    return {n: finding(line) for n, line in enumerate(call.claims, 1)}


def _reword(call):
    return call.prompt.rpartition("Last question: ")[2]


class FakeLLM:
    def __init__(self, *, owner="vllm", context=8192, models=("fake",), port=0, **scripts):
        self.owner, self.context, self.models, self.scripts = owner, context, models, scripts
        self.streams = True
        self.calls = []
        self.paths = []
        self.hang_ups = 0  # clients that left a call which was never answered
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.fake = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def calls_to(self, step):
        return [call for call in self.calls if call.step == step]

    def respond(self, path, body, headers):
        self.paths.append(path)
        if path == "/v1/models" and self.models is not None:
            size = {"max_model_len": self.context} if self.owner == "vllm" else {}
            cards = [{"id": name, "owned_by": self.owner, **size} for name in self.models]
            return Raw(200, {"object": "list", "data": cards})
        if path == "/tokenize" and self.owner == "vllm":
            return Raw(200, {"count": count_tokens(body["messages"])})
        if path == "/props" and self.owner == "llamacpp":
            slots = {"total_slots": 4}
            return Raw(200, {"default_generation_settings": {"n_ctx": self.context}} | slots)
        if path == "/api/version" and self.owner == "some-namespace":
            return Raw(200, {"version": "0.33.0"})
        if path != "/v1/chat/completions":
            return Raw(404, {"detail": "Not Found"})
        call = Call(body, headers)
        self.calls.append(call)
        tokens = count_tokens(body["messages"])
        if tokens >= self.context and self.owner != "library":  # Ollama cuts the prompt instead
            return refusal(f"This model's maximum context length is {self.context} tokens.")
        script = self.scripts.get(call.step, self.scripts.get("every", careful))
        reply = script(call) if callable(script) else script
        pieces = reply if isinstance(reply, Pieces) else None
        if pieces is not None:
            reply = "".join(piece for piece in pieces if isinstance(piece, str))
        if reply is None or isinstance(reply, str):
            reply = Completion(reply)
        if not isinstance(reply, Completion):
            return reply
        message = {"role": "assistant", "content": reply.content}
        usage = {
            "prompt_tokens": reply.prompt_tokens or min(tokens, self.context),
            "completion_tokens": len((reply.content or "").split()),
        }
        if body.get("stream") and self.streams:
            words = re.findall(r"\S+\s*|\s+", reply.content or "")
            ending = [{"choices": [{"delta": {}, "finish_reason": reply.finish_reason}]}]
            ending += [{"choices": [], "usage": usage}] * ("stream_options" in body)
            return Pieces(*(pieces or words), *ending)
        choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
        return Raw(200, {"object": "chat.completion", "choices": [choice], "usage": usage})


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server.fake
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = fake.respond(self.path, json.loads(content or "null"), headers)
        try:
            if reply is HANG:
                while not fake.closing.is_set():
                    if select.select([self.connection], [], [], 0.02)[0]:
                        fake.hang_ups += 1
                        return
            elif reply is TRICKLE:
                self._send(Raw(200))
                while not fake.closing.wait(0.02):
                    self.wfile.write(b" ")
            elif isinstance(reply, Pieces):
                self._stream(reply, fake.closing)
            else:
                self._send(reply)
        except OSError:
            pass  # the client has given up

    do_GET = do_POST

    def _stream(self, pieces, closing):
        self._send(Raw(200, headers={"Content-Type": "text/event-stream"}))
        for piece in pieces:
            if piece is BREAK:
                return
            if isinstance(piece, threading.Event):
                while not (piece.wait(0.01) or closing.is_set()):
                    pass
                continue
            chunk = (
                piece if isinstance(piece, dict) else {"choices": [{"delta": {"content": piece}}]}
            )
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, reply):
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        text = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
