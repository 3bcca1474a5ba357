"""Reading each excerpt for its marks: a snippet whole, and a document line by line."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from itertools import chain, compress

from tts_rag.evidence.embedded.checks import checked, denials
from tts_rag.evidence.embedded.lines import FittingLine, best_lines, wording_odds
from tts_rag.evidence.embedded.marks import FAINTEST, Mark, candidates, titled
from tts_rag.evidence.embedded.yes_no import read_yes_or_no
from tts_rag.models.reader import Span
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Question
from tts_rag.runtime.memo import Memo

_FAINTEST_IN_LINE = -20.0
_READER_WEIGHT, _SUREST_READER = 0.4, 6.0  # in a chosen line, the reader is the second opinion
_BEYOND_DOUBT = 4.0
_RUNNER_UP = 3.0  # log-odds behind the best


def read_marks(
    toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]
) -> list[tuple[Mark, ...]]:
    """Return each excerpt's distinct answers, best first."""
    return _readings(toolkit, question)(excerpts)


@functools.lru_cache(maxsize=32)
def _readings(toolkit: Toolkit, question: Question) -> Memo[Excerpt, tuple[Mark, ...]]:
    """The drafter, the judge and the citation check ask about the same excerpts."""
    return Memo(functools.partial(_read, toolkit, question), size=256)


def _read(
    toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]
) -> list[tuple[Mark, ...]]:
    if toolkit.is_yes_no(question.text):
        return [tuple(read_yes_or_no(toolkit, question, excerpt)) for excerpt in excerpts]
    documents = [excerpt for excerpt in excerpts if excerpt.is_document]
    snippets = [excerpt for excerpt in excerpts if not excerpt.is_document]
    marks = dict(zip(snippets, _read_whole(toolkit, question, snippets), strict=True))
    marks |= zip(documents, _read_by_line(toolkit, question, documents), strict=True)
    return [marks[excerpt] for excerpt in excerpts]


def _spans(
    toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]
) -> dict[Excerpt, Sequence[Span]]:
    spans: dict[Excerpt, Sequence[Span]] = {}
    readers = [toolkit.reader(question.language, excerpt.language) for excerpt in excerpts]
    for reader in dict.fromkeys(readers):
        own = [excerpt for excerpt, its in zip(excerpts, readers, strict=True) if its is reader]
        read = reader.read_many([(question.text, titled(excerpt)) for excerpt in own])
        spans.update(zip(own, read, strict=True))
    return spans


def _read_by_line(
    toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]
) -> list[tuple[Mark, ...]]:
    chosen = best_lines(toolkit, question, excerpts)
    spans = _spans(toolkit, question, [line.window for lines in chosen for line in lines])
    read = {
        line: mark
        for line in chain(*chosen)
        for mark in candidates(question, line.window, spans[line.window], _FAINTEST_IN_LINE)[:1]
    }
    odds = {
        line: line.fit + _READER_WEIGHT * min(mark.log_odds, _SUREST_READER)
        for line, mark in read.items()
    }
    doubtful = [line for line in read if abs(odds[line]) < _BEYOND_DOUBT]
    by_wording = wording_odds(toolkit, question, [line.window for line in doubtful])
    for line, change in zip(doubtful, by_wording, strict=True):
        odds[line] += change
    heard = [line for line in read if odds[line] > FAINTEST]
    denied = set(compress(heard, denials(toolkit, question, [read[line] for line in heard])))

    def marks(lines: Sequence[FittingLine]) -> Iterator[Mark]:
        for line in sorted(filter(read.__contains__, lines), key=lambda line: -odds[line]):
            yield Mark(read[line].value, line.remark.quote, odds[line], line in denied)

    return [tuple(marks(lines)) for lines in chosen]


def _read_whole(
    toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]
) -> list[tuple[Mark, ...]]:
    spans = _spans(toolkit, question, excerpts)
    found = [(excerpt, candidates(question, excerpt, spans[excerpt])) for excerpt in excerpts]

    # These are checked whatever the checks say, so the models can take them in one batch.
    sure = [
        (mark, titled(excerpt))
        for excerpt, marks in found
        for mark in marks
        if mark.log_odds >= marks[0].log_odds - _RUNNER_UP
    ]
    checked(toolkit, question, sure)
    return [tuple(_leading(toolkit, question, excerpt, marks)) for excerpt, marks in found]


def _leading(
    toolkit: Toolkit, question: Question, excerpt: Excerpt, marks: Sequence[Mark]
) -> Iterator[Mark]:
    """Check the candidates in turn, until they fall far behind one that is not denied."""
    floor = FAINTEST
    for mark in marks:
        if mark.log_odds < floor:
            return
        [heard] = checked(toolkit, question, [(mark, titled(excerpt))])
        yield heard
        if not heard.denied:
            floor = max(floor, mark.log_odds - _RUNNER_UP)
