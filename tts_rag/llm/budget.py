"""Fitting prompts into the model's context, with room for the reply."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence

from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.chat import LLM, Measuring, Request
from tts_rag.llm.waiting import until
from tts_rag.settings import Settings
from tts_rag.text.words import word_spans

_TEMPLATE_TOKENS = 16  # what a chat template may add to a message
_SHORTEST_TEXT = 40


def fit(
    llm: LLM, settings: Settings, texts: Sequence[str], build: Callable[[Sequence[str]], Request]
) -> tuple[Request, list[str]] | LLMError:
    """Build a request from the texts, cutting the longest ones until it fits.

    Returns the texts as they were used too.
    """
    request = build(texts)
    context = _context(llm, settings)
    if context is None:
        return request, list(texts)
    # A server does not refuse a prompt that leaves no room: it cuts the reply short.
    reply_room = min(request.max_tokens, context // 2)
    room = context - reply_room
    shown = list(texts)
    longest = max(map(len, texts), default=0)
    while (tokens := _measure(llm, request, room)) > room:
        if longest <= _SHORTEST_TEXT:
            return LLMError(
                f"The prompt does not fit the LLM's context of {context} tokens, even with its "
                "sources trimmed. Shorten the question, lower top_k, or raise llm_context."
            )
        longest = max(_SHORTEST_TEXT, int(longest * min(0.9, room / tokens)))
        shown = [shortened(text, longest) for text in texts]
        request = build(shown)
    return dataclasses.replace(request, max_tokens=min(request.max_tokens, context - tokens)), shown


def fit_sources(
    llm: LLM,
    settings: Settings,
    sources: Sequence[tuple[str, str]],
    build: Callable[[Sequence[str]], Request],
    journal: Journal,
) -> Request | LLMError:
    """Fit the texts of (source id, text) pairs, and warn of each source that was trimmed."""
    with until(journal.cancelled):  # measuring a prompt may call the server
        fitted = fit(llm, settings, [text for _, text in sources], build)
    if isinstance(fitted, LLMError):
        return fitted
    request, shown = fitted
    for (source_id, text), used in zip(sources, shown, strict=True):
        if used != text:
            journal.warn(
                f"Source {source_id!r} was trimmed to fit the LLM's context. "
                "Give the model a longer one (llm_context), or lower passages_per_source."
            )
    return request


def seems_cut(request: Request, prompt_tokens: int) -> bool:
    """Whether a server counted so few prompt tokens that it cannot have read everything."""
    words = sum(len(word_spans(message.content)) for message in request.messages)
    # Servers cut at a power of two, give or take a template.
    at_limit = any(abs(prompt_tokens - 2**power) <= 8 for power in range(10, 18))
    return 500 < prompt_tokens < (1.5 if at_limit else 0.75) * words


def _context(llm: LLM, settings: Settings) -> int | None:
    known = llm.context_size() if isinstance(llm, Measuring) else None
    return min(filter(None, (known, settings.llm_context)), default=None)


def _measure(llm: LLM, request: Request, room: int) -> int:
    """The prompt's tokens, or a bound on them where that shows that it fits."""
    text = "".join(message.content for message in request.messages)
    template = _TEMPLATE_TOKENS * len(request.messages)
    size = len(text.encode())
    if size + template <= room:  # no token is shorter than a byte
        return size + template
    if isinstance(llm, Measuring) and (tokens := llm.count_tokens(request)):
        return tokens
    # A high guess: three letters a token, but a digit or two bytes of other scripts each.
    plain = text.encode("ascii", "ignore")
    digits = sum(map(str.isdigit, text))
    return template + digits + (len(plain) - digits) // 3 + (size - len(plain)) // 2


def shortened(text: str, length: int) -> str:
    """Cut between words, so that 1932 never becomes 19."""
    if len(text) <= length:
        return text
    ends = [end for _, end in word_spans(text[: length + 1]) if end <= length]
    return text[: ends[-1] if ends else length] + " …"
