"""Assembling the pipeline's parts from names, objects and settings."""

from __future__ import annotations

import copy
import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from tts_rag.conversation import last_turns, resolve
from tts_rag.errors import InputError
from tts_rag.evidence.embedded.drafter import ReadingDrafter
from tts_rag.evidence.embedded.judge import ReadingJudge
from tts_rag.evidence.focus.choice import Focus, focus_on_index, focus_on_sources
from tts_rag.evidence.verbatim.drafter import VerbatimDrafter
from tts_rag.evidence.verbatim.judge import VerbatimJudge
from tts_rag.journal import Journal
from tts_rag.limits import checked_question, checked_sources
from tts_rag.llm import LLM, Message, connect
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Drafter, Form, Judge, Question
from tts_rag.records import Answer, Kind, Selection, Source, Status, Verdict
from tts_rag.scoring.table import Rule
from tts_rag.settings import Settings
from tts_rag.voting.evidence import Evidence
from tts_rag.voting.gathering import Gatherer
from tts_rag.voting.outcome import Outcome
from tts_rag.voting.verdicts import verdicts_of
from tts_rag.writing.brief import UNANSWERED, Writer
from tts_rag.writing.briefing import caveats, filtered_brief, plain_brief
from tts_rag.writing.quoted import QuotingWriter

if TYPE_CHECKING:
    from tts_rag.index import Index

Where = Mapping[str, Any] | None


class Steps:
    """The steps of one pipeline. Models load on first use."""

    def __init__(
        self,
        settings: Settings,
        index: Index | None = None,
        llm: str | LLM | None = None,
        judge: str | Judge | None = None,
        decoys: bool = True,
    ) -> None:
        self.settings, self.index = settings, _opened(index)
        target = llm or settings.llm
        self._opened = connect(target, settings) if isinstance(target, str) else None
        self.llm: LLM | None = self._opened if isinstance(target, str) else target
        chosen = judge or settings.judge or ("llm" if self.llm else "embedded")
        drafter = settings.drafter or ("llm" if self.llm and chosen != "embedded" else "embedded")
        self._toolkit = toolkit = Toolkit(settings)
        self.reader = ReadingDrafter(toolkit)
        self.gatherer = Gatherer(
            self._llm_drafter() if drafter == "llm" else self.reader,
            self._judge(chosen, toolkit) if isinstance(chosen, str) else chosen,
            toolkit.embed,
            toolkit.is_yes_no,
            leave_one_out=settings.schedule == "leave-one-out",
            decoys=decoys,
        )
        self.writer = self._writer()

    def with_index(self, index: Index | None) -> Self:
        """The same parts on another index. Closing them is left to this object."""
        other = copy.copy(self)
        other.index, other._opened = _opened(index), None
        return other

    def stand_alone(self, question: str, history: Iterable[Message], journal: Journal) -> str:
        """Word a follow-up so that it needs no conversation."""
        question, turns = checked_question(question), last_turns(history)
        if not turns:
            return question
        with journal.timing("follow-up"):
            return resolve(question, turns, self.llm, self.settings, journal)

    def gather(
        self, question: str, sources: Iterable[Source] | None, where: Where, journal: Journal
    ) -> Evidence:
        """Retrieve, draft, split into claims, judge stances and group into voters."""
        asked, found = self._read(question, sources, where, journal)
        return self._gatherer_for(asked).gather(asked, found, journal)

    def select(self, evidence: Evidence, rule: Rule, journal: Journal) -> Selection:
        outcome = self._score(evidence, rule, journal)
        warnings = tuple(journal.warnings)
        return Selection(
            outcome.status, outcome.claims, verdicts_of(outcome), warnings, journal.usage
        )

    def answer(self, evidence: Evidence, rule: Rule, journal: Journal) -> Answer:
        """Score, filter, answer again from the kept sources and check the citations."""
        outcome = self._score(evidence, rule, journal)
        brief = filtered_brief(outcome)
        for caveat in caveats(brief, has_llm=self.llm is not None):
            journal.warn(caveat)
        with journal.timing("write"):
            written = self.writer.write(brief, journal) if brief.findings else UNANSWERED
        return Answer(
            written.text,
            outcome.status if written.answered else Status.UNANSWERED,
            written.citations,
            outcome.claims,
            verdicts_of(outcome),
            tuple(journal.warnings),
            journal.usage,
        )

    def answer_unfiltered(
        self, question: str, sources: Iterable[Source] | None, where: Where, journal: Journal
    ) -> Answer:
        asked, found = self._read(question, sources, where, journal)
        readable = [excerpt for excerpt in found if excerpt.passages]
        with journal.timing("draft"):
            reader = self.reader if asked.form == Form.VALUE else VerbatimDrafter()
            brief = plain_brief(asked, readable, None if self.llm else reader, journal)
        with journal.timing("write"):
            written = self.writer.write(brief, journal) if readable else UNANSWERED
        return Answer(
            written.text,
            Status.UNCORROBORATED if written.answered else Status.UNANSWERED,
            written.citations,
            (),
            tuple(
                Verdict(e.source.id, True, None, Kind.NOT_JUDGED, "Filtering is off.")
                for e in found
            ),
            tuple(journal.warnings),
            journal.usage,
        )

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def _score(self, evidence: Evidence, rule: Rule, journal: Journal) -> Outcome:
        with journal.timing("score"):
            return Outcome.under(rule, evidence, self.settings.prefer_newest)

    def _read(
        self, question: str, sources: Iterable[Source] | None, where: Where, journal: Journal
    ) -> Focus:
        journal.question = question = checked_question(question)
        with journal.timing("retrieve"):
            asked, found = self._focus(question, sources, where, journal)
        journal.sources = {excerpt.source.id: excerpt.source for excerpt in found}
        journal.passages = {excerpt.source.id: excerpt.passages for excerpt in found}
        return asked, found

    def _focus(
        self, question: str, sources: Iterable[Source] | None, where: Where, journal: Journal
    ) -> Focus:
        settings, toolkit = self.settings, self._toolkit
        if sources is not None and where:
            raise InputError("`where` narrows an index search. Leave it out, or `sources`.")
        if sources is not None:
            return focus_on_sources(question, checked_sources(sources), settings, toolkit, journal)
        if self.index is None:
            raise InputError("There is nothing to answer from. Give an index or sources.")
        return focus_on_index(question, self.index, where, settings, toolkit, journal)

    def _gatherer_for(self, question: Question) -> Gatherer:
        """Where more than a value is asked for, the sources' own sentences are the claims."""
        if question.form == Form.VALUE:
            return self.gatherer
        judge = self.gatherer.judge
        if isinstance(judge, ReadingJudge) or question.form == Form.STEPS:
            judge = VerbatimJudge(self._toolkit)
        return dataclasses.replace(self.gatherer, drafter=VerbatimDrafter(), judge=judge)

    def _required_llm(self, part: str) -> LLM:
        if self.llm is None:
            raise InputError(
                f"The {part} is set to 'llm', but there is no LLM. Give one with --llm."
            )
        return self.llm

    def _llm_drafter(self) -> Drafter:
        from tts_rag.backends.llm.clauses import SpacySplitter
        from tts_rag.backends.llm.drafter import PromptedDrafter
        from tts_rag.backends.llm.splitting import LLMSplitter

        llm, settings = self._required_llm("drafter"), self.settings
        splitter = (
            SpacySplitter(settings) if settings.splitter == "spacy" else LLMSplitter(llm, settings)
        )
        return PromptedDrafter(llm, splitter, settings)

    def _judge(self, name: str, toolkit: Toolkit) -> Judge:
        if name == "embedded":
            return ReadingJudge(toolkit)
        if name != "llm":
            raise InputError(f"There is no judge {name!r}. Choose 'embedded' or 'llm'.")
        from tts_rag.backends.llm.judge import PromptedJudge

        return PromptedJudge(self._required_llm("judge"), self.settings)

    def _writer(self) -> Writer:
        if self.llm is None:
            return QuotingWriter()
        from tts_rag.writing.generated import GeneratedWriter

        return GeneratedWriter(self.llm, self.gatherer.judge, self.settings)


def _opened(index: Index | None) -> Index | None:
    if isinstance(index, str | os.PathLike):
        raise InputError("The index is a path. Open it first, with Index.open(path).")
    return index
