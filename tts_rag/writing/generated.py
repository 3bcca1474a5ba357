"""The final answer, written by an LLM from the kept sources and then checked."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit_sources
from tts_rag.llm.chat import LLM, Message, Request
from tts_rag.llm.prompts import SYSTEM
from tts_rag.llm.replies import ask_live
from tts_rag.parts import Form, Judge
from tts_rag.settings import Settings
from tts_rag.writing.assignment import citable_passages, is_extract, shown_text, task_for
from tts_rag.writing.brief import UNANSWERED, Brief, Written
from tts_rag.writing.proofreading import Proofreader, Unfit
from tts_rag.writing.quoted import QuotingWriter
from tts_rag.writing.unfolding import Unfolding

_TOKENS_PER_POINT = 50


class GeneratedWriter:
    """Where the LLM's answer fails a check, the findings are quoted instead."""

    def __init__(self, llm: LLM, judge: Judge, settings: Settings) -> None:
        self._llm = llm
        self._judge = judge
        self._settings = settings

    def write(self, brief: Brief, journal: Journal) -> Written:
        if is_extract(brief) and brief.question.form == Form.STEPS:  # steps stay verbatim
            return QuotingWriter().write(brief, journal)
        citable = citable_passages(brief)
        passages = [one.read for one in citable]
        if not passages:
            return UNANSWERED
        max_tokens = max(
            self._settings.llm_max_tokens, _TOKENS_PER_POINT * len(passages) * is_extract(brief)
        )

        def build(texts: Sequence[str]) -> Request:
            return Request((SYSTEM, Message("user", task_for(brief, passages, texts))), max_tokens)

        texts = [(passage.source.id, shown_text(brief, passage)) for passage in passages]
        request = fit_sources(self._llm, self._settings, texts, build, journal)
        if isinstance(request, LLMError):
            raise request
        proofreader = Proofreader(brief, citable, self._judge, journal)
        try:
            with contextlib.closing(ask_live(self._llm, request, journal)) as events:
                return proofreader.read(Unfolding(events, brief.question))
        except Unfit as fault:
            if not brief.findings:
                return UNANSWERED
            journal.warn(f"The LLM's answer {fault}, so the sources are quoted instead.")
            return QuotingWriter().write(brief, journal)
