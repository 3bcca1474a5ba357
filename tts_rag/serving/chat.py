"""The wire format of /v1/chat/completions."""

from __future__ import annotations

import time
from typing import Any

from tts_rag.records import Usage
from tts_rag.serving.answering import Result
from tts_rag.serving.delivery import event
from tts_rag.serving.refusals import Refusal


class ChatFormat:
    def __init__(self, request_id: str, model: str, include_usage: bool) -> None:
        self._head = {"id": f"chatcmpl-{request_id}", "created": int(time.time()), "model": model}
        self._include_usage = include_usage

    def whole(self, result: Result) -> dict[str, Any]:
        message = {"role": "assistant", "content": result.content, "refusal": None}
        choice = _choice(_finish_reason(result), message=message | _annotations(result))
        return self._head | {
            "object": "chat.completion",
            "choices": [choice],
            "usage": _usage(result.usage),
            "tts_rag": result.details,
        }

    def opening(self) -> str:
        return self._chunk([_choice(delta={"role": "assistant", "content": ""})])

    def piece(self, text: str) -> str:
        return self._chunk([_choice(delta={"content": text})])

    def closing(self, result: Result) -> str:
        # All annotations at once: the SDK's stream helper fails on a second list.
        choice = _choice(_finish_reason(result), delta=_annotations(result))
        usage = self._chunk([], usage=_usage(result.usage)) if self._include_usage else ""
        return f"{self._chunk([choice], tts_rag=result.details)}{usage}data: [DONE]\n\n"

    def failure(self, refusal: Refusal) -> str:
        return event(refusal.body())

    def _chunk(self, choices: list[dict[str, Any]], **more: Any) -> str:
        usage = {"usage": None} if self._include_usage else {}
        chunk = {"object": "chat.completion.chunk", "choices": choices, **usage, **more}
        return event(self._head | chunk)


def _choice(finish_reason: str | None = None, **content: Any) -> dict[str, Any]:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _finish_reason(result: Result) -> str:
    return "length" if result.cut_off else "stop"


def _annotations(result: Result) -> dict[str, Any]:
    found = [{"type": "url_citation", "url_citation": link} for link in result.links]
    return {"annotations": found} if found else {}


def _usage(usage: Usage) -> dict[str, int]:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
    }
