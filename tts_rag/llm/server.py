"""vLLM's server, or any other that speaks OpenAI's chat format."""

from __future__ import annotations

import asyncio
import queue
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tts_rag.errors import LLMError
from tts_rag.llm.chat import Reply, Request
from tts_rag.llm.completions import Completion, count_in
from tts_rag.llm.discovery import Model, find_model, look_up
from tts_rag.llm.failures import Refused, Unavailable
from tts_rag.llm.transport import Document, Transport
from tts_rag.llm.waiting import next_from, result_of, running, stop_if_cancelled
from tts_rag.settings import Settings

_STREAMED = {"stream": True, "stream_options": {"include_usage": True}}
# What a request can do without, by the words in which servers refuse it. The first named goes.
_DISPENSABLE = {
    "maxItems": "maxitems",
    "response_format": "response_format|json_schema",
    "max_tokens": "max_tokens",
    "temperature": "temperature",
    "chat_template_kwargs": "chat_template_kwargs",
    "reasoning_effort": "reasoning|think",
    "stream_options": "stream|include_usage",
    "stream": "stream",
    "system": "system role|system message|roles must alternate",
}


class ServerLLM:
    """Sends a batch as concurrent requests, at most `llm_concurrency` across all threads."""

    def __init__(self, url: str, settings: Settings) -> None:
        self._transport = Transport(url, settings)
        self._settings = settings
        self._model: Model | None = None
        self._slots: asyncio.Semaphore | None = None
        self._refused: set[str] = set()

    def complete(self, requests: Sequence[Request]) -> list[Reply | LLMError]:
        return result_of(self._complete(requests)) if requests else []

    def complete_stream(self, request: Request) -> Iterator[str | Reply]:
        pieces: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        with running(self._send(request, [], pieces.put)) as sending:
            sending.add_done_callback(lambda _: pieces.put(None))
            yield from iter(lambda: next_from(pieces), None)
            yield sending.result()

    def context_size(self) -> int | None:
        return (self._model or result_of(self._describe())).context or self._settings.llm_context

    def count_tokens(self, request: Request) -> int | None:
        model = self._model or result_of(self._describe())
        if not model.counts_tokens or "tokenize" in self._refused:
            return None
        body = {"model": model.name, "messages": request.chat(), **model.fields}
        counted = result_of(look_up(self._transport, f"{self._transport.root}/tokenize", body))
        if not count_in(counted.get("count")):
            self._refused.add("tokenize")
        return count_in(counted.get("count")) or None

    def close(self) -> None:
        result_of(self._transport.close())

    async def _complete(self, requests: Sequence[Request]) -> list[Reply | LLMError]:
        await self._describe()
        outage: list[Unavailable] = []

        async def outcome(request: Request) -> Reply | LLMError:
            try:
                return await self._send(request, outage)
            except LLMError as error:
                return error

        replies = await asyncio.gather(*map(outcome, requests))
        if outage and not any(isinstance(reply, Reply) for reply in replies):
            self._model = None  # it may come back with another model
            raise outage[0]
        return replies

    async def _send(
        self,
        request: Request,
        outage: list[Unavailable],
        on_text: Callable[[str], None] | None = None,
    ) -> Reply:
        """Send it again without whatever the server refuses. After an outage, none is sent."""
        model = await self._describe()
        async with self._slots_for(model):
            while not outage:
                stop_if_cancelled()
                body = self._body(model, request, is_streamed=on_text is not None)
                sent = {*body, "system", "maxItems"} - self._refused
                completion = Completion(on_text or (lambda _: None))
                try:
                    await self._transport.chat(body | self._settings.llm_extra_body, completion.add)
                    return completion.reply()
                except Unavailable as error:
                    outage.append(error)
                except Refused as error:
                    if not (blamed := _blamed(error, sent - set(self._settings.llm_extra_body))):
                        raise
                    self._refused.add(blamed)
        raise outage[0]

    def _slots_for(self, model: Model) -> asyncio.Semaphore:
        settings = self._settings
        is_chosen = "llm_concurrency" in settings.model_fields_set
        count = model.slots if model.slots and not is_chosen else settings.llm_concurrency
        self._slots = self._slots or asyncio.Semaphore(count)
        return self._slots

    def _body(self, model: Model, request: Request, is_streamed: bool) -> Document:
        messages, refused = request.chat(), self._refused
        if "system" in refused and messages[0]["role"] == "system" and messages[1:]:
            messages[1]["content"] = f"{messages[0]['content']}\n\n{messages[1]['content']}"
            del messages[0]
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        body = {"model": model.name, "messages": messages, limit: request.max_tokens}
        body |= model.fields | (_STREAMED if is_streamed else {})
        if self._settings.llm_temperature is not None:
            body["temperature"] = self._settings.llm_temperature
        if request.schema is not None:
            schema = _unbounded(request.schema) if "maxItems" in refused else request.schema
            named = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return {name: value for name, value in body.items() if name not in refused}

    async def _describe(self) -> Model:
        self._model = model = self._model or await find_model(self._transport, self._settings)
        return model


def _blamed(error: Refused, sent: set[str]) -> str | None:
    """The part of a request that the server's refusal names."""
    named = (
        name
        for name, words in _DISPENSABLE.items()
        if name in sent and re.search(f"(?<![a-z])(?:{words})", error.reason.lower())
    )
    return next(named, None) if error.is_about_a_field else None


def _unbounded(schema: Any) -> Any:
    if not isinstance(schema, Mapping):
        return schema
    return {name: _unbounded(value) for name, value in schema.items() if name != "maxItems"}
