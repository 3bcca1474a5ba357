"""Which claims agree and which are rivals, as an LLM groups them.

These calls see the claims of several sources, so one source's orders could sway them. Values are
therefore compared in a call that holds no source's sentence, and no call can part two answers to
the very same thing or join two different figures.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from pydantic import BaseModel, ValidationError

from tts_rag.backends.llm import prompts
from tts_rag.backends.llm.prompting import Prompter, numbered_lines, sentence_of
from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.budget import shortened
from tts_rag.llm.chat import Reply, Request
from tts_rag.llm.quoting import inert_line
from tts_rag.llm.replies import ask, read_object, unreadable
from tts_rag.parts import Question, Relations, Statement
from tts_rag.scoring.table import Flags, Integers, linked
from tts_rag.text.values.compare import read_value, same_figures
from tts_rag.text.words import content_words, fold, stems
from tts_rag.voting.copies import FIGURE, with_one_figure

_LONGEST_VALUE, _LONGEST_SUBJECT = 120, 100  # characters
_TOKENS_PER_LINE = 30


class _Fact(BaseModel):
    sides: list[list[int]]


class _Facts(BaseModel):
    facts: list[_Fact]


class LLMRelater:
    def __init__(self, prompter: Prompter) -> None:
        self._prompter = prompter

    def relate(
        self,
        question: Question,
        claims: Sequence[Statement],
        own: Flags,
        stances: Integers,
        journal: Journal,
    ) -> Relations:
        valued = np.array(list(map(_has_value, claims)), dtype=bool)
        stated = np.array([not claim.negates for claim in claims], dtype=bool)
        # A source does not dispute itself, so what only one says needs no call.
        across = (own[:, :, None] != own[:, None, :]).any(axis=0) & np.outer(stated, stated)
        values = np.outer(valued, valued)
        same_value = _equal([(c.part, fold(c.value or "")) for c in claims]) & values
        sentences = [None if claim.negates else sentence_of(claim) for claim in claims]
        equal = same_value | (_equal(sentences) & np.outer(stated, stated) & ~values)
        equal |= np.eye(len(claims), dtype=bool)
        answers = [_answer_line(question, claim) if _has_value(claim) else None for claim in claims]
        calls = [
            (kind, lines, pairs)
            for kind, lines, pairs in (
                (prompts.ANSWERS, answers, values),
                (prompts.STATEMENTS, sentences, ~values),
            )
            if (pairs & across & ~equal).any()
        ]
        requests = [self._request(question, kind, lines, journal) for kind, lines, _ in calls]
        rivals = np.zeros_like(equal)
        for (_, lines, pairs), reply in zip(
            calls, ask(self._prompter.llm, requests, journal), strict=True
        ):
            agree, clash = _read(reply, lines)
            # Namesakes may share a value, and must not pass their rivals on to each other.
            equal = np.where(pairs, agree | np.eye(len(claims), dtype=bool), equal)
            rivals |= clash & pairs & ~same_value
        one_slot = _fill_one_slot(question, claims) & np.outer(stated, stated)
        equal = (equal | (one_slot & same_value)) & ~_other_figures(claims, equal)
        return Relations(equal, (rivals | one_slot) & across & ~equal)

    def _request(
        self, question: Question, kind: str, lines: Sequence[str | None], journal: Journal
    ) -> Request | LLMError:
        shown = _distinct(lines)
        return self._prompter.request(
            prompts.RELATE,
            journal,
            schema=prompts.relate_schema(len(shown)),
            tokens=_TOKENS_PER_LINE * len(shown),
            question=inert_line(question.text),
            claims=numbered_lines(shown),
            kind=kind,
        )


def _has_value(claim: Statement) -> bool:
    """Words that a reader marked may be the wrong ones, so they go with their sentence."""
    return bool(claim.value) and not claim.extracted


def _answer_line(question: Question, claim: Statement) -> str:
    part = f"{inert_line(question.queries[claim.part])} " if len(question.forms) > 1 else ""
    about = shortened(inert_line(claim.about), _LONGEST_SUBJECT)
    value = shortened(inert_line(claim.value or ""), _LONGEST_VALUE)
    return f"{part}{value} (about: {about})" if about else f"{part}{value}"


def _distinct(lines: Sequence[str | None]) -> list[str]:
    """Sorted, so that the order of the sources cannot change a prompt."""
    return sorted(set(filter(None, lines)))


def _read(reply: Reply | LLMError, lines: Sequence[str | None]) -> tuple[Flags, Flags]:
    """Return (K, K) twice: the two lines are on one side, and on two sides of one fact."""
    if isinstance(reply, LLMError):
        raise reply
    try:
        facts = _Facts.model_validate({} if reply.cut_off else read_object(reply)).facts
    except ValidationError:
        raise unreadable(reply, "the claims in groups") from None
    numbers = {line: number for number, line in enumerate(_distinct(lines), 1)}
    own = np.array([numbers.get(line or "", -1) for line in lines])
    agree = _equal(lines) & (own > 0)
    clash = np.zeros_like(agree)
    for fact in facts:
        sides = np.array([np.isin(own, side) & (own > 0) for side in fact.sides], dtype=bool)
        sides = sides.reshape(len(fact.sides), len(lines))
        together = linked(sides.T, sides)
        agree |= together
        clash |= np.outer(sides.any(axis=0), sides.any(axis=0)) & ~together
    return agree & ~clash, clash


def _fill_one_slot(question: Question, claims: Sequence[Statement]) -> Flags:
    """Return (K, K): the two answer one part, or are one sentence but for its figure, and
    neither's subject adds anything to the other's that the question has not said."""

    def slot(claim: Statement) -> object:
        text = fold(sentence_of(claim))
        frame = with_one_figure(text) if len(FIGURE.findall(text)) == 1 else text
        return claim.part if _has_value(claim) else frame

    asked = stems(content_words(question.text, question.language))
    subjects = [stems(content_words(claim.about, question.language)) for claim in claims]
    found = _equal(list(map(slot, claims)))
    for one, other in np.argwhere(found).tolist():
        narrow, wide = sorted((subjects[one], subjects[other]), key=len)
        found[one, other] = narrow <= wide <= narrow | asked
    return found


def _other_figures(claims: Sequence[Statement], equal: Flags) -> Flags:
    """Return (K, K): the two are worded alike, but their figures differ beyond rounding."""
    texts = [fold(claim.value or "" if _has_value(claim) else claim.text) for claim in claims]
    alike = equal & _equal(list(map(with_one_figure, texts))) & ~_equal(texts)
    for one, other in combinations(np.flatnonzero(alike.any(axis=0)).tolist(), 2):
        if alike[one, other]:
            values = (read_value(texts[at], claims[at].language) for at in (one, other))
            alike[one, other] = alike[other, one] = not same_figures(*values)
    return alike


def _equal(keys: Sequence[object]) -> Flags:
    numbers = {key: number for number, key in enumerate(keys)}
    own = np.array([numbers[key] for key in keys], dtype=np.int64)
    return np.asarray(own[:, None] == own)
