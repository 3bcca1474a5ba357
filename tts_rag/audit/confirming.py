"""An LLM's second opinion on what the local models found. Only its clear "no" removes a finding."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence

import orjson

from tts_rag.audit.grouping import Dispute
from tts_rag.audit.prompt import CONFLICT, NO_CONFLICT, conflict_request
from tts_rag.errors import LLMError
from tts_rag.llm import LLM, Reply
from tts_rag.retrieve.context import widened
from tts_rag.text.markup import plain

_MOST_SIDES = 4
_VERDICTS = {CONFLICT: True, NO_CONFLICT: False}


def confirmed(
    disputes: Sequence[Dispute], llm: LLM, max_tokens: int
) -> tuple[list[Dispute], list[str]]:
    """Return each dispute with the LLM's verdict, if it gave one, and why it gave none."""
    requests = [conflict_request(list(_statements(each)), max_tokens) for each in disputes]
    try:
        replies = llm.complete(requests) if requests else []
    except LLMError as error:
        replies = [error] * len(requests)
    verdicts = list(map(_verdict, replies))
    return [
        dataclasses.replace(dispute, confirmed=verdict if isinstance(verdict, bool) else None)
        for dispute, verdict in zip(disputes, verdicts, strict=True)
    ], [str(verdict) for verdict in verdicts if isinstance(verdict, LLMError)]


def _statements(dispute: Dispute) -> Iterator[tuple[str, str, str]]:
    for remark in (side[0].remark for side in dispute.sides[:_MOST_SIDES]):
        around = widened(remark.passage, remark.quote.text, remark.language)
        yield f"{remark.source.id}: {remark.label}", remark.text, plain(around)[:1000]


def _verdict(reply: Reply | LLMError) -> bool | LLMError:
    if isinstance(reply, LLMError):
        return reply
    # The last object, since thinking or a fence may surround it.
    last = reply.text[reply.text.rfind("{") : reply.text.rfind("}") + 1]
    with contextlib.suppress(orjson.JSONDecodeError, KeyError, TypeError):
        if not reply.cut_off:
            return _VERDICTS[orjson.loads(last)["verdict"]]
    return LLMError(f"The reply {reply.text[:60]!r} {'was cut off' if reply.cut_off else 'holds no verdict'}.")
