"""An LLM's second opinion on what the local models found. Only its clear "no" removes a finding."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from tts_rag.audit.grouping import Dispute
from tts_rag.audit.neighbours import Progress
from tts_rag.backends.llm import prompts
from tts_rag.backends.llm.prompting import Prompter, numbered_lines
from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm import Reply, Request
from tts_rag.llm.quoting import inert_line
from tts_rag.llm.replies import ask, read_object, unreadable

_MOST_SIDES = 4
_BATCH = 32


def confirmed(
    disputes: Sequence[Dispute], prompter: Prompter, journal: Journal, progress: Progress
) -> list[Dispute]:
    """Return each dispute with the LLM's verdict, if it gave one."""
    verdicts: list[bool | LLMError] = []
    try:
        for start in range(0, len(disputes), _BATCH):
            progress("Confirming", start, len(disputes))
            requests = [_request(d, prompter, journal) for d in disputes[start : start + _BATCH]]
            verdicts += map(_verdict, ask(prompter.llm, requests, journal))
    except LLMError as error:
        verdicts += [error] * (len(disputes) - len(verdicts))
    if errors := [verdict for verdict in verdicts if isinstance(verdict, LLMError)]:
        journal.warn(
            f"The LLM gave no verdict on {len(errors)} of {len(disputes)} conflicts, which are "
            f"listed unconfirmed. {errors[0]}"
        )
    return [
        dataclasses.replace(dispute, confirmed=verdict) if isinstance(verdict, bool) else dispute
        for dispute, verdict in zip(disputes, verdicts, strict=True)
    ]


def _request(dispute: Dispute, prompter: Prompter, journal: Journal) -> Request | LLMError:
    sentences = [side[0].sentence for side in dispute.sides[:_MOST_SIDES]]
    return prompter.request(
        prompts.CONFIRM,
        journal,
        [sentence.excerpt for sentence in sentences],
        schema=prompts.confirm_schema(),
        claims=numbered_lines(inert_line(sentence.text) for sentence in sentences),
    )


def _verdict(reply: Reply | LLMError) -> bool | LLMError:
    if isinstance(reply, LLMError):
        return reply
    verdict = read_object(reply).get("conflict")
    return verdict if isinstance(verdict, bool) else unreadable(reply, "a verdict")
