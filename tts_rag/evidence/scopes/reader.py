"""Reading the scope of a passage, of a sentence in it, and of a question."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator

import regex

from tts_rag.evidence.scopes.cities import find_cities, place_words
from tts_rag.evidence.scopes.names import Label, Names
from tts_rag.evidence.scopes.periods import find_periods
from tts_rag.evidence.scopes.sections import Sections
from tts_rag.evidence.scopes.titles import scoping_titles
from tts_rag.filing.countries import Found, countries_in_path, find_countries
from tts_rag.filing.paths import is_document, path_of
from tts_rag.filing.scope import EVERYWHERE, Scope
from tts_rag.records import Passage, Source
from tts_rag.text.sentences import Span, sentence_spans

Placed = tuple[Source, Passage, str]  # with its language

_ROW_HEAD = regex.compile(
    r"^(?:[-*•] )?([^:;\n#]{1,40}: [^:;\n]{1,40}(?=;)|[^:;\n#]{1,40}(?=:))", regex.M
)
_OPENING = regex.compile(r"\W*(?:(?:\w+ )?(?:in|im|for|für|en)(?: the| den)? )?", regex.I)


class ScopeReader:
    """Names are learnt from `pool`, the passages that are to be compared, and the question."""

    def __init__(self, pool: Iterable[Placed], question: str = "") -> None:
        pool = [placed for placed in pool if is_document(*placed[:2])]
        labels = {label for placed in pool for label in _labels(*placed)}
        self._names = Names(labels, ((passage.text, language) for _, passage, language in pool))
        texts = [question, *(passage.text for _, passage, _ in pool)] if pool else []
        self._places = self._names.capitalised.union(*map(place_words, texts))
        self._is_plain = not pool
        self.named_in = functools.cache(self._named_in)
        self._asked = {tag.key for tag in self.named_in(question, "en").tags}
        self._sections = Sections(p for p in pool if not self._is_named(p[1].headings, p[2]))
        titled = {source.id: (source, language) for source, _, language in pool}.values()
        titles = {source.title for source, _ in titled}
        self._headlines = titles - scoping_titles(titled, self._find)
        filed = [self._of_label(label.text, label.language) for label in labels]
        filed += [self._sections.of(source, passage) for source, passage, _ in pool]
        self.in_use = Scope.of(tag for scope in filed for tag in scope.tags)

    def of_passage(self, source: Source, passage: Passage, language: str) -> Scope:
        """The scope that its path, title and headings give it."""
        scope = Scope()
        for part in path_of(source):
            scope = scope.narrowed(self._of_label(part, language))
        for label in filter(None, (source.title, *passage.headings)):
            scope = scope.narrowed(self._of_heading(label, language))
        return scope | self._sections.of(source, passage)

    def of_sentences(
        self, source: Source, passage: Passage, language: str
    ) -> list[tuple[Span, Scope]]:
        """Each sentence's scope. What one names holds to the end of its line."""
        outer = scope = self.of_passage(source, passage, language)
        scoped, previous = [], 0
        for start, end in sentence_spans(passage.text, language):
            if "\n" in passage.text[previous:start]:
                scope = outer
            if is_document(source, passage):
                named = self._of_sentence(passage.text[start:end], language, bool(path_of(source)))
                scope = scope.narrowed(named)
            scoped.append(((start, end), scope))
            previous = end
        return scoped

    def asked_in(self, question: str, language: str) -> list[Found]:
        """Return what a question names, and where."""
        return [*self._find(question, language), *self._sections.find(question, language)]

    def _is_named(self, headings: tuple[str, ...], language: str) -> bool:
        return any(self.named_in(heading, language) for heading in headings[-1:])

    def _find(self, text: str, language: str) -> list[Found]:
        if self._is_plain:
            return []
        found = (
            *find_countries(text, language),
            *find_cities(text, language, self._places),
            *self._names.find(text),
            *find_periods(text),
        )
        return sorted(found, key=lambda item: item[1])

    def _named_in(self, text: str, language: str) -> Scope:
        return Scope.of(tag for tag, _ in self._find(text, language))

    def _of_label(self, text: str, language: str) -> Scope:
        coded = () if text in self._headlines else countries_in_path(text, language)
        return self._of_heading(text, language) | Scope.of(coded)

    def _of_heading(self, text: str, language: str) -> Scope:
        return EVERYWHERE if text in self._headlines else self.named_in(text, language)

    def _of_sentence(self, text: str, language: str, in_file: bool) -> Scope:
        """A country in passing is no scope, unless documents here are filed by it."""
        return Scope.of(
            tag
            for tag, (start, _) in self._find(text, language)
            if tag in self.in_use.tags
            or (tag.key in self._asked and tag.axis in self.in_use.axes)
            or (in_file and _OPENING.fullmatch(text[:start]))
        )


def _labels(source: Source, passage: Passage, language: str) -> Iterator[Label]:
    path = path_of(source)
    for depth, part in enumerate(path):
        # Departments are sibling folders too, but do not hold files of one name.
        around = "/".join((*path[:depth], "*", *path[depth + 1 :]))
        yield Label(part, around, language, is_folder=depth + 1 < len(path))
    if source.title:
        yield Label(source.title, "", language)
    for depth, heading in enumerate(passage.headings):
        yield Label(heading, "/".join((source.id, *passage.headings[:depth])), language)
    for head in _ROW_HEAD.findall(passage.text):
        yield Label(head, source.id, language)
