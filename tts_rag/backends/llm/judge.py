"""Stances judged by an LLM."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from tts_rag.backends.llm.abridging import abridged, is_own
from tts_rag.backends.llm.headings import heading_of
from tts_rag.backends.llm.panel import Panel, Panels
from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit_sources
from tts_rag.llm.chat import LLM, Reply, Request
from tts_rag.llm.prompts import SYSTEM, inert_line, reading_prompt
from tts_rag.llm.replies import ask, read_object, unreadable
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.records import Stance
from tts_rag.scoring.table import Role
from tts_rag.settings import Settings
from tts_rag.text.words import fold, split_words

_CLAIMS_PER_CALL = 40
_CHARACTERS_PER_CALL = 3000
_TOKENS_PER_STANCE = 12
# Of the whole text, which a server's prefix cache holds since the draft, unlike an abridged one.
_LONGEST_ABRIDGMENT = 1 / 3
_TASK = """\
Question: {question}
<claims>
{claims}
</claims>
Judge each claim by the source alone, as JSON {{"1": label, ...}}.
support: says so, in any wording, unit or language
contradict: denies it, or gives the same thing another value
abstain: is silent, or means something else"""


@dataclasses.dataclass(frozen=True, slots=True)
class _Reading:
    excerpt: Excerpt
    text: str  # what is shown of it
    lines: Sequence[str | None]  # for each claim, the words put to the source, if any
    unasked: Sequence[Stance]  # for each claim, the stance if there are none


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
        chooser = Panels(question, claims, max(1, self._settings.claims_per_draft - 1))
        panels = list(map(chooser.panel_for, excerpts))
        hearers = Counter(text for panel in panels for text in set(panel.values()))
        readings = [
            _reading(excerpt, panel, claims, hearers)
            for excerpt, panel in zip(excerpts, panels, strict=True)
        ]
        rows = self._rows(question, readings, journal)
        if _is_incoherent(claims, [row for row in rows if isinstance(row, list)]):
            journal.warn(
                "The LLM judged claims and their negations alike, so its verdicts mean little. "
                "Use the embedded judge, or a stronger model."
            )
            return [
                _where_written(row, excerpt, claims) if isinstance(row, list) else row
                for row, excerpt in zip(rows, excerpts, strict=True)
            ]
        again = {
            at: dataclasses.replace(reading, text=reading.excerpt.text)
            for at, reading in enumerate(readings)
            if _lacks_something(reading, rows[at], claims)
        }
        for at, row in zip(again, self._rows(question, list(again.values()), journal), strict=True):
            rows[at] = row if isinstance(row, list) else rows[at]
        return rows

    def _rows(
        self, question: Question, readings: Sequence[_Reading], journal: Journal
    ) -> list[list[Stance] | LLMError]:
        # Sorted, so that the order of the sources cannot change a prompt.
        chunks = [list(_chunks(sorted({line for line in r.lines if line}))) for r in readings]
        requests = [
            self._request(question, reading, chunk, journal)
            for reading, own in zip(readings, chunks, strict=True)
            for chunk in own
        ]
        replies = iter(ask(self._llm, requests, journal))
        return [
            _row(reading, [_read(next(replies), chunk) for chunk in own])
            for reading, own in zip(readings, chunks, strict=True)
        ]

    def _request(
        self, question: Question, reading: _Reading, lines: Sequence[str], journal: Journal
    ) -> Request | LLMError:
        task = _TASK.format(
            question=inert_line(question.text),
            claims="\n".join(f"{n}. {line}" for n, line in enumerate(lines, 1)),
        )
        max_tokens = max(self._settings.llm_max_tokens, _TOKENS_PER_STANCE * (len(lines) + 1))

        def build(texts: Sequence[str]) -> Request:
            prompt = reading_prompt(texts, [heading_of(reading.excerpt)], task)
            return Request((SYSTEM, prompt), max_tokens, _schema(len(lines)))

        texts = [(reading.excerpt.source.id, reading.text)]
        return fit_sources(self._llm, self._settings, texts, build, journal)


def _reading(
    excerpt: Excerpt, panel: Panel, claims: Sequence[Statement], hearers: Counter[str]
) -> _Reading:
    heard = [claim for claim, text in panel.items() if text == claim.text and not claim.negates]
    text = "\n".join(filter(None, abridged(excerpt, heard)))
    # Background that no peer hears can have no rival, so the draft's word is taken for it.
    granted = {
        claim
        for claim in heard
        if claim.role == Role.CONTEXT and is_own(claim, excerpt) and hearers[claim.text] == 1
    }
    return _Reading(
        excerpt,
        text if len(text) <= _LONGEST_ABRIDGMENT * len(excerpt.text) else excerpt.text,
        [inert_line(panel[c]) if c in panel and c not in granted else None for c in claims],
        [Stance.SUPPORT if claim in granted else Stance.ABSTAIN for claim in claims],
    )


def _lacks_something(
    reading: _Reading, row: Sequence[Stance] | LLMError, claims: Sequence[Statement]
) -> bool:
    """Whether an abridged text fails to bear out what was drafted from the whole."""
    if reading.text == reading.excerpt.text or isinstance(row, LLMError):
        return False
    stances = zip(claims, row, strict=True)
    return any(is_own(c, reading.excerpt) and stance != Stance.SUPPORT for c, stance in stances)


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
    reading: _Reading, parts: Sequence[dict[str, Stance] | LLMError]
) -> list[Stance] | LLMError:
    stances: dict[str, Stance] = {}
    for part in parts:
        if isinstance(part, LLMError):
            return part
        stances |= part
    pairs = zip(reading.lines, reading.unasked, strict=True)
    return [stances[line] if line else unasked for line, unasked in pairs]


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
