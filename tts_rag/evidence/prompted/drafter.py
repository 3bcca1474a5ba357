"""Drafts written by an LLM."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from tts_rag.errors import LLMError, TTSRagError
from tts_rag.evidence.parts import Excerpt, Question, Statement
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit_sources
from tts_rag.llm.chat import LLM, Message, Reply, Request
from tts_rag.llm.prompts import NO_ANSWER, SYSTEM, in_language, inert_line, source_block
from tts_rag.llm.replies import ask, read_prose
from tts_rag.settings import Settings

_ONE_SOURCE = "Answer from the source alone, even if you think it is wrong"
_MANY_SOURCES = "Answer from the sources alone, giving each answer if they differ"
_TASK = """\
{sources}

{task}. Write one to three short, full sentences {language}. \
If the text does not tell, write only: {no_answer}

Question: {question}"""


class Splitter(Protocol):
    def split(
        self, question: Question, drafts: Sequence[str], journal: Journal
    ) -> Sequence[Sequence[Statement] | TTSRagError]:
        """Return each draft's claims, answers first. They depend on no other draft."""


class PromptedDrafter:
    def __init__(self, llm: LLM, splitter: Splitter, settings: Settings) -> None:
        self._llm = llm
        self._splitter = splitter
        self._settings = settings

    def draft(
        self, question: Question, groups: Sequence[Sequence[Excerpt]], journal: Journal
    ) -> list[Sequence[Statement] | TTSRagError]:
        requests = [self._request(question, group, journal) for group in groups if group]
        replies = iter(ask(self._llm, requests, journal))
        drafts = [_read(next(replies), question, journal) if group else "" for group in groups]
        # Sources that agree often get the same draft, which is then split once.
        texts = list(dict.fromkeys(draft for draft in drafts if draft and isinstance(draft, str)))
        claims = dict(zip(texts, self._splitter.split(question, texts, journal), strict=True))
        results = [claims.get(draft, ()) if isinstance(draft, str) else draft for draft in drafts]
        limit = self._settings.claims_per_draft
        return [item if isinstance(item, TTSRagError) else item[:limit] for item in results]

    def _request(
        self, question: Question, group: Sequence[Excerpt], journal: Journal
    ) -> Request | LLMError:
        def build(texts: Sequence[str]) -> Request:
            titles = (excerpt.source.title for excerpt in group)
            task = _TASK.format(
                sources="\n".join(map(source_block, texts, titles)),
                task=_ONE_SOURCE if len(group) == 1 else _MANY_SOURCES,
                language=in_language(question.language),
                no_answer=NO_ANSWER,
                question=inert_line(question.text),
            )
            return Request((SYSTEM, Message("user", task)), self._settings.llm_max_tokens)

        texts = [(excerpt.source.id, excerpt.text) for excerpt in group]
        return fit_sources(self._llm, self._settings, texts, build, journal)


def _read(reply: Reply | LLMError, question: Question, journal: Journal) -> str | LLMError:
    if isinstance(reply, LLMError):
        return reply
    draft = read_prose(reply, question.text, question.language)
    if reply.cut_off and draft and isinstance(draft, str):
        journal.warn("A draft was cut off, and lost its last sentence. Raise llm_max_tokens.")
    return draft
