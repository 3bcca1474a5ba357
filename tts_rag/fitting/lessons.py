"""A case as the pipeline sees it, and what its known answers say of each thing seen."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tts_rag.backends.local.reading import Reading, marked
from tts_rag.evaluation import leads
from tts_rag.evaluation.cases import FALSE, HONEST, Case
from tts_rag.evaluation.kinds import NO_ANSWER, CaseKind
from tts_rag.journal import Journal
from tts_rag.parts import Excerpt, Form, Question
from tts_rag.retrieve.context import widened
from tts_rag.retrieve.excerpts import language_in
from tts_rag.retrieve.ranking import Candidate
from tts_rag.retrieve.searching import Search
from tts_rag.steps import Steps
from tts_rag.text.markup import plain


@dataclass(frozen=True, slots=True)
class Read:
    excerpt: Excerpt
    reading: Reading
    answers: bool | None  # the words around the mark do, rightly or not; None: unknown
    exact: bool  # the mark is one of the answers


@dataclass(frozen=True, slots=True)
class Lesson:
    case: Case
    steps: Steps
    set_name: str

    @property
    def by_best_alone(self) -> bool:
        """The case tells whether any source answers, and not which."""
        return self.case.kind in (CaseKind.ANSWERABLE, *NO_ANSWER)

    @property
    def asks_yes_or_no(self) -> bool:
        return self.case.kind == CaseKind.YES_NO

    def without_its_answer(self) -> Lesson | None:
        """The same question, put to the rest of its index."""
        case = self.case
        if self.asks_yes_or_no or not case.documents or case.query.sources or case.query.where:
            return None
        where = {"not": {"id": [f"docs/{name}" for name in case.documents]}}
        query = dataclasses.replace(case.query, where=where)
        unanswerable = Case(case.id, case.position, query, kind=CaseKind.UNANSWERABLE)
        return dataclasses.replace(self, case=unanswerable)

    def candidates(self) -> list[Candidate]:
        query, steps = self.case.query, self.steps
        corpus = steps.corpus(query.sources, query.where)
        asked = Question(query.question, language_in(corpus, query.question))
        return Search(asked.text, asked, corpus, steps.toolkit, steps.settings).found

    def readings(self) -> tuple[Question, list[Read]]:
        """The likeliest comes first."""
        query = self.case.query
        question, excerpts = self.steps.retrieve(
            query.question, query.sources, query.where, Journal()
        )[0]
        by_value = excerpts if question.form == Form.VALUE else ()
        found = [read for excerpt in by_value for read in self._read(question, excerpt)]
        return question, sorted(found, key=lambda read: -read.reading.claim.confidence)

    def answers(self, source_id: str, text: str) -> bool | None:
        """Whether the text answers the question, rightly or not. None: the case does not tell."""
        case = self.case
        if self.by_best_alone:
            return case.kind == CaseKind.ANSWERABLE
        named = any(source_id.endswith(f"/{name}") for name in case.documents)
        if self.asks_yes_or_no:
            return named if case.documents else None
        label = case.labels.get(source_id)
        known = (*case.answers, *(case.wrong_answers if label == FALSE else ()))
        is_open = case.kind == CaseKind.OPEN
        holds = any(leads.covers(text, a) if is_open else leads.mentions(text, a) for a in known)
        by_chance = (case.documents and not named) or label not in (HONEST, FALSE, None)
        # Where others have labels, a source without one may well answer in words that are unknown.
        unknown = by_chance if holds else bool(case.labels) and label is None
        return None if unknown else holds

    def _read(self, question: Question, excerpt: Excerpt) -> Iterator[Read]:
        known = (*self.case.answers, *self.case.wrong_answers)
        for reading in marked(self.steps.toolkit, question, excerpt):
            claim = reading.claim
            passage = next(each for each in excerpt.passages if claim.sentence in each.text)
            around = f"{claim.value} {plain(widened(passage, claim.sentence, excerpt.language))}"
            exact = _is_one_of(str(claim.value), known)
            yield Read(excerpt, reading, self.answers(excerpt.source.id, around), exact)


def _is_one_of(value: str, answers: Sequence[str]) -> bool:
    return any(leads.mentions(value, answer) or leads.covers(answer, value) for answer in answers)
