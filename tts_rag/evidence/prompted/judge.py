"""Stances judged by an LLM."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from tts_rag.errors import LLMError
from tts_rag.evidence.parts import Excerpt, Question, Statement
from tts_rag.evidence.prompted.headings import heading_of
from tts_rag.evidence.prompted.panel import Panels
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit_sources
from tts_rag.llm.chat import LLM, Reply, Request
from tts_rag.llm.prompts import SYSTEM, inert_line, reading_prompt
from tts_rag.llm.replies import ask, read_object, unreadable
from tts_rag.records import Stance
from tts_rag.settings import Settings
from tts_rag.text.words import fold, split_words

_CLAIMS_PER_CALL = 40
_CHARACTERS_PER_CALL = 3000
_TOKENS_PER_STANCE = 12
_TASK = """\
Question: {question}
<claims>
{claims}
</claims>
Judge each claim by the source alone. \
support: it says so, in any wording, unit or language. \
contradict: it denies it, or gives the same thing another value. \
abstain: it does not tell, or speaks of something else. \
Reply in JSON: {{"1": label, ...}}"""


class PromptedJudge:
    def __init__(self, llm: LLM, settings: Settings) -> None:
        self._llm = llm
        self._settings = settings

    def judge(
        self,
        question: Question,
        excerpts: Sequence[Excerpt],
        claims: Sequence[Statement],
        journal: Journal,
    ) -> list[list[Stance] | LLMError]:
        panels = Panels(question, claims, max(1, self._settings.claims_per_draft - 1))
        lines = [
            [inert_line(panel[claim]) if claim in panel else None for claim in claims]
            for panel in map(panels.panel_for, excerpts)
        ]
        # Sorted, so that the order of the sources cannot change a prompt.
        chunks = [list(_chunks(sorted({line for line in own if line}))) for own in lines]
        requests = [
            self._request(question, excerpt, chunk, journal)
            for excerpt, own in zip(excerpts, chunks, strict=True)
            for chunk in own
        ]
        replies = iter(ask(self._llm, requests, journal))
        rows = [
            _row(asked, [_read(next(replies), chunk) for chunk in own])
            for asked, own in zip(lines, chunks, strict=True)
        ]
        if _is_incoherent(claims, [row for row in rows if isinstance(row, list)]):
            journal.warn(
                "The LLM judged claims and their negations alike, so its verdicts mean little. "
                "Use the embedded judge, or a stronger model."
            )
            rows = [
                _where_written(row, excerpt, claims) if isinstance(row, list) else row
                for row, excerpt in zip(rows, excerpts, strict=True)
            ]
        return rows

    def _request(
        self, question: Question, excerpt: Excerpt, lines: Sequence[str], journal: Journal
    ) -> Request | LLMError:
        task = _TASK.format(
            question=inert_line(question.text),
            claims="\n".join(f"{n}. {line}" for n, line in enumerate(lines, 1)),
        )
        max_tokens = max(self._settings.llm_max_tokens, _TOKENS_PER_STANCE * (len(lines) + 1))

        def build(texts: Sequence[str]) -> Request:
            prompt = reading_prompt(texts, [heading_of(excerpt)], task)
            return Request((SYSTEM, prompt), max_tokens, _schema(len(lines)))

        texts = [(excerpt.source.id, excerpt.text)]
        return fit_sources(self._llm, self._settings, texts, build, journal)


def _chunks(lines: Sequence[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    for line in lines:
        size = sum(map(len, chunk)) + len(line)
        if chunk and (len(chunk) == _CLAIMS_PER_CALL or size > _CHARACTERS_PER_CALL):
            yield chunk
            chunk = []
        chunk.append(line)
    if chunk:
        yield chunk


def _schema(count: int) -> dict[str, Any]:
    """Numbered keys, not a list: a model that loses count cannot shift the other stances."""
    label = {"type": "string", "enum": [stance.value for stance in Stance]}
    numbers = [str(number) for number in range(1, count + 1)]
    return {
        "type": "object",
        "properties": dict.fromkeys(numbers, label),
        "required": numbers,
        "additionalProperties": False,
    }


def _read(reply: Reply | LLMError, lines: Sequence[str]) -> dict[str, Stance] | LLMError:
    if isinstance(reply, LLMError):
        return reply
    labels = read_object(reply)
    try:
        stances = {
            line: Stance(str(labels.pop(str(number))).strip().lower())
            for number, line in enumerate(lines, 1)
        }
    except (KeyError, ValueError):
        return unreadable(reply, "a stance on each claim")
    # A number too many means that the model counted the claims differently.
    return unreadable(reply, "one stance a claim") if any(map(str.isdigit, labels)) else stances


def _row(
    lines: Sequence[str | None], parts: Sequence[dict[str, Stance] | LLMError]
) -> list[Stance] | LLMError:
    stances: dict[str, Stance] = {}
    for part in parts:
        if isinstance(part, LLMError):
            return part
        stances |= part
    return [stances[line] if line else Stance.ABSTAIN for line in lines]


def _where_written(
    row: Sequence[Stance], excerpt: Excerpt, claims: Sequence[Statement]
) -> list[Stance]:
    """A model that supports everything must not make rivals agree.

    Its stance counts only on a source's own claims, and where the source has the value and figures.
    """
    said = set(split_words(fold(excerpt.text)))

    def is_written(claim: Statement) -> bool:
        figures = (word for word in split_words(fold(claim.text)) if word.isdigit())
        return claim.basis == excerpt.text or said >= {
            *figures,
            *split_words(fold(claim.value or "")),
        }

    written = (is_written(claim.negates or claim) for claim in claims)
    return [stance if holds else Stance.ABSTAIN for stance, holds in zip(row, written, strict=True)]


def _is_incoherent(claims: Sequence[Statement], rows: Sequence[Sequence[Stance]]) -> bool:
    """One source may hedge, but if most do, it is the model that cannot judge."""
    columns: dict[Statement | None, int] = {claim: k for k, claim in enumerate(claims)}
    pairs = [(k, columns[c.negates]) for k, c in enumerate(claims) if c.negates in columns]
    alike = [
        row[k] == row[m] for row in rows for k, m in pairs if Stance.ABSTAIN not in (row[k], row[m])
    ]
    return len(rows) > 1 and 2 * sum(alike) > len(alike)
