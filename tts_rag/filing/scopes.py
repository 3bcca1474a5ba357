"""Reading the scope of a passage, of a sentence in it, and of a question.

A wrong scope hides the answer or lets a lie escape the vote, so a doubtful one is not given.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import regex

from tts_rag.filing.cities import find_cities
from tts_rag.filing.countries import Found, countries_in_path, find_countries
from tts_rag.filing.days import days_of_files, find_days
from tts_rag.filing.names import read_name
from tts_rag.filing.paths import is_document, path_of
from tts_rag.filing.scope import COUNTRY, EVERYWHERE, Scope, Tag
from tts_rag.filing.sections import Sections
from tts_rag.filing.siblings import LONGEST_NAME, WORD, Label, Names, Spelling, Text
from tts_rag.records import Passage, Source
from tts_rag.text.languages import detect_language
from tts_rag.text.sentences import Span, sentence_spans
from tts_rag.text.words import fold, stop_words

Placed = tuple[Source, Passage, str]  # with its language

# "Japan: 8 days", "Country: Japan; Limit: 8"
_BEFORE_ROW_HEAD = regex.compile(r"\W*(?:[^:;\n]{1,40}: )?")
_AFTER_ROW_HEAD = regex.compile(r"\W{0,2}[:;|：]")


class ScopeReader:
    """Scopes are learnt from `pool`, the passages that are to be compared, and the question."""

    def __init__(self, pool: Iterable[Placed], question: str = "") -> None:
        self._pool = pool = [placed for placed in pool if is_document(*placed[:2])]
        spoken = {language for *_, language in pool}
        language = detect_language(question, likely=spoken) if question and pool else "en"
        self._spelling = Spelling((passage.text, code) for _, passage, code in pool)
        self._in_question = Spelling([(question, language)])
        labels: dict[Label, list[Text]] = defaultdict(list)
        for source, passage, code in pool:
            path = path_of(source)
            title = [Label(source.title, "", code)] if path and source.title else []
            for label in (*_path_labels(path, code), *title):
                labels[label].append((passage.text, code))
        placeless = {k: v for k, v in labels.items() if not self._find_places(k.text, k.language)}
        self._names = Names(placeless, self._spelling, self._in_question)
        self._days = days_of_files(((s, code) for s, _, code in pool), question, language)
        self.named_in = functools.cache(self._named_in)
        self._of_heading = functools.cache(self._read_heading)
        self._of_path = functools.cache(self._read_path)
        headings = {label for placed in pool for label in _headings(*placed)}
        self._twinned = self._differing_in_scope([*labels, *headings])
        self._filed = {t for s, _, code in pool for t in self._of_path(path_of(s), code).tags}
        self._sections = Sections(
            placed
            for placed in pool
            if not any(map(self._of_heading, list(_headings(*placed))[-1:]))
        )
        self.in_use = Scope.of(tag for placed in pool for tag in self.of_passage(*placed).tags)
        self._asked = Scope.of(tag for tag, _ in self.asked_in(question, language))

    def of_passage(self, source: Source, passage: Passage, language: str) -> Scope:
        """The scope that its path, title and headings give it."""
        scope = self._of_path(path_of(source), language)
        if source.title and path_of(source):
            scope = scope.narrowed(self._of_title(Label(source.title, "", language)))
        for heading in _headings(source, passage, language):
            scope = scope.narrowed(self._of_heading(heading))
        return scope | self._sections.of(source, passage) | self._days.get(source.id, EVERYWHERE)

    def of_sentences(
        self, source: Source, passage: Passage, language: str
    ) -> list[tuple[Span, Scope]]:
        """Each sentence's scope. What one names holds to the end of its line."""
        outer = scope = self.of_passage(source, passage, language)
        scoped, previous = [], 0
        for start, end in sentence_spans(passage.text, language):
            if "\n" in passage.text[previous:start]:
                scope = outer
            if path_of(source):
                scope = scope.narrowed(self._of_sentence(passage.text[start:end], language))
            scoped.append(((start, end), scope))
            previous = end
        return scoped

    def asked_in(self, question: str, language: str) -> list[Found]:
        """Return what a question names, and where."""
        days = find_days(question, language) if self._days else []
        return [*self._find(question, language), *days, *self._sections.find(question)]

    def asked(self, question: str, language: str) -> Scope:
        """What a question names is its scope only if documents are filed that way."""
        return Scope.of(
            tag
            for tag, _ in self.asked_in(question, language)
            if tag in self.in_use.tags or self._is_missing(tag)
        )

    def _is_missing(self, tag: Tag) -> bool:
        """Whether its siblings have pages and it has none: Japan's rule is not Brazil's."""
        if any(tag.axis in scope.axes for scope in self._days.values()):
            return True
        return len(self.in_use.keys(tag.axis)) > 1 and not any(
            tag in self.named_in(passage.text, language).tags for _, passage, language in self._pool
        )

    def _find(self, text: str, language: str) -> list[Found]:
        if not self._pool:
            return []
        found = [*self._find_places(text, language), *self._names.find(text)]
        return sorted(found, key=lambda item: item[1])

    def _find_places(self, text: str, language: str) -> list[Found]:
        def is_name(word: str) -> bool:
            written = word in self._spelling.capital or word in self._in_question.capital
            return written and not self._spelling.is_plain(word)

        return [*find_countries(text, language), *find_cities(text, language, is_name)]

    def _named_in(self, text: str, language: str) -> Scope:
        return Scope.of(tag for tag, _ in self._find(text, language))

    def _differing_in_scope(self, labels: Sequence[Label]) -> set[Label]:
        """Those with a sibling in which only the place or name differs."""
        frames: dict[tuple[str, ...], dict[Label, Scope]] = defaultdict(dict)
        for label in labels:
            if scope := self.named_in(label.text, label.language):
                frames[label.around, *self._rest(label)][label] = scope
        return {label for f in frames.values() if len(set(f.values())) > 1 for label in f}

    def _rest(self, label: Label) -> list[str]:
        """Its words besides the places and names."""
        text = label.text
        for _, (start, end) in self._find(text, label.language):
            text = text[:start] + " " * (end - start) + text[end:]
        return WORD.findall(fold(text))

    def _is_terse(self, label: Label) -> bool:
        """As "Handbook Japan" is. "Notes from Jordan" only mentions a country."""
        rest = [word for word in self._rest(label) if not word.isdigit()]
        return len(rest) <= LONGEST_NAME and stop_words(label.language).isdisjoint(rest)

    def _read_path(self, path: tuple[str, ...], language: str) -> Scope:
        scope = EVERYWHERE
        for label in _path_labels(path, language):
            found = self._names_in(label)
            if label in self._twinned or self._is_terse(label):
                found |= Scope.of(countries_in_path(label.text, language))
                found |= self.named_in(label.text, language)
            scope = scope.narrowed(found)
        return scope

    def _of_title(self, label: Label) -> Scope:
        named = self.named_in(label.text, label.language)
        if label in self._twinned:
            return named
        filed = (tag for tag in named.tags if tag in self._filed and self._is_terse(label))
        return self._names_in(label) | Scope.of(filed)

    def _names_in(self, label: Label) -> Scope:
        named = self.named_in(label.text, label.language)
        return named.on(named.axes - {COUNTRY})

    def _read_heading(self, label: Label) -> Scope:
        scope = self.named_in(label.text, label.language)
        return scope if scope and (label in self._twinned or not self._rest(label)) else EVERYWHERE

    def _of_sentence(self, text: str, language: str) -> Scope:
        """A country in passing is no scope, unless documents here are filed by it."""
        # One day's minutes may speak of the day that is asked for.
        days = Scope.of(tag for tag, _ in find_days(text, language)) if self._days else EVERYWHERE
        return (EVERYWHERE if days.differs(self._asked) else days.on(self._asked.axes)) | Scope.of(
            tag
            for tag, (start, end) in self._find(text, language)
            if (tag.axis in self.in_use.axes and tag in (*self._asked.tags, *self.in_use.tags))
            or (_BEFORE_ROW_HEAD.fullmatch(text, 0, start) and _AFTER_ROW_HEAD.match(text, end))
        )


def _path_labels(path: tuple[str, ...], language: str) -> Iterator[Label]:
    for depth, part in enumerate(path[:-1]):
        # Departments are sibling folders too, but do not hold files of one name.
        listed = depth > 0 and read_name(path[depth - 1]).is_collection
        around = "/".join((*path[:depth], "*", *(() if listed else path[depth + 1 :])))
        yield Label(part, around, language, is_folder=True, in_collection=listed)
    if path:
        yield Label(path[-1], "/".join((*path[:-1], "*")), language)


def _headings(source: Source, passage: Passage, language: str) -> Iterator[Label]:
    for depth, heading in enumerate(passage.headings):
        if heading != source.title and (depth or path_of(source)):
            yield Label(heading, "/".join((source.id, *passage.headings[:depth])), language)
