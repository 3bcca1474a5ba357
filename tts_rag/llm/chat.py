"""What an LLM is asked and what it replies."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from tts_rag.errors import LLMError


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    max_tokens: int
    schema: Mapping[str, Any] | None = field(default=None, hash=False)  # JSON Schema of the reply

    def chat(self) -> list[dict[str, str]]:
        """The messages as chat APIs take them."""
        return [{"role": message.role, "content": message.content} for message in self.messages]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_off: bool = False  # the model was stopped before it had finished


@runtime_checkable
class LLM(Protocol):
    def complete(self, requests: Sequence[Request]) -> Sequence[Reply | LLMError]:
        """Return a reply or an error for each request, in order.

        Raise `LLMError` when no request can be served, such as when the server is down.
        """


@runtime_checkable
class Streaming(Protocol):
    """What an LLM may add, so that an answer is streamed while it is written."""

    def complete_stream(self, request: Request) -> Iterable[str | Reply]:
        """Yield the reply's text piece by piece, and then the whole reply."""


@runtime_checkable
class Measuring(Protocol):
    """What an LLM may add, so that prompts are trimmed to fit it exactly."""

    def context_size(self) -> int | None:
        """How many tokens a prompt and its reply may hold together, if that is known."""

    def count_tokens(self, request: Request) -> int | None:
        """The length of the prompt, if it can be measured."""
