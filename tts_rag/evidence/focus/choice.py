"""From a question and where to look, to the excerpts that every later step reads."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tts_rag.evidence.focus import excerpts
from tts_rag.evidence.focus.named import named_document, pick_outline
from tts_rag.evidence.focus.passages import with_counterparts, with_scopes
from tts_rag.evidence.focus.points import pick_points
from tts_rag.evidence.focus.procedures import pick_procedures
from tts_rag.evidence.focus.shelf import GivenShelf, IndexShelf
from tts_rag.evidence.focus.sides import pick_sides
from tts_rag.evidence.focus.survey import Pick, Survey, excerpts_of, placed
from tts_rag.filing.trust import with_trust
from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Form, Question
from tts_rag.records import Source
from tts_rag.settings import Settings

if TYPE_CHECKING:
    from tts_rag.index import Index

Focus = tuple[Question, list[Excerpt]]

_SURVEYED = 64  # passages


def focus_on_index(
    question: str,
    index: Index,
    where: Mapping[str, Any] | None,
    settings: Settings,
    toolkit: Toolkit,
    journal: Journal,
) -> Focus:
    shelf = IndexShelf(index, where)
    survey = Survey(
        question, list(map(placed, shelf.search(question, _SURVEYED))), shelf, toolkit, settings
    )

    def best_passages() -> list[Excerpt]:
        return with_counterparts(excerpts.retrieve(survey.search, question, settings), survey)

    return _focus(survey, best_passages, journal)


def focus_on_sources(
    question: str, sources: Sequence[Source], settings: Settings, toolkit: Toolkit, journal: Journal
) -> Focus:
    """Every source gets an excerpt, if only an empty one, so that it gets a verdict."""
    found = excerpts.from_sources(sources, question, settings)
    pool = [(e.source, passage, e.language) for e in found for passage in e.passages]
    survey = Survey(question, pool, GivenShelf(sources, toolkit.embed), toolkit, settings)
    asked, chosen = _focus(survey, lambda: found, journal)
    by_id = {excerpt.source.id: excerpt for excerpt in chosen}
    return asked, [by_id.get(e.source.id) or dataclasses.replace(e, passages=()) for e in found]


def _focus(survey: Survey, best_passages: Callable[[], list[Excerpt]], journal: Journal) -> Focus:
    question = survey.question
    picks: list[Pick] = []
    if question.form == Form.STEPS:
        picks = pick_procedures(survey)
    elif question.form == Form.COMPARISON:
        picks = pick_sides(survey, journal)
    elif question.form == Form.SUMMARY:
        document = named_document(survey)
        question = dataclasses.replace(question, document=document.id if document else None)
        picks = pick_outline(document, survey, journal) if document else pick_points(survey)
    if picks or question.form == Form.SUMMARY:  # without a list or sides, a value may still answer
        return question, [
            dataclasses.replace(excerpt, source=with_trust(excerpt.source, survey.settings.trust))
            for excerpt in excerpts_of(picks)
        ]
    question = dataclasses.replace(question, form=Form.VALUE)
    return question, [with_scopes(excerpt, survey) for excerpt in best_passages()]
