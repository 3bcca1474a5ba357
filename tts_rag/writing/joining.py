"""One answer for a message that asks several questions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain

from tts_rag.records import Answer, Kind, Selection, Status, Verdict
from tts_rag.writing.quotes import Bibliography, one_line

_WEAKEST_FIRST = (Status.DISPUTED, Status.UNCORROBORATED, Status.CORROBORATED)


def joined_answer(questions: Sequence[str], answers: Sequence[Answer]) -> Answer:
    """It is only as firm as its weakest part. The last answer has the whole message's costs."""
    if len(answers) == 1:
        return answers[0]
    whole, cited = joined_selection(answers), Bibliography()
    if whole.status == Status.UNANSWERED:
        text, related = answers[0].text, answers[0].related
    else:
        texts = (
            f"{one_line(question)} {answer.text}"
            if answer.status == Status.UNANSWERED
            else cited.adopt(answer.text, answer.citations)
            for question, answer in zip(questions, answers, strict=True)
        )
        text, related = "\n\n".join(texts), ()
    confidence = min((a.confidence for a in answers if a.confidence is not None), default=None)
    details = whole.claims, whole.verdicts, whole.warnings, whole.usage
    return Answer(text, whole.status, cited.citations, *details, confidence, related)


def joined_selection(parts: Sequence[Answer | Selection]) -> Selection:
    statuses = {part.status for part in parts}
    return Selection(
        next((status for status in _WEAKEST_FIRST if status in statuses), Status.UNANSWERED),
        tuple(chain.from_iterable(part.claims for part in parts)),
        _telling(chain.from_iterable(part.verdicts for part in parts)),
        parts[-1].warnings,
        parts[-1].usage,
    )


def _telling(verdicts: Iterable[Verdict]) -> tuple[Verdict, ...]:
    """A source is kept if any part uses it, and off topic only if it is so for all."""
    by_id: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        by_id.setdefault(verdict.source_id, []).append(verdict)
    return tuple(
        max(own, key=lambda v: (v.kept, v.kind != Kind.OFF_TOPIC)) for own in by_id.values()
    )
