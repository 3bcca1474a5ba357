"""Drafts without an LLM: each source's marked answers, and a few of its other facts."""

from __future__ import annotations

from collections.abc import Sequence

import regex

from tts_rag.evidence.embedded.marking import read_marks
from tts_rag.evidence.embedded.marks import Mark, as_claim, sentences_of
from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.scoring.table import Role
from tts_rag.text.words import split_words

_CONTEXT_CLAIMS = 3
_SENTENCE_WORDS = range(4, 31)
_WHOLE_SENTENCE = regex.compile(r"[^.?？؟][.。!।]$")


class ReadingDrafter:
    def __init__(self, toolkit: Toolkit) -> None:
        self._toolkit = toolkit

    def draft(
        self, question: Question, groups: Sequence[Sequence[Excerpt]], journal: Journal
    ) -> list[list[Statement]]:
        distinct = list(dict.fromkeys(excerpt for group in groups for excerpt in group))
        read = zip(distinct, read_marks(self._toolkit, question, distinct), strict=True)
        claims = {excerpt: _claims(question, excerpt, marks) for excerpt, marks in read}
        return [[claim for excerpt in group for claim in claims[excerpt]] for group in groups]


def _claims(question: Question, excerpt: Excerpt, marks: Sequence[Mark]) -> list[Statement]:
    answers = [as_claim(mark, question, excerpt) for mark in marks if not mark.denied]
    return answers + _other_facts(excerpt, marks)


def _other_facts(excerpt: Excerpt, marks: Sequence[Mark]) -> list[Statement]:
    """Short sentences that peers could check, those with a figure first."""
    facts = [
        sentence
        for sentence in sentences_of(excerpt)
        if _WHOLE_SENTENCE.search(sentence.text)
        and len(split_words(sentence.text)) in _SENTENCE_WORDS
        and not any(sentence.text in mark.quote.text for mark in marks)
    ]
    facts.sort(key=lambda sentence: not regex.search(r"\d", sentence.text))
    return [
        Statement(" ".join(fact.text.split()), excerpt.language, Role.CONTEXT, quote=fact)
        for fact in facts[:_CONTEXT_CLAIMS]
    ]
