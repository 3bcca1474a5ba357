"""Sending a batch, and reading replies that may not be what was asked for."""

from __future__ import annotations

import dataclasses
import json
import queue
import threading
from collections.abc import Generator, Sequence
from typing import Any

import regex

from tts_rag.errors import InputError, LLMError
from tts_rag.journal import Journal
from tts_rag.llm.budget import seems_cut
from tts_rag.llm.chat import LLM, Reply, Request, Streaming
from tts_rag.llm.prompts import NO_ANSWER
from tts_rag.llm.waiting import in_background, next_from, on_behalf_of
from tts_rag.text.sentences import Span, sentence_spans

# Some templates open the tag in the prompt, and a cut-off reply never closes it.
_THINKING = regex.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", regex.S | regex.I)
_DECLINES = regex.compile(rf"\A\W*(?i:no[ _]answer)\W*(?:\Z|\n)|\A\W*{NO_ANSWER}|{NO_ANSWER}\W*\Z")
# A line, or its start up to a full stop that the sentence splitter misses before a digit.
_LINE = regex.compile(r".+?(?:[。！？](?=\d)|$)", regex.M)
_BULLET = regex.compile(r"^[ \t]*[-*•][ \t]+", regex.M)
NUMBERED = regex.compile(r"^[ \t]*\d{1,2}[.)][ \t]+", regex.M)


def ask(
    llm: LLM, requests: Sequence[Request | LLMError], journal: Journal
) -> list[Reply | LLMError]:
    """Send the requests as one batch and remove any thinking. Errors keep their places."""
    if not hasattr(llm, "complete"):
        raise InputError(
            f"The LLM, a {type(llm).__name__}, has no method `complete`. Give a URL, or wrap a "
            "LangChain model in tts_rag.integrations.langchain.ChatModelLLM."
        )
    batch = [request for request in requests if isinstance(request, Request)]
    with on_behalf_of(journal):
        replies = list(llm.complete(batch)) if batch else []
    if len(replies) != len(batch) or not all(isinstance(r, Reply | LLMError) for r in replies):
        raise LLMError(
            f"{type(llm).__name__}.complete gave a wrong result for {len(batch)} requests. "
            "Return one Reply or LLMError for each."
        )
    answered = (
        _received(request, reply, journal) if isinstance(reply, Reply) else reply
        for request, reply in zip(batch, replies, strict=True)
    )
    return [next(answered) if isinstance(request, Request) else request for request in requests]


def ask_live(llm: LLM, request: Request, journal: Journal) -> Generator[str | Reply, None, None]:
    """Yield the text so far, without any thinking, whenever it grows; then the whole reply.

    The LLM streams only if it can and somebody listens. A failure is raised.
    """
    if journal.listener is None or not isinstance(llm, Streaming):
        [reply] = ask(llm, [request], journal)
        if isinstance(reply, LLMError):
            raise reply
        yield reply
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

    with on_behalf_of(journal):
        in_background(read)
    text = ""
    try:
        while True:
            with on_behalf_of(journal):
                event = next_from(events)
            if isinstance(event, Exception):
                raise event
            if isinstance(event, Reply):
                yield _received(request, event, journal)
                return
            text += event
            yield _THINKING.sub("", text).lstrip()
    finally:
        abandoned.set()


def _received(request: Request, reply: Reply, journal: Journal) -> Reply:
    journal.count_call(reply.prompt_tokens, reply.completion_tokens)
    if seems_cut(request, reply.prompt_tokens):
        journal.warn(
            "The LLM's server seems to have cut a prompt without telling. "
            "Set llm_context to its context size, so that sources are trimmed to fit."
        )
    return dataclasses.replace(reply, text=_THINKING.sub("", reply.text).strip())


def without_echo(text: str, question: str) -> str:
    """Small models first repeat the question, which a judge may take for a supported claim."""
    asked = regex.escape(question.rstrip("?？ "))
    echo = rf"(?:\[\d+\]\s*)?(?:Question:\s*)?{asked} ?[?？][\s→]*"
    return regex.sub(rf"\A(?:{echo})?(?:Answer:\s*)?", "", text, flags=regex.I)


def read_prose(reply: Reply, question: str, language: str) -> str | LLMError:
    """The reply's finished sentences; nothing if the model says that there is no answer."""
    text = without_echo(reply.text, question)
    if _DECLINES.search(text):
        return ""
    if reply.cut_off:
        finished = prose_spans(text, language)[:-1]
        text = text[: finished[-1][1]] if finished else ""
    return text or unreadable(reply, "an answer")


def without_bullets(text: str) -> str:
    if len(NUMBERED.findall(text)) > 1:  # a single "1. " may be a German date
        text = NUMBERED.sub("", text)
    return _BULLET.sub("", text)


def prose_spans(text: str, language: str) -> list[Span]:
    """The sentences of a reply. Models wrap no lines, so a line break ends one."""
    return [
        (line.start() + start, line.start() + end)
        for line in _LINE.finditer(text)
        for start, end in sentence_spans(line[0], language)
    ]


def read_object(reply: Reply) -> dict[str, Any]:
    """The JSON object in a reply, whatever fence or remark surrounds it; else an empty one."""
    try:
        found, _ = json.JSONDecoder().raw_decode(reply.text, reply.text.index("{"))
    except (ValueError, RecursionError):
        return {}
    return dict(found)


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
