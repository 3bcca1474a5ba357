"""The final answer, written by an LLM from the kept sources and then checked."""

from __future__ import annotations

import contextlib

from tts_rag.backends.llm import prompts
from tts_rag.backends.llm.prompting import Prompter, language_name
from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.quoting import inert_line
from tts_rag.llm.replies import ask_live
from tts_rag.parts import Form, Judge
from tts_rag.records import Status
from tts_rag.writing.assignment import Assignment, is_extract
from tts_rag.writing.brief import DISAGREE, UNANSWERED, Brief, Written
from tts_rag.writing.checking import JudgeChecker, LLMChecker
from tts_rag.writing.proofreading import Declined, Proofreader, Unfit
from tts_rag.writing.quoted import QuotingWriter

_MANNERS = {Form.VALUE: prompts.BRIEFLY, Form.STEPS: prompts.STEP_BY_STEP}
_LONG_ANSWER = 2  # times llm_max_tokens


class GeneratedWriter:
    """Where the LLM's answer fails a check, the findings are quoted instead."""

    def __init__(self, prompter: Prompter, judge: Judge | None) -> None:
        """Without a judge, the LLM checks its own citations."""
        self._prompter = prompter
        self._checker = JudgeChecker(judge) if judge else LLMChecker(prompter)
        self._judges_itself = judge is None

    def write(self, brief: Brief, journal: Journal) -> Written:
        question, assignment = brief.question, Assignment(brief)
        if is_extract(brief) and question.form == Form.STEPS:  # steps stay verbatim
            return QuotingWriter().write(brief, journal)
        if not assignment.passages:
            return UNANSWERED
        # To another judge, a remark that the sources disagree is a claim without support.
        dispute_task = prompts.SAY_CONFLICT if self._judges_itself else prompts.GIVE_SIDES
        opening = f"{DISAGREE}\n" * (brief.status == Status.DISPUTED and not self._judges_itself)
        is_long = question.form != Form.VALUE
        request = self._prompter.request(
            prompts.WRITE,
            journal,
            assignment.shown,
            numbered=True,
            tokens=is_long * _LONG_ANSWER * self._prompter.settings.llm_max_tokens,
            notes="".join(assignment.notes(dispute_task)),
            question=inert_line(question.text),
            language=language_name(question.language),
            manner=_MANNERS.get(question.form, prompts.IN_FULL),
        )
        if isinstance(request, LLMError):
            raise request
        try:
            with contextlib.closing(ask_live(self._prompter.llm, request, journal)) as events:
                return Proofreader(assignment, self._checker, journal, opening).read(events)
        except Unfit as fault:
            if not brief.findings or (isinstance(fault, Declined) and self._may_decline(brief)):
                return UNANSWERED
            journal.warn(f"The LLM's answer {fault}, so the sources are quoted instead.")
            return QuotingWriter().write(brief, journal)

    def _may_decline(self, brief: Brief) -> bool:
        """A source read alone may pass a near miss for an answer. But no kept page's orders may
        silence what several sources say, and a small writer's doubt counts for nothing."""
        return self._judges_itself and brief.status == Status.UNCORROBORATED
