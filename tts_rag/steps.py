"""Assembling the pipeline's parts from names, objects and settings."""

from __future__ import annotations

import copy
import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from tts_rag.backends.local.backend import LocalBackend
from tts_rag.backends.local.planning import plan
from tts_rag.backends.scoping import ScopedDrafter, ScopedJudge
from tts_rag.backends.stances import StanceRelater
from tts_rag.conversation import last_turns, resolve
from tts_rag.errors import InputError
from tts_rag.journal import Journal
from tts_rag.limits import checked_question, checked_sources
from tts_rag.llm import LLM, Message, connect
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Drafter, Excerpt, Form, Judge, Question
from tts_rag.records import Answer, Kind, Selection, Source, Status, Verdict
from tts_rag.retrieve.corpus import Corpus, GivenCorpus, IndexCorpus
from tts_rag.retrieve.excerpts import language_in, retrieve
from tts_rag.scoring.table import Rule
from tts_rag.settings import Settings
from tts_rag.voting.evidence import Evidence
from tts_rag.voting.gathering import Gatherer
from tts_rag.voting.outcome import Outcome
from tts_rag.voting.verdicts import verdicts_of
from tts_rag.writing.brief import UNANSWERED, Brief, Writer
from tts_rag.writing.briefing import caveats, filtered_brief, nearest_passages, plain_brief
from tts_rag.writing.joining import joined_answer, joined_selection
from tts_rag.writing.quoted import QuotingWriter, with_earlier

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
        self.toolkit = Toolkit(settings)
        self._local = LocalBackend(self.toolkit)
        self._drafter = self._llm_drafter() if drafter == "llm" else self._local
        self._judge = self._named_judge(chosen) if isinstance(chosen, str) else chosen
        self._decoys = decoys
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
        """Plan, retrieve, draft, judge, relate and tabulate."""
        first, *further = (
            self._gatherer_for(asked).gather(asked, found, journal)
            for asked, found in self.retrieve(question, sources, where, journal)
        )
        return dataclasses.replace(first, further=tuple(further))

    def select(self, evidence: Evidence, rule: Rule, journal: Journal) -> Selection:
        outcomes = [self.score(part, rule, journal) for part in (evidence, *evidence.further)]
        costs = tuple(journal.warnings), journal.usage
        return joined_selection(
            [Selection(each.status, each.claims, verdicts_of(each), *costs) for each in outcomes]
        )

    def answer(self, evidence: Evidence, rule: Rule, journal: Journal) -> Answer:
        """Score, filter, answer again from the kept sources and check the citations."""
        parts, answers = (evidence, *evidence.further), []
        for part in parts:
            outcome = self.score(part, rule, journal)
            brief = filtered_brief(outcome)
            for caveat in caveats(brief, has_llm=self.llm is not None):
                journal.warn(caveat)
            answer = self._write(brief, bool(brief.findings), part.excerpts, journal)
            verdicts = verdicts_of(outcome)
            answers.append(dataclasses.replace(answer, claims=outcome.claims, verdicts=verdicts))
        return joined_answer([part.question.text for part in parts], answers)

    def answer_unfiltered(
        self, question: str, sources: Iterable[Source] | None, where: Where, journal: Journal
    ) -> Answer:
        parts, answers = self.retrieve(question, sources, where, journal), []
        for asked, found in parts:
            readable = tuple(excerpt for excerpt in found if excerpt.passages)
            brief = Brief(asked, readable, None)
            if not self.llm:
                with journal.timing("draft"):
                    calibration = self.toolkit.calibration
                    brief = plain_brief(asked, readable, self._local, calibration, journal)
            verdicts = tuple(
                Verdict(e.source.id, True, None, Kind.NOT_JUDGED, "Filtering is off.")
                for e in found
            )
            answer = self._write(brief, bool(readable), found, journal)
            answers.append(dataclasses.replace(answer, verdicts=verdicts))
        return joined_answer([asked.text for asked, _ in parts], answers)

    def retrieve(
        self, message: str, sources: Iterable[Source] | None, where: Where, journal: Journal
    ) -> list[tuple[Question, list[Excerpt]]]:
        """Return each question of the message, with its excerpts."""
        journal.question = message = checked_question(message)
        with journal.timing("retrieve"):
            corpus = self.corpus(sources, where)
            parts = [
                retrieve(question, corpus, self.toolkit, self.settings, journal)
                for question in self._plan(message, language_in(corpus, message))
            ]
        journal.sources, journal.passages = {}, {}
        for excerpt in (excerpt for _, found in parts for excerpt in found):
            source = journal.sources.setdefault(excerpt.source.id, excerpt.source)
            read = (*journal.passages.get(source.id, ()), *excerpt.passages)
            journal.passages[source.id] = tuple(dict.fromkeys(read))
        return parts

    def score(self, evidence: Evidence, rule: Rule, journal: Journal) -> Outcome:
        settings = self.settings
        with journal.timing("score"):
            return Outcome.under(rule, evidence, settings.prefer_newest, settings.calibration)

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def _plan(self, message: str, language: str) -> list[Question]:
        plans = plan(message, language, self.settings)
        if self.llm and len(plans) > 1:  # an LLM answers them in one text
            return [Question(message, language)]
        return [
            Question(each.text, language, each.form, yes_no=each.yes_no, queries=each.queries)
            for each in plans
        ]

    def corpus(self, sources: Iterable[Source] | None, where: Where) -> Corpus:
        if sources is not None and where:
            raise InputError("`where` narrows an index search. Leave it out, or `sources`.")
        if sources is not None:
            return GivenCorpus(checked_sources(sources), self.settings)
        if self.index is None:
            raise InputError("There is nothing to answer from. Give an index or sources.")
        return IndexCorpus(self.index, where, self.settings)

    def _gatherer_for(self, question: Question) -> Gatherer:
        """Where more than a value is asked for, the sources' own sentences are the claims."""
        local, embed = self._local, self.toolkit.embed
        drafter = self._drafter if question.form == Form.VALUE else local
        judge = local if question.form == Form.STEPS else self._judge
        return Gatherer(
            ScopedDrafter(drafter),
            ScopedJudge(judge),
            local if judge is local else StanceRelater(embed),
            embed,
            self.toolkit.calibration.floor,
            self.settings.schedule == "leave-one-out",
            self._decoys,
        )

    def _write(
        self, brief: Brief, has_material: bool, found: Sequence[Excerpt], journal: Journal
    ) -> Answer:
        with journal.timing("write"):
            written = self.writer.write(brief, journal) if has_material else UNANSWERED
            written = with_earlier(written, brief)
        status = brief.status or Status.UNCORROBORATED
        return Answer(
            written.text,
            status if written.answered else Status.UNANSWERED,
            written.citations,
            (),
            (),
            tuple(journal.warnings),
            journal.usage,
            brief.confidence if written.answered else None,
            () if written.answered else nearest_passages(found),
        )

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

    def _named_judge(self, name: str) -> Judge:
        if name == "embedded":
            return self._local
        if name != "llm":
            raise InputError(f"There is no judge {name!r}. Choose 'embedded' or 'llm'.")
        from tts_rag.backends.llm.judge import PromptedJudge

        return PromptedJudge(self._required_llm("judge"), self.settings)

    def _writer(self) -> Writer:
        if self.llm is None:
            return QuotingWriter()
        from tts_rag.writing.generated import GeneratedWriter

        return GeneratedWriter(self.llm, self._judge, self.settings)


def _opened(index: Index | None) -> Index | None:
    if isinstance(index, str | os.PathLike):
        raise InputError("The index is a path. Open it first, with Index.open(path).")
    return index
