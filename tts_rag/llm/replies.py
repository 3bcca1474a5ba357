"""Sending a batch, and reading replies that may not be what was asked for."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import queue
import threading
from collections.abc import Generator, Sequence
from typing import Any

import pydantic_core
import regex

from tts_rag.errors import InputError, LLMError
from tts_rag.journal import Journal
from tts_rag.llm.budget import seems_cut
from tts_rag.llm.chat import LLM, Measuring, Reply, Request, Streaming
from tts_rag.llm.waiting import in_background, next_from, until

_THOUGHT = r"(?:seed:)?(?:think(?:ing)?|thoughts?|reasoning)"
_OPENING = regex.compile(
    rf"[<\[◁]{_THOUGHT}[>\]▷]|<\|begin_of_thought\|>|<\|channel\|>analysis", regex.I
)
# Some templates open the tag in the prompt, and a cut-off reply never closes it.
_THINKING = regex.compile(
    rf"\A.*(?:[<\[◁]/{_THOUGHT}[>\]▷]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>)"
    rf"|(?:{_OPENING.pattern}).*\Z",
    regex.S | regex.I,
)
_ROOM_TO_THINK = 4096  # tokens


def ask(
    llm: LLM, requests: Sequence[Request | LLMError], journal: Journal
) -> list[Reply | LLMError]:
    """Send the requests as one batch and remove any thinking. Errors keep their places."""
    batch = [request for request in requests if isinstance(request, Request)]
    replies = iter(_thought_through(llm, batch, _complete(llm, batch, journal), journal))
    return [next(replies) if isinstance(request, Request) else request for request in requests]


def ask_one(llm: LLM, request: Request | LLMError, journal: Journal) -> Reply:
    [reply] = ask(llm, [request], journal)
    return _raised(reply)


def ask_live(llm: LLM, request: Request, journal: Journal) -> Generator[str | Reply, None, None]:
    """Yield the text so far, without any thinking, whenever it has grown; then the whole reply.

    The LLM streams only if it can and somebody listens. A failure is raised.
    """
    if journal.listener is None or not isinstance(llm, Streaming):
        yield ask_one(llm, request, journal)
        return
    events: queue.SimpleQueue[str | Reply | Exception] = queue.SimpleQueue()
    abandoned = threading.Event()

    def read() -> None:
        """Read ahead, so that the stream never holds up the calls that check its sentences."""
        try:
            for piece in llm.complete_stream(request):
                if abandoned.is_set() or journal.cancelled.is_set():
                    return
                events.put(piece)
            raise LLMError(f"{type(llm).__name__}.complete_stream ended early. End with a Reply.")
        except Exception as error:
            events.put(error)

    with until(journal.cancelled, abandoned):
        in_background(read)
    text = ""
    try:
        while True:
            with until(journal.cancelled):
                event = next_from(events)
            if isinstance(event, Exception):
                raise event
            if isinstance(event, Reply):
                received = _received(request, event, journal)
                yield _raised(_thought_through(llm, [request], [received], journal)[0])
                return
            text += event
            if events.empty():
                yield _THINKING.sub("", text).lstrip()
    finally:
        abandoned.set()


def _complete(llm: LLM, batch: Sequence[Request], journal: Journal) -> list[Reply | LLMError]:
    if not hasattr(llm, "complete"):
        raise InputError(
            f"The LLM, a {type(llm).__name__}, has no method `complete`. Give a URL, or wrap a "
            "LangChain model in tts_rag.integrations.langchain.ChatModelLLM."
        )
    with until(journal.cancelled):
        replies = list(llm.complete(batch)) if batch else []
    if len(replies) != len(batch) or not all(isinstance(r, Reply | LLMError) for r in replies):
        raise LLMError(
            f"{type(llm).__name__}.complete gave a wrong result for {len(batch)} requests. "
            "Return one Reply or LLMError for each."
        )
    return [
        _received(request, reply, journal) if isinstance(reply, Reply) else reply
        for request, reply in zip(batch, replies, strict=True)
    ]


def _thought_through(
    llm: LLM, batch: Sequence[Request], replies: Sequence[Reply | LLMError], journal: Journal
) -> list[Reply | LLMError]:
    """Ask once more, with more room, wherever thinking used up the limit."""
    again = {
        at: dataclasses.replace(request, max_tokens=room)
        for at, (request, reply) in enumerate(zip(batch, replies, strict=True))
        if isinstance(reply, Reply) and reply.cut_off and _was_thinking(request, reply)
        if (room := _room_to_think(llm, request, reply)) > request.max_tokens
    }
    if again:
        journal.warn(
            "The LLM spent its limit on thinking, and was asked again. "
            "Raise llm_max_tokens, or turn its thinking off with llm_extra_body."
        )
    longer = dict(zip(again, _complete(llm, list(again.values()), journal), strict=True))
    last = (longer.get(at, reply) for at, reply in enumerate(replies))
    return [
        dataclasses.replace(r, text=r.text.strip()) if isinstance(r, Reply) else r for r in last
    ]


def _room_to_think(llm: LLM, request: Request, reply: Reply) -> int:
    wanted = 2 * request.max_tokens + _ROOM_TO_THINK
    context = llm.context_size() if isinstance(llm, Measuring) else None
    return min(wanted, context - reply.prompt_tokens) if context else wanted


def _was_thinking(request: Request, reply: Reply) -> bool:
    """No token is shorter than a byte, so a text this short did not reach the limit by itself."""
    is_short = len(reply.text.encode(errors="replace")) < (
        reply.completion_tokens or request.max_tokens
    )
    is_json = reply.text.lstrip().startswith(("{", "```"))
    return is_short or (request.schema is not None and not is_json)


def _received(request: Request, reply: Reply, journal: Journal) -> Reply:
    journal.count_call(reply.prompt_tokens, reply.completion_tokens)
    if seems_cut(request, reply.prompt_tokens):
        journal.warn(
            "The LLM's server seems to have cut a prompt without telling. "
            "Set llm_context to its context size, so that sources are trimmed to fit."
        )
    text = _THINKING.sub("", reply.text)
    journal.thinks_unannounced |= text != reply.text and not _OPENING.search(reply.text)
    return dataclasses.replace(reply, text=text)


def _raised(reply: Reply | LLMError) -> Reply:
    if isinstance(reply, LLMError):
        raise reply
    return reply


def read_object(reply: Reply) -> dict[str, Any]:
    """The JSON object in a reply, whatever fence or remark surrounds it; else an empty one.

    Of a reply that was cut off, it is what had been finished.
    """
    text = reply.text[max(reply.text.find("{"), 0) :]
    found: object = None
    with contextlib.suppress(ValueError, RecursionError):
        if reply.cut_off:
            found = pydantic_core.from_json(text, allow_partial=True)
        else:
            found, _ = json.JSONDecoder(strict=False).raw_decode(text)
    return found if isinstance(found, dict) else {}


def unreadable(reply: Reply, wanted: str) -> LLMError:
    if reply.cut_off:
        return LLMError(
            f"The LLM's reply was cut off before it held {wanted}. "
            "Raise llm_max_tokens, or turn the model's thinking off."
        )
    found = repr(reply.text[:60]) if reply.text else "empty"
    return LLMError(
        f"The LLM's reply is unreadable: it should hold {wanted}, but is {found}. "
        "Use a stronger model, or a server that enforces JSON schemas."
    )
