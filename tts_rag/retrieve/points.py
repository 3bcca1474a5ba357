"""For a summary or a comparison: the sentences to tell, and those that may contradict them."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import regex

from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.records import Passage, Source
from tts_rag.retrieve.context import body_start, statement_spans
from tts_rag.retrieve.ranking import Candidate
from tts_rag.retrieve.searching import Search
from tts_rag.text.markup import plain
from tts_rag.text.sentences import QUESTION_MARKS
from tts_rag.text.values.names import name_words
from tts_rag.text.words import fold

_TOLD = 1900  # characters, shared by the sides of a comparison
_MOST_POINTS = 24  # of a named document
_MOST_PASSAGES = 300
_NOT_WORDS = regex.compile(r"[_.-]|\bv?\d+\b")


def points_of(sides: Sequence[Sequence[Candidate]], searches: Sequence[Search]) -> list[Candidate]:
    """Each side's best passages are told whole. The others only check them."""
    told: list[Candidate] = []
    checking: list[Candidate] = []
    for candidates, search in zip(sides, searches, strict=True):
        current = [each for each in candidates if not search.is_outdated(each)] or candidates
        room = whole = _TOLD // len(sides)
        for candidate in candidates:
            length = len(plain(candidate.passage.text))
            fits = length <= room or room == whole
            tells = fits and candidate in current and candidate.match.promising
            room -= length * tells
            (told if tells else checking).extend(_points(candidate))
    ranked = [point.matching(rank=rank) for rank, point in enumerate(told)]
    return [*ranked, *(point.matching(rank=None) for point in checking)]


def named_document(question: str, search: Search) -> Source | None:
    """The file, or the current edition of the title, that the question spells out."""
    asked = set(name_words(_NOT_WORDS.sub(" ", question), search.language))

    def fit(candidate: Candidate) -> tuple[bool, int, bool]:
        file = PurePosixPath(candidate.source.id)
        names = (_NOT_WORDS.sub(" ", name) for name in (candidate.source.title or "", file.stem))
        words = (set(name_words(name, search.language)) for name in names)
        shared = max(len(own) * (own <= asked) for own in words)
        return _names_file(question, candidate.source), shared, not search.is_outdated(candidate)

    best = max(search.found, key=fit, default=None)
    # One word is as likely a topic as a title.
    return best.source if best and (fit(best)[0] or fit(best)[1] > 1) else None


def checks_on(document: Source, question: str, found: Sequence[Candidate]) -> list[Candidate]:
    """Any page can take a topic for its title, so the other pages on it may contradict this one."""
    if _names_file(question, document):
        return []
    others = (each for each in found if each.match.promising and each.source.id != document.id)
    return [point.matching(rank=None) for each in others for point in _points(each)]


def _names_file(question: str, source: Source) -> bool:
    file = PurePosixPath(source.id)
    return bool(file.suffix) and fold(file.name) in fold(question)


def outline_of(
    source: Source, search: Search, toolkit: Toolkit, journal: Journal
) -> list[Candidate]:
    """From each stretch of the document, the sentence that is most like the others."""
    passages = search.corpus.passages(source.id)
    read = passages[:_MOST_PASSAGES]
    language = next(each.language for each in search.found if each.source.id == source.id)
    lines = [line for one in read for line in _points(Candidate(source, one, language))]
    if not lines:
        return []
    vectors = toolkit.embed([plain(line.passage.text) for line in lines])
    stretches = np.array_split(np.arange(len(lines)), min(_MOST_POINTS, len(lines)))
    chosen = [own[(vectors[own] @ vectors[own].mean(axis=0)).argmax()] for own in stretches]
    extent = f"its first {len(read)} of {len(passages)} passages, to {read[-1].location}"
    journal.warn(
        f"The summary of {source.id} is drawn from {'all of it' if read == passages else extent}: "
        f"{len(chosen)} of {len(lines)} sentences were chosen."
    )
    return [lines[at].matching(rank=rank) for rank, at in enumerate(chosen)]


def sentences_in(passage: Passage, language: str) -> list[Passage]:
    """Those that state something: no headings, and no questions."""
    body = passage.text[body_start(passage) :]
    texts = (body[start:end] for start, end in statement_spans(body, language))
    return [
        dataclasses.replace(passage, text=text)
        for text in texts
        if any(map(str.isalpha, said := plain(text).strip())) and not said.endswith(QUESTION_MARKS)
    ]


def _points(candidate: Candidate) -> list[Candidate]:
    sentences = sentences_in(candidate.passage, candidate.language)
    return [dataclasses.replace(candidate, passage=sentence) for sentence in sentences]
