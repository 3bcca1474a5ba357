"""The wire format of /v1/responses: one message of text, and nothing stored."""

from __future__ import annotations

import itertools
import time
from typing import Any

from tts_rag.serving.answering import Result
from tts_rag.serving.delivery import event
from tts_rag.serving.refusals import Refusal


class ResponsesFormat:
    def __init__(self, request_id: str, model: str) -> None:
        self._item_id = f"msg_{request_id}"
        self._place = {"item_id": self._item_id, "output_index": 0, "content_index": 0}
        self._numbers = itertools.count()
        self._begun: dict[str, Any] = {
            "id": f"resp_{request_id}",
            "object": "response",
            "created_at": int(time.time()),
            "model": model,
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "output": [],
            "parallel_tool_calls": False,
            "store": False,
            "text": {"format": {"type": "text"}},
            "tool_choice": "none",
            "tools": [],
        }

    def whole(self, result: Result) -> dict[str, Any]:
        status, usage = "incomplete" if result.cut_off else "completed", result.usage
        annotations = [{"type": "url_citation", **link} for link in result.links]
        return self._begun | {
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if result.cut_off else None,
            "output": [self._message(status, _part(result.content, annotations))],
            "usage": {
                "input_tokens": usage.prompt_tokens,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": usage.completion_tokens,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": usage.prompt_tokens + usage.completion_tokens,
            },
            "tts_rag": result.details,
        }

    def opening(self) -> str:
        return (
            self._event("created", response=self._begun)
            + self._event("in_progress", response=self._begun)
            + self._event("output_item.added", output_index=0, item=self._message("in_progress"))
            + self._event("content_part.added", **self._place, part=_part("", []))
        )

    def piece(self, text: str) -> str:
        return self._event("output_text.delta", **self._place, delta=text, logprobs=[])

    def closing(self, result: Result) -> str:
        response = self.whole(result)
        [message] = response["output"]
        [part] = message["content"]
        added = "output_text.annotation.added"
        return (
            "".join(
                self._event(added, **self._place, annotation_index=number, annotation=annotation)
                for number, annotation in enumerate(part["annotations"])
            )
            + self._event("output_text.done", **self._place, text=result.content, logprobs=[])
            + self._event("content_part.done", **self._place, part=part)
            + self._event("output_item.done", output_index=0, item=message)
            + self._event(response["status"], response=response)
        )

    def failure(self, refusal: Refusal) -> str:
        """Both ways to fail: the Python SDK raises at the first, others wait for the second."""
        body, number = refusal.body(), next(self._numbers)
        error = {**body["error"], **body, "type": "error", "sequence_number": number}
        cause = {"code": "server_error", "message": refusal.detail}
        failed = self._begun | {"status": "failed", "error": cause}
        return event(error, "error") + self._event("failed", response=failed)

    def _message(self, status: str, *parts: dict[str, Any]) -> dict[str, Any]:
        head = {"id": self._item_id, "type": "message", "role": "assistant"}
        return {**head, "status": status, "content": [*parts]}

    def _event(self, name: str, **fields: Any) -> str:
        kind = f"response.{name}"
        return event({"type": kind, "sequence_number": next(self._numbers), **fields}, kind)


def _part(text: str, annotations: list[dict[str, Any]]) -> dict[str, Any]:
    return {"type": "output_text", "text": text, "annotations": annotations, "logprobs": []}
