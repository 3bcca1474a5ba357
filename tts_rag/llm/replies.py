"""Sending a batch, and reading replies that may not be what was asked for."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Sequence
from typing import Any

import regex

from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.budget import seems_cut
from tts_rag.llm.chat import LLM, Reply, Request
from tts_rag.llm.prompts import NO_ANSWER
from tts_rag.text.sentences import Span, sentence_spans

# Some templates open the tag in the prompt, and a cut-off reply never closes it.
_THINKING = regex.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", regex.S | regex.I)
_DECLINES = regex.compile(rf"\A\W*(?i:no[ _]answer)\W*(?:\Z|\n)|\A\W*{NO_ANSWER}|{NO_ANSWER}\W*\Z")
# A line, or its start up to a full stop that the sentence splitter misses before a digit.
_LINE = regex.compile(r".+?(?:[。！？](?=\d)|$)", regex.M)
_BULLET = regex.compile(r"^[ \t]*[-*•][ \t]+", regex.M)
_NUMBERED = regex.compile(r"^[ \t]*\d{1,2}[.)][ \t]+", regex.M)


def ask(
    llm: LLM, requests: Sequence[Request | LLMError], journal: Journal
) -> list[Reply | LLMError]:
    """Send the requests as one batch and remove any thinking. Errors keep their places."""
    batch = [request for request in requests if isinstance(request, Request)]
    replies = list(llm.complete(batch)) if batch else []
    if len(replies) != len(batch) or not all(isinstance(r, Reply | LLMError) for r in replies):
        raise LLMError(
            f"{type(llm).__name__}.complete gave a wrong result for {len(batch)} requests. "
            "Return one Reply or LLMError for each."
        )
    for position, (request, reply) in enumerate(zip(batch, replies, strict=True)):
        if isinstance(reply, LLMError):
            continue
        journal.count_call(reply.prompt_tokens, reply.completion_tokens)
        if seems_cut(request, reply.prompt_tokens):
            journal.warn(
                "The LLM's server seems to have cut a prompt without telling. "
                "Set llm_context to its context size, so that sources are trimmed to fit."
            )
        replies[position] = dataclasses.replace(reply, text=_THINKING.sub("", reply.text).strip())
    answered = iter(replies)
    return [next(answered) if isinstance(request, Request) else request for request in requests]


def read_prose(reply: Reply, question: str, language: str) -> str | LLMError:
    """The reply's finished sentences; nothing if the model says that there is no answer."""
    # Small models first repeat the question, which a judge may take for a supported claim.
    asked = regex.escape(question.rstrip("?？ "))
    echo = rf"(?:\[\d+\]\s*)?(?:Question:\s*)?{asked} ?[?？][\s→]*"
    text = regex.sub(rf"\A(?:{echo})?(?:Answer:\s*)?", "", reply.text, flags=regex.I)
    if _DECLINES.search(text):
        return ""
    if reply.cut_off:
        finished = prose_spans(text, language)[:-1]
        text = text[: finished[-1][1]] if finished else ""
    return text or unreadable(reply, "an answer")


def without_bullets(text: str) -> str:
    if len(_NUMBERED.findall(text)) > 1:  # a single "1. " may be a German date
        text = _NUMBERED.sub("", text)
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
