"""The excerpts for an LLM: whole passages, chosen by rank alone. It tells their scope itself."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Form, Match, Question
from tts_rag.records import Hit, Passage, Source
from tts_rag.retrieve.corpus import Corpus, passage_of
from tts_rag.retrieve.excerpts import as_excerpts, computed, placed, procedures, with_lists
from tts_rag.retrieve.points import named_document
from tts_rag.retrieve.ranking import Candidate
from tts_rag.retrieve.searching import Search, says_something
from tts_rag.settings import Settings

_GROWN = 0.2  # of the best passage's relevance, from which one is grown to its list or procedure
_MOST_SUPERSEDED = 2  # sources for one part
_MOST_OF_A_DOCUMENT = 24  # passages


class _WholePassages(Search):
    def _parts(self, hit: Hit) -> list[tuple[Passage, Match]]:
        return [(passage_of(hit), Match())] if says_something(passage_of(hit)) else []


def retrieve_for_llm(
    question: Question, corpus: Corpus, toolkit: Toolkit, settings: Settings, journal: Journal
) -> tuple[Question, list[Excerpt]]:
    queries = question.queries or (question.text,)
    searches = [_WholePassages(q, question, corpus, toolkit, settings) for q in queries]
    parts = zip(searches, question.part_forms, strict=True)
    chosen = [each for search, form in parts for each in _chosen(search, form, settings, journal)]
    if question.form == Form.SUMMARY and (document := named_document(question.text, searches[0])):
        # The title may be only the question's topic, so the other pages are still read.
        question = dataclasses.replace(question, document=document.id)
        chosen = [*_across(document, searches[0], journal), *chosen]
    return question, as_excerpts(chosen, searches, settings, in_order=True)


def _chosen(search: Search, form: Form, settings: Settings, journal: Journal) -> list[Candidate]:
    best = placed(search, _GROWN, settings, reach=1 if form == Form.VALUE else 2)
    best = best if search.corpus.given else list(_with_few_superseded(best, search))
    steps = procedures(best, search) if form == Form.STEPS else None
    return [
        *(computed(Question(search.query, search.language), search, journal) or ()),
        *with_lists(best, search.corpus),
        *(_whole(each, search) for each in steps or ()),
    ]


def _whole(piece: Candidate, search: Search) -> Candidate:
    passages = search.corpus.passages(piece.source.id)
    holding = (passage for passage in passages if piece.passage.text in passage.text)
    return dataclasses.replace(piece, passage=next(holding, piece.passage))


def _with_few_superseded(candidates: Sequence[Candidate], search: Search) -> Iterator[Candidate]:
    """Each source costs a call. An old page is worth one only for words that no current one has."""
    known = {each.passage.text for each in candidates if not search.is_outdated(each)}
    read: set[str] = set()
    for each in candidates:
        if not search.is_outdated(each):
            yield each
        elif each.passage.text not in known and len(read | {each.source.id}) <= _MOST_SUPERSEDED:
            known.add(each.passage.text)
            read.add(each.source.id)
            yield each


def _across(document: Source, search: Search, journal: Journal) -> list[Candidate]:
    """The whole document, or passages spread evenly over it."""
    passages = list(filter(says_something, search.corpus.passages(document.id)))
    count = min(len(passages), _MOST_OF_A_DOCUMENT)
    if count < len(passages):
        journal.warn(
            f"The summary of {document.id} is drawn from {count} of its {len(passages)} passages."
        )
    language = next(each.language for each in search.found if each.source.id == document.id)
    return [
        Candidate(document, passages[at * len(passages) // count], language).matching(rank=at)
        for at in range(count)
    ]
