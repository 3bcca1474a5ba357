"""A first look at what a search finds, from which the question's scope is learnt."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tts_rag.evidence.asking.forms import form_of
from tts_rag.evidence.focus.shelf import Shelf, language_of, passage_of
from tts_rag.evidence.scopes.reader import Placed, ScopeReader
from tts_rag.filing.paths import is_document
from tts_rag.filing.scope import Scope
from tts_rag.filing.trust import with_trust
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Bearing, Excerpt, Form, Question
from tts_rag.records import Hit, Passage, Source
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language


@dataclass(frozen=True, slots=True)
class Pick:
    """Verbatim text that is to be read."""

    source: Source
    passage: Passage
    language: str
    bearing: Bearing


class Survey:
    def __init__(
        self,
        question: str,
        pool: Sequence[Placed],
        shelf: Shelf,
        toolkit: Toolkit,
        settings: Settings,
    ) -> None:
        self.shelf, self.toolkit, self.embed = shelf, toolkit, toolkit.embed
        self.settings = settings
        self.scopes = ScopeReader(pool, question)
        self.sentences = functools.cache(self.scopes.of_sentences)
        language = detect_language(question, likely={language for *_, language in pool})
        scope = self._relevant(Scope.of(tag for tag, _ in self.scopes.asked_in(question, language)))
        form = form_of(question, toolkit.embed, any(is_document(*each[:2]) for each in pool))
        if form == Form.VALUE and self._has_sides(scope):
            form = Form.COMPARISON
        self.question = Question(question, language, form, scope)

    def admits(self, hit: Hit) -> bool:
        """Whether any of its sentences could fall under the question's scope."""
        asked = self.question.scope
        return not asked or any(not own.differs(asked) for _, own in self.sentences(*placed(hit)))

    def search(self, query: str, k: int) -> list[Hit]:
        """Passages of other scopes take no place."""
        depth = k * 4 if self.question.scope else k
        return [hit for hit in self.shelf.search(query, depth) if self.admits(hit)][:k]

    def search_trusted(self, query: str, k: int) -> list[Hit]:
        """A source that never counts must not choose what the answer is made of."""
        hits = self.search(query, k * 2)
        return [hit for hit in hits if with_trust(hit.source, self.settings.trust).trust][:k]

    def _relevant(self, named: Scope) -> Scope:
        """A country in a question is its scope only if documents are filed by country."""
        in_use = self.scopes.in_use
        return Scope.of(
            tag for tag in named.tags if tag in in_use.tags or len(in_use.keys(tag.axis)) > 1
        )

    def _has_sides(self, scope: Scope) -> bool:
        return any(len(scope.keys(axis) & self.scopes.in_use.keys(axis)) > 1 for axis in scope.axes)


def placed(hit: Hit) -> Placed:
    return hit.source, passage_of(hit), language_of(hit.source, hit.text)


def excerpts_of(picks: Iterable[Pick]) -> list[Excerpt]:
    """One excerpt for each source, in the order of their first picks."""
    by_source: dict[str, list[Pick]] = {}
    for pick in dict.fromkeys(picks):
        by_source.setdefault(pick.source.id, []).append(pick)
    return [
        Excerpt(
            dataclasses.replace(own[0].source, text=""),
            tuple(pick.passage for pick in own),
            own[0].language,
            tuple(pick.bearing for pick in own),
        )
        for own in by_source.values()
    ]
