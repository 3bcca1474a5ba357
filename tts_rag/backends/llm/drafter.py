"""Drafts written by an LLM: as claims at once, or as prose that is then split."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Protocol

from tts_rag.backends.llm.claims import as_claims, claims_schema, read_rows, tokens_for_claims
from tts_rag.backends.llm.headings import heading_of
from tts_rag.errors import LLMError, TTSRagError
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit_sources
from tts_rag.llm.chat import LLM, Reply, Request
from tts_rag.llm.prompts import NO_ANSWER, SYSTEM, in_language, inert_line, reading_prompt
from tts_rag.llm.replies import ask, read_prose, unreadable
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.settings import Settings

_ONE_SOURCE = "Answer from the source alone, even if you think it is wrong"
_MANY_SOURCES = "Answer from the sources alone, giving each answer if they differ"
# Running text, with the question last: small models copy a list of fields into their reply.
_AS_CLAIMS = """\
{task}, {language}. Reply in JSON as {{"claims": [{{"claim", "value"}}]}}, with a claim for each \
fact or list item, answers first, and none if it does not tell. A claim stands alone. Its value is \
the few words that answer (yes or no, if asked), or null for background or a bare denial.

Question: {question}"""
_AS_PROSE = """\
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
        self._asks_for_claims = settings.splitter == "llm"  # which saves the round of splitting

    def draft(
        self, question: Question, groups: Sequence[Sequence[Excerpt]], journal: Journal
    ) -> list[Sequence[Statement] | TTSRagError]:
        requests = [self._request(question, group, journal) for group in groups if group]
        replies = iter(ask(self._llm, requests, journal))
        drafts = [self._read(next(replies), question, journal) if g else () for g in groups]
        # Sources that agree often get the same prose, which is then split once.
        texts = list(dict.fromkeys(draft for draft in drafts if draft and isinstance(draft, str)))
        claims = dict(zip(texts, self._splitter.split(question, texts, journal), strict=True))
        results = [claims.get(draft, ()) if isinstance(draft, str) else draft for draft in drafts]
        limit = self._settings.claims_per_draft
        return [
            found if isinstance(found, TTSRagError) else _based_on(group, found[:limit])
            for group, found in zip(groups, results, strict=True)
        ]

    def _request(
        self, question: Question, group: Sequence[Excerpt], journal: Journal
    ) -> Request | LLMError:
        settings = self._settings
        task = (_AS_CLAIMS if self._asks_for_claims else _AS_PROSE).format(
            task=_ONE_SOURCE if len(group) == 1 else _MANY_SOURCES,
            language=in_language(question.language),
            no_answer=NO_ANSWER,
            question=inert_line(question.text),
        )

        def build(texts: Sequence[str]) -> Request:
            messages = (
                SYSTEM,
                reading_prompt(texts, list(map(heading_of, group)), task),
            )
            if self._asks_for_claims:
                return Request(messages, tokens_for_claims(settings), claims_schema(settings))
            return Request(messages, settings.llm_max_tokens)

        texts = [(excerpt.source.id, excerpt.text) for excerpt in group]
        return fit_sources(self._llm, settings, texts, build, journal)

    def _read(
        self, reply: Reply | LLMError, question: Question, journal: Journal
    ) -> Sequence[Statement] | str | LLMError:
        """Claims, or prose, which is also what a server may send if it ignores the schema."""
        if isinstance(reply, LLMError):
            return reply
        draft: Sequence[Statement] | str | LLMError
        if not (self._asks_for_claims and "{" in reply.text):
            draft = read_prose(reply, question.text, question.language)
        elif (rows := read_rows(reply)) is None:
            draft = unreadable(reply, "a list of claims")
        else:
            draft = as_claims(rows, question)
        if reply.cut_off and draft and not isinstance(draft, LLMError):
            journal.warn("A draft was cut off, and lost its last sentence. Raise llm_max_tokens.")
        return draft


def _based_on(group: Sequence[Excerpt], claims: Sequence[Statement]) -> list[Statement]:
    """By its basis, the judge tells a source's own claims from those of its peers."""
    basis = group[0].text if len(group) == 1 else None
    return [dataclasses.replace(claim, basis=basis) for claim in claims]
