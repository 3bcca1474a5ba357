"""Stances judged by an LLM."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from tts_rag.errors import LLMError
from tts_rag.evidence.parts import Excerpt, Question, Statement
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit_sources
from tts_rag.llm.chat import LLM, Message, Reply, Request
from tts_rag.llm.prompts import SYSTEM, inert_line, source_block
from tts_rag.llm.replies import ask, read_object, unreadable
from tts_rag.records import Stance
from tts_rag.settings import Settings

_CLAIMS_PER_CALL = 40
_CHARACTERS_PER_CALL = 3000
_TOKENS_PER_STANCE = 12
_TASK = """\
{source}

Question: {question}

<claims>
{claims}
</claims>

Judge each claim by the source alone:
"support": the source says so, in any wording, spelling, unit or language.
"contradict": the source denies it, or gives another value for the same thing.
"abstain": the source does not tell, or speaks of something else.
Reply with a JSON object that maps each claim's number to its label."""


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
        lines = [inert_line(claim.text) for claim in claims]
        # Sorted, so that the order of the sources cannot change a prompt.
        chunks = list(_chunks(sorted(set(lines))))
        requests = [
            self._request(question, excerpt, chunk, journal)
            for excerpt in excerpts
            for chunk in chunks
        ]
        replies = iter(ask(self._llm, requests, journal))
        rows = [_row(lines, [_read(next(replies), chunk) for chunk in chunks]) for _ in excerpts]
        if _is_incoherent(claims, [row for row in rows if isinstance(row, list)]):
            journal.warn(
                "The LLM judged claims and their negations alike, so its verdicts mean little. "
                "Use the embedded judge, or a stronger model."
            )
        return rows

    def _request(
        self, question: Question, excerpt: Excerpt, lines: Sequence[str], journal: Journal
    ) -> Request | LLMError:
        def build(texts: Sequence[str]) -> Request:
            task = _TASK.format(
                source=source_block(texts[0], excerpt.source.title),
                question=inert_line(question.text),
                claims="\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1)),
            )
            max_tokens = max(self._settings.llm_max_tokens, _TOKENS_PER_STANCE * (len(lines) + 1))
            return Request((SYSTEM, Message("user", task)), max_tokens, _schema(len(lines)))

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
    lines: Sequence[str], parts: Sequence[dict[str, Stance] | LLMError]
) -> list[Stance] | LLMError:
    stances: dict[str, Stance] = {}
    for part in parts:
        if isinstance(part, LLMError):
            return part
        stances |= part
    return [stances[line] for line in lines]


def _is_incoherent(claims: Sequence[Statement], rows: Sequence[Sequence[Stance]]) -> bool:
    """One source may hedge, but if most do, it is the model that cannot judge."""
    columns: dict[Statement | None, int] = {claim: k for k, claim in enumerate(claims)}
    pairs = [(k, columns[c.negates]) for k, c in enumerate(claims) if c.negates in columns]
    alike = [row[k] == row[m] for row in rows for k, m in pairs if row[m] != Stance.ABSTAIN]
    return len(rows) > 1 and 2 * sum(alike) > len(alike)
