"""One call to the LLM with a client's own messages: no search, no filter and no citations."""

from __future__ import annotations

from collections.abc import Sequence

from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit
from tts_rag.llm.chat import LLM, Message, Reply, Request
from tts_rag.llm.replies import ask_one
from tts_rag.settings import Settings


def plain_reply(
    llm: LLM,
    messages: Sequence[Message],
    settings: Settings,
    journal: Journal,
    max_tokens: int | None = None,
) -> Reply:
    def build(texts: Sequence[str]) -> Request:
        turns = tuple(Message(m.role, text) for m, text in zip(messages, texts, strict=True))
        return Request(turns, max_tokens or settings.llm_max_tokens)

    texts = [message.content for message in messages]
    fitted = fit(llm, settings, texts, build)
    if isinstance(fitted, LLMError):
        raise fitted
    if fitted[1] != texts:
        journal.warn("The messages were trimmed to fit the LLM's context.")
    return ask_one(llm, fitted[0], journal)
