"""Reading a chat completion in OpenAI's format, whole or in chunks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from tts_rag.errors import LLMError
from tts_rag.llm.chat import Reply

_FAILED = ("abort", "error")
_CUT_OFF = ("length", "content_filter", *_FAILED)


def read_completion(document: dict[str, Any]) -> Reply:
    choice = _choice(document)
    if not isinstance(choice.get("message"), dict):
        raise LLMError("The LLM's reply holds no message. Check the server's log.")
    return _reply(_text(choice["message"]), document.get("usage"), choice.get("finish_reason"))


def read_chunks(chunks: Iterable[dict[str, Any]]) -> Iterator[str | Reply]:
    """Yield each piece of text, and then the whole reply."""
    text, usage, reason = "", None, None
    for chunk in chunks:
        choice = _choice(chunk)
        if "message" in choice and "delta" not in choice:  # the server does not stream
            yield read_completion(chunk)
            return
        usage = chunk.get("usage") or usage
        reason = choice.get("finish_reason") or reason
        if piece := _text(table_in(choice.get("delta"))):
            text += piece
            yield piece
    if reason is None or reason in _FAILED:
        raise LLMError("The LLM's reply broke off before its end. Check the server's log.")
    yield _reply(text, usage, reason)


def table_in(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def count_in(value: Any) -> int:
    return value if isinstance(value, int) and value > 0 else 0


def _choice(document: dict[str, Any]) -> dict[str, Any]:
    choices = document.get("choices")
    return table_in(choices[0]) if isinstance(choices, list) and choices else {}


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "".join(str(table_in(part).get("text", "")) for part in content)
    return content if isinstance(content, str) else ""


def _reply(text: str, usage: Any, reason: Any) -> Reply:
    tokens = (count_in(table_in(usage).get(f"{kind}_tokens")) for kind in ("prompt", "completion"))
    return Reply(text, next(tokens), next(tokens), cut_off=reason in _CUT_OFF)
