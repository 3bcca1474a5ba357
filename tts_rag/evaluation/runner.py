"""Answering one case by every method, from one pass of the models."""

from __future__ import annotations

import functools
import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from tts_rag.errors import InputError, TTSRagError
from tts_rag.evaluation.cases import Case, Query
from tts_rag.evaluation.grading import grade_answer
from tts_rag.evaluation.measures import Grade
from tts_rag.evaluation.methods import NO_FILTER, PLAIN_RAG
from tts_rag.evaluation.plain_rag import plain_rag
from tts_rag.evaluation.stances import Effort, Reading, SavedStances, StanceWriter
from tts_rag.journal import Journal
from tts_rag.limits import checked_question
from tts_rag.records import Answer
from tts_rag.scoring.table import Rule
from tts_rag.steps import Steps
from tts_rag.voting.evidence import Evidence

_Made = TypeVar("_Made")


@dataclass(frozen=True, slots=True)
class Attempt:
    """One method on one case."""

    answer: Answer | None  # None: it failed, and the effort says why
    effort: Effort
    grade: Grade = field(default_factory=Grade)


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    case: Case
    attempts: Mapping[str, Attempt]  # by method
    evidence: Evidence | None = None


@dataclass(frozen=True, slots=True)
class Runner:
    steps: Steps
    rules: Mapping[str, Rule]
    stances: StanceWriter | SavedStances
    selection: str = "all"  # which cases of each file it is given, in words
    corpus: str = ""  # a digest of the set's own documents, if it has any

    @property
    def methods(self) -> list[str]:
        saved = self.stances if isinstance(self.stances, SavedStances) else None
        has_plain_rag = saved.has_plain_rag if saved else bool(self.steps.llm)
        return [PLAIN_RAG] * has_plain_rag + [NO_FILTER, *self.rules]

    @property
    def tested(self) -> str:
        """The method that limits and failing cases are about."""
        return self.methods[-1]

    @contextmanager
    def reading(self, folder: Path | None) -> Iterator[Runner]:
        """A runner that answers from a temporary index of this folder."""
        if folder is None:
            yield self
        elif isinstance(self.stances, SavedStances):
            yield replace(self, corpus=_digest(folder))
        else:
            from tts_rag.index import Index

            with Index.build([folder], settings=self.steps.settings) as index:
                yield replace(self, steps=self.steps.with_index(index), corpus=_digest(folder))

    def run(self, case: Case) -> Result:
        """A step that fails takes only the methods that need it along."""
        if case.error:
            return Result(
                case, dict.fromkeys(self.methods, Attempt(None, Effort(error=case.error)))
            )
        if isinstance(self.stances, SavedStances):
            reading = self.stances.find(self._saved_as(case.query))
            if reading.evidence is None:  # the run may have had --index
                reading = self.stances.find(case.query)
        else:
            reading = self._read(case.query)
            self.stances.save(self._saved_as(case.query), reading)
        attempts = {}
        if PLAIN_RAG in self.methods:
            effort = reading.plain_rag_effort or reading.unfiltered_effort
            attempts[PLAIN_RAG] = _graded(case, reading.plain_rag, effort)
        attempts[NO_FILTER] = _graded(case, reading.unfiltered, reading.unfiltered_effort)
        for name, rule in self.rules.items():
            answer, effort = None, reading.evidence_effort
            if reading.evidence:
                write = functools.partial(self.steps.answer, reading.evidence, rule)
                answer, effort = _attempt(write, after=effort)
            attempts[name] = _graded(case, answer, effort)
        return Result(case, attempts, reading.evidence)

    def describe(self) -> dict[str, str]:
        """What a reader needs to know about the run to compare it with another."""
        settings = self.steps.settings
        private = {"llm", "llm_api_key", "llm_extra_body", "vllm_options"}  # may hold passwords
        changed = settings.model_dump(exclude_defaults=True, exclude=private)
        writer = settings.llm if str(settings.llm).startswith("vllm:") else "an LLM server"
        facts = {
            "Cases": self.selection,
            "Writer": str(writer) if self.steps.llm else "embedded",
            "Settings": ", ".join(f"{k} = {value}" for k, value in changed.items()) or "defaults",
        }
        if isinstance(self.stances, SavedStances):
            name = self.stances.path.name
            facts["Stances"] = f"from {name}, as are their cost and the unfiltered answers"
        return facts

    def _saved_as(self, query: Query) -> Query:
        """Two sets may put one question to different documents."""
        if self.corpus and query.sources is None:
            return replace(query, question=f"{self.corpus}\n{query.question}")
        return query

    def _read(self, query: Query) -> Reading:
        if not (query.retrieve and query.sources):
            return _read(self.steps, query)
        from tts_rag.index import Index

        try:
            index = Index.build(query.sources, settings=self.steps.settings)
        except TTSRagError as error:
            return Reading.failed(str(error))
        with index:
            return _read(self.steps.with_index(index), Query(query.question))


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    try:
        for path in sorted(filter(Path.is_file, folder.rglob("[!.]*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check it.") from None
    return digest.hexdigest()


def _read(steps: Steps, query: Query) -> Reading:
    asked = query.question, query.sources, query.where
    plain, plain_effort = _attempt(functools.partial(steps.answer_unfiltered, *asked), Effort())
    # Without an LLM the filter finds that reading in the cache, and must still pay for it.
    head_start = Effort(0.0 if steps.llm else plain_effort.seconds)
    evidence, effort = _attempt(functools.partial(steps.gather, *asked), head_start)
    if not (prompter := steps.prompter):
        return Reading(plain, plain_effort, evidence, effort)

    def baseline(journal: Journal) -> Answer:
        corpus = steps.corpus(query.sources, query.where)
        return plain_rag(prompter, corpus, checked_question(query.question), journal)

    return Reading(plain, plain_effort, evidence, effort, *_attempt(baseline, Effort()))


def _attempt(step: Callable[[Journal], _Made], after: Effort) -> tuple[_Made | None, Effort]:
    """Run a step, and add what it takes to the effort so far."""
    journal = Journal(warnings=list(after.warnings), usage=after.usage)
    made, error = None, None
    start = time.perf_counter()
    try:
        made = step(journal)
    except TTSRagError as failure:
        error = str(failure)
    seconds = after.seconds + time.perf_counter() - start
    return made, Effort(seconds, journal.usage, tuple(journal.warnings), error)


def _graded(case: Case, answer: Answer | None, effort: Effort) -> Attempt:
    if answer is None:
        return Attempt(None, effort)
    return Attempt(answer, effort, grade_answer(case, answer))
