"""Assembling the pipeline's parts from names, objects and settings."""

from __future__ import annotations

import copy
import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from tts_rag.backends.llm.drafting import LLMDrafter
from tts_rag.backends.llm.judging import LLMJudge
from tts_rag.backends.llm.planning import plan as plan_by_llm
from tts_rag.backends.llm.prompting import Prompter
from tts_rag.backends.llm.relating import LLMRelater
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
from tts_rag.parts import Excerpt, Form, Judge, Question, Relater
from tts_rag.records import Answer, Kind, Selection, Source, Status, Verdict
from tts_rag.retrieve.corpus import Corpus, GivenCorpus, IndexCorpus
from tts_rag.retrieve.excerpts import language_in, retrieve
from tts_rag.retrieve.for_llm import retrieve_for_llm
from tts_rag.scoring.table import Rule
from tts_rag.settings import Settings
from tts_rag.voting.evidence import Evidence
from tts_rag.voting.gathering import Gatherer
from tts_rag.voting.outcome import Outcome
from tts_rag.voting.verdicts import verdicts_of
from tts_rag.writing.brief import UNANSWERED, Brief, Writer
from tts_rag.writing.briefing import caveats, filtered_brief, nearest_passages, plain_brief
from tts_rag.writing.generated import GeneratedWriter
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
        self.prompter = Prompter(self.llm, settings) if self.llm else None
        # The LLM that plans and drafts, and the one that judges. None: the local backend does.
        self._reading = self._required_llm("drafter") if drafter == "llm" else None
        self._judging = self._required_llm("judge") if chosen == "llm" else None
        self._judge = self._named_judge(chosen) if isinstance(chosen, str) else chosen
        self._decoys = decoys
        self.writer: Writer = QuotingWriter()
        if self.prompter:
            self.writer = GeneratedWriter(self.prompter, None if self._judging else self._judge)

    def with_index(self, index: Index | None) -> Self:
        """The same parts on another index. Closing them is left to this object."""
        other = copy.copy(self)
        other.index, other._opened = _opened(index), None
        return other

    def gather(
        self,
        question: str,
        sources: Iterable[Source] | None,
        where: Where,
        journal: Journal,
        history: Iterable[Message] = (),
    ) -> Evidence:
        """Plan, retrieve, draft, judge, relate and tabulate."""
        first, *further = (
            self._gatherer_for(asked).gather(asked, found, journal)
            for asked, found in self.retrieve(question, sources, where, journal, history)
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
        self,
        question: str,
        sources: Iterable[Source] | None,
        where: Where,
        journal: Journal,
        history: Iterable[Message] = (),
    ) -> Answer:
        parts, answers = self.retrieve(question, sources, where, journal, history), []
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
        self,
        message: str,
        sources: Iterable[Source] | None,
        where: Where,
        journal: Journal,
        history: Iterable[Message] = (),
    ) -> list[tuple[Question, list[Excerpt]]]:
        """Return each question of the message, with its excerpts."""
        journal.question = message = checked_question(message)
        corpus = self.corpus(sources, where)
        with journal.timing("plan"):
            questions = self._plan(message, last_turns(history), corpus, journal)
        with journal.timing("retrieve"):
            find = retrieve_for_llm if self._reading else retrieve
            parts = [find(each, corpus, self.toolkit, self.settings, journal) for each in questions]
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

    def _plan(
        self, message: str, turns: Sequence[Message], corpus: Corpus, journal: Journal
    ) -> list[Question]:
        """It also words a follow-up so that it needs no conversation."""
        if self._reading:
            question = plan_by_llm(self._reading, message, turns, journal)
            journal.question = question.text
            return [question]
        if turns:
            journal.question = message = resolve(message, turns, self.llm, self.settings, journal)
        language = language_in(corpus, message)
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
        local, embed = self._local, self.toolkit.embed
        leave_one_out = self.settings.schedule == "leave-one-out"
        # A procedure that was copied out whole is compared by the backend that copied it.
        judge = local if question.form == Form.STEPS and not self._reading else self._judge
        relater: Relater = local if judge is local else StanceRelater(embed)
        if self._judging and judge is not local:
            relater = LLMRelater(self._judging)
        # An LLM that drafts a source's own claims has read its stances already.
        is_implied = self._reading and self._judging and not leave_one_out
        return Gatherer(
            LLMDrafter(self._reading) if self._reading else ScopedDrafter(local),
            None if is_implied else ScopedJudge(judge),
            relater,
            embed,
            self.toolkit.calibration.floor,
            leave_one_out,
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

    def _required_llm(self, part: str) -> Prompter:
        if self.prompter is None:
            raise InputError(
                f"The {part} is set to 'llm', but there is no LLM. Give one with --llm."
            )
        return self.prompter

    def _named_judge(self, name: str) -> Judge:
        if name not in ("embedded", "llm"):
            raise InputError(f"There is no judge {name!r}. Choose 'embedded' or 'llm'.")
        return LLMJudge(self._judging) if self._judging else self._local


def _opened(index: Index | None) -> Index | None:
    if isinstance(index, str | os.PathLike):
        raise InputError("The index is a path. Open it first, with Index.open(path).")
    return index
