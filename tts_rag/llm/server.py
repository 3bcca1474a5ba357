"""vLLM's server, or any other that speaks OpenAI's chat format."""

from __future__ import annotations

import queue
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from tts_rag.errors import LLMError
from tts_rag.llm.chat import Reply, Request
from tts_rag.llm.completions import count_in, read_chunks, read_completion, table_in
from tts_rag.llm.transport import Refused, Transport, Unavailable
from tts_rag.llm.waiting import in_background, next_from
from tts_rag.settings import Settings

_Received = TypeVar("_Received")
_CHAT = "/chat/completions"
_STREAMED = {"stream": True, "stream_options": {"include_usage": True}}
_OLLAMA = "library"  # the owner that it gives its models
_OLLAMA_CONTEXT = 4096  # its default, beyond which it cuts a prompt without telling
_NO_TEMPLATE_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_NO_THINKING: dict[str, dict[str, Any]] = {
    "vllm": _NO_TEMPLATE_THINKING,
    "llamacpp": _NO_TEMPLATE_THINKING,
    _OLLAMA: {"reasoning_effort": "none"},
}
# What a request can do without, by the words in which servers refuse it.
_DISPENSABLE = {
    "max_tokens": ("max_tokens",),
    "temperature": ("temperature",),
    "response_format": ("response_format", "json_schema"),
    "chat_template_kwargs": ("chat_template_kwargs",),
    "reasoning_effort": ("reasoning", "think"),
    "stream_options": ("stream_options", "include_usage"),
    "stream": ("stream",),
    "system": ("system role", "system message", "roles must alternate"),
}


@dataclass(frozen=True, slots=True)
class _Model:
    name: str
    owner: str = ""
    context: int | None = None


class ServerLLM:
    """Sends a batch as concurrent requests, at most `llm_concurrency` across all threads."""

    def __init__(self, url: str, settings: Settings) -> None:
        self._transport = Transport(url, settings)
        self._settings = settings
        self._slots = threading.Semaphore(settings.llm_concurrency)
        self._model: _Model | None = None
        self._refused: set[str] = set()

    def complete(self, requests: Sequence[Request]) -> list[Reply | LLMError]:
        if not requests:
            return []
        model = self._describe()
        waiting = iter(list(enumerate(requests)))
        done: queue.SimpleQueue[tuple[int, Reply | Exception]] = queue.SimpleQueue()
        outage: list[LLMError] = []

        def work() -> None:
            for position, request in waiting:
                try:
                    with self._slots:
                        done.put((position, outage[0] if outage else self._send(model, request)))
                except Exception as error:
                    if isinstance(error, Unavailable):
                        outage.append(error)
                    done.put((position, error))

        for _ in range(min(len(requests), self._settings.llm_concurrency)):
            in_background(work)
        try:
            outcomes = dict(next_from(done) for _ in requests)
        except BaseException:
            outage.append(LLMError("Interrupted."))
            raise
        replies = [_expected(outcomes[position]) for position in range(len(requests))]
        if outage and not any(isinstance(reply, Reply) for reply in replies):
            self._model = None  # it may come back with another model
            raise outage[0]
        return replies

    def complete_stream(self, request: Request) -> Iterator[str | Reply]:
        model = self._describe()
        with self._slots:
            yield from self._adapting(model, request, self._stream, _STREAMED)

    def context_size(self) -> int | None:
        model = self._describe()
        guessed = _OLLAMA_CONTEXT if model.owner == _OLLAMA else None
        return model.context or self._settings.llm_context or guessed

    def count_tokens(self, request: Request) -> int | None:
        model = self._describe()
        if model.owner != "vllm" or "tokenize" in self._refused:
            return None
        body = {"model": model.name, "messages": request.chat(), **_NO_TEMPLATE_THINKING}
        count = self._look_up(f"{self._transport.root}/tokenize", body).get("count")
        if not count_in(count):
            self._refused.add("tokenize")
        return count_in(count) or None

    def close(self) -> None:
        self._transport.close()

    def _send(self, model: _Model, request: Request) -> Reply:
        [document] = self._adapting(model, request, lambda b: [self._transport.fetch(_CHAT, b)], {})
        return read_completion(document)

    def _stream(self, body: dict[str, Any]) -> Iterator[str | Reply]:
        return read_chunks(self._transport.events(_CHAT, body))

    def _adapting(
        self,
        model: _Model,
        request: Request,
        send: Callable[[dict[str, Any]], Iterable[_Received]],
        options: dict[str, Any],
    ) -> Iterator[_Received]:
        """Send again without whatever the server refuses."""
        while True:
            refused = set(self._refused)
            body = self._body(model, request, refused) | options
            body = {name: value for name, value in body.items() if name not in refused}
            try:
                yield from send(body)
                return
            except Refused as error:
                blamed = _blamed(error, {*body, "system"} - refused)
                if not blamed:
                    raise
                self._refused.update(blamed)

    def _body(self, model: _Model, request: Request, refused: set[str]) -> dict[str, Any]:
        messages = request.chat()
        if "system" in refused and messages[0]["role"] == "system" and messages[1:]:
            messages[1]["content"] = f"{messages[0]['content']}\n\n{messages[1]['content']}"
            del messages[0]
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        body = {"model": model.name, "messages": messages, limit: request.max_tokens}
        body |= _NO_THINKING.get(model.owner, {})
        if self._settings.llm_temperature is not None:
            body["temperature"] = self._settings.llm_temperature
        if request.schema is not None:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    def _describe(self) -> _Model:
        # No lock: threads would queue behind it to time out one after another.
        model = self._model or self._find_model()
        self._model = model
        return model

    def _find_model(self) -> _Model:
        name = self._settings.llm_model
        listing = self._look_up("/models") if name else self._transport.fetch("/models")
        rows = listing.get("data")
        cards = {
            str(card["id"]): card
            for card in (rows if isinstance(rows, list) else [])
            if isinstance(card, dict) and "id" in card
        }
        if name is None:
            if len(cards) != 1:
                offered = ", ".join(list(cards)[:5]) + (", …" if len(cards) > 5 else "")
                raise LLMError(
                    f"The server at {self._transport.url} offers {len(cards)} models"
                    f"{f' ({offered})' if cards else ''}. Name one in TTS_RAG_LLM_MODEL."
                )
            [name] = cards
        card = cards.get(name) or cards.get(f"{name}:latest") or {}
        owner = str(card.get("owned_by"))
        context = card.get("max_model_len")
        if owner == "llamacpp":
            properties = self._look_up(f"{self._transport.root}/props")
            context = table_in(properties.get("default_generation_settings")).get("n_ctx")
        return _Model(name, owner, count_in(context) or None)

    def _look_up(self, url: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """Ask a route that not every server has."""
        try:
            return self._transport.fetch(url, body)
        except Unavailable:
            raise
        except LLMError:
            return {}


def _blamed(error: Refused, sent: set[str]) -> set[str]:
    """The parts of a request that the server's refusal names."""
    reason = error.reason.lower()
    if error.status not in (400, 422) or "context" in reason or "too large" in reason:
        return set()
    named = {
        name
        for name, words in _DISPENSABLE.items()
        if name in sent and any(re.search(f"(?<![a-z]){word}", reason) for word in words)
    }
    if "stream_options" in named:  # its name holds the other's
        return named - {"stream"}
    return named | {"stream_options"} if "stream" in named else named


def _expected(outcome: Reply | Exception) -> Reply | LLMError:
    if not isinstance(outcome, Reply | LLMError):
        raise outcome
    return outcome
