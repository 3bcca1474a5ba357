"""Checking an answer's sentences against the passages that they cite, all in one round."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic import BaseModel, ValidationError

from tts_rag.backends.llm import prompts
from tts_rag.backends.llm.prompting import Prompter, numbered_lines
from tts_rag.backends.llm.prose import stand_alone, without_bullets
from tts_rag.errors import TTSRagError
from tts_rag.journal import Journal
from tts_rag.llm.quoting import inert_line
from tts_rag.llm.replies import ask_one, read_object, unreadable
from tts_rag.parts import Judge, Statement
from tts_rag.records import Stance
from tts_rag.text.languages import detect_language
from tts_rag.writing.assignment import Assignment
from tts_rag.writing.markers import Part, Sentence

_TOKENS_PER_LINE = 40


class Checker(Protocol):
    def check(
        self, assignment: Assignment, sentences: Sequence[Sentence], journal: Journal
    ) -> list[Sentence | None]:
        """Return each sentence citing only passages that support it, or None if none does."""


class _Finding(BaseModel):
    holds: bool
    passages: list[int] = []


@dataclass(frozen=True, slots=True)
class LLMChecker:
    """One call sees all cited passages, since a comparison follows from none of them alone."""

    prompter: Prompter

    def check(
        self, assignment: Assignment, sentences: Sequence[Sentence], journal: Journal
    ) -> list[Sentence | None]:
        shown = sorted({n for each in sentences for n in _candidates(each.cited, assignment)})
        renumbered = dict(enumerate(shown, 1))

        def line(part: Part) -> str:
            markers = "".join(f"[{new}]" for new, old in renumbered.items() if old in part.cited)
            return f"{inert_line(part.text)} {markers}".strip()

        request = self.prompter.request(
            prompts.CHECK,
            journal,
            assignment.only(shown),
            numbered=True,
            schema=prompts.check_schema(len(sentences), len(shown)),
            tokens=_TOKENS_PER_LINE * len(sentences),
            question=inert_line(assignment.brief.question.text),
            claims=numbered_lines(" ".join(map(line, each.parts)) for each in sentences),
        )
        reply = ask_one(self.prompter.llm, request, journal)
        rows, checked = read_object(reply), []
        for number, sentence in enumerate(sentences, 1):
            try:
                found = _Finding.model_validate(rows.get(str(number)))
            except ValidationError:
                raise unreadable(reply, "a finding on each sentence") from None
            support = [renumbered[n] for n in dict.fromkeys(found.passages) if n in renumbered]
            holds = found.holds and bool(support or not sentence.cited)  # a remark cites nothing
            checked.append(_citing(sentence, [support] * len(sentence.parts)) if holds else None)
        return checked


@dataclass(frozen=True, slots=True)
class JudgeChecker:
    """The embedded judge, or a user's, takes each passage's stance on each part of a sentence."""

    judge: Judge

    def check(
        self, assignment: Assignment, sentences: Sequence[Sentence], journal: Journal
    ) -> list[Sentence | None]:
        question, checked = assignment.brief.question, []

        def support(part: Part, numbers: Sequence[int]) -> list[int]:
            text = stand_alone(question, without_bullets(part.text.lstrip(",;，； ")))
            claim = Statement(text, detect_language(text, [question.language]))
            excerpts = assignment.only(numbers)
            rows = self.judge.judge(question, excerpts, [claim], journal) if numbers else []
            for error in (row for row in rows if isinstance(row, TTSRagError)):
                raise error
            stances = (row[0] for row in rows if not isinstance(row, TTSRagError))
            return [n for n, own in zip(numbers, stances, strict=True) if own == Stance.SUPPORT]

        for sentence in sentences:
            found = []
            for part in sentence.parts:
                cited = _candidates(part.cited, assignment)
                others = [n for n in _candidates((), assignment) if n not in cited]
                found.append(support(part, cited) or support(part, others))
            checked.append(_citing(sentence, found) if all(found) else None)
        return checked


def _candidates(cited: Sequence[int], assignment: Assignment) -> list[int]:
    """The passages that were cited, or all if no marker leads to one."""
    every = range(1, len(assignment.passages) + 1)
    return [number for number in dict.fromkeys(cited) if number in every] or list(every)


def _citing(sentence: Sentence, support: Sequence[Sequence[int]]) -> Sentence:
    """Each part keeps its markers that hold, or else gets one that does."""
    parts = (
        Part(part.text, tuple([n for n in dict.fromkeys(part.cited) if n in own] or own[:1]))
        for part, own in zip(sentence.parts, support, strict=True)
    )
    return Sentence(sentence.gap, tuple(parts))
