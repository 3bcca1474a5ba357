"""Reading a chat completion in OpenAI's format, whole or in chunks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tts_rag.errors import LLMError
from tts_rag.llm.chat import Reply


class Completion:
    """Collects one reply, and tells `on_text` each streamed piece."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._text = self._refusal = ""
        self._usage: dict[str, Any] = {}
        self._ending: object = None

    def add(self, chunk: dict[str, Any]) -> None:
        choices = chunk.get("choices")
        choice = table_in(choices[0]) if isinstance(choices, list) and choices else {}
        message = table_in(choice.get("delta") or choice.get("message"))
        is_whole = bool(message) and "delta" not in choice
        self._text += (piece := _text(message.get("content")))
        self._refusal += _text(message.get("refusal"))
        self._usage = table_in(chunk.get("usage")) or self._usage
        self._ending = choice.get("finish_reason") or self._ending or is_whole
        if piece and not is_whole:
            self._on_text(piece)

    def reply(self) -> Reply:
        if self._refusal:
            raise LLMError(
                f"The LLM refused to reply: {self._refusal[:200]!r}. "
                "Reword the question, exclude the source, or use another model."
            )
        if self._ending == "content_filter":
            raise LLMError(
                "The LLM's content filter stopped its reply. Relax it, or exclude the source."
            )
        if not self._ending or self._ending in ("abort", "error"):
            raise LLMError("The LLM's reply broke off before its end. Check the server's log.")
        prompt, completion = (self._usage.get(f"{of}_tokens") for of in ("prompt", "completion"))
        return Reply(self._text, count_in(prompt), count_in(completion), self._ending == "length")


def table_in(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def count_in(value: Any) -> int:
    return value if isinstance(value, int) and value > 0 else 0


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(str(table_in(part).get("text", "")) for part in content)
    return content if isinstance(content, str) else ""
