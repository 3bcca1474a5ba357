"""What a source offers as its answer: the reader's spans, turned into values with quotes."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tts_rag.evidence.embedded.lines import best_lines, line_fit, wording_odds
from tts_rag.evidence.embedded.spans import separate, value_and_quote
from tts_rag.evidence.embedded.toolkit import Toolkit
from tts_rag.evidence.parts import Excerpt, Question, Statement
from tts_rag.evidence.reading.reader import Span
from tts_rag.evidence.values.compare import compatible, read_value
from tts_rag.evidence.values.names import is_short_form, name_words
from tts_rag.records import Passage
from tts_rag.runtime.memo import Memo
from tts_rag.text.sentences import QUESTION_MARKS, sentence_spans

YES, NO = "Yes", "No"

_FAINTEST = -9.0  # log-odds; a reader trained on whole paragraphs is too strict with snippets
_FAINTEST_IN_LINE = -20.0
_READER_WEIGHT, _SUREST_READER = 0.4, 6.0  # in a chosen line, the reader is the second opinion
_BEYOND_DOUBT = 4.0
_MOST_MARKS = 3
_RUNNER_UP = 3.0  # log-odds behind the best
_ECHO_PENALTY = 8.0  # for an answer that only repeats words of the question
_DENIED, _FLATLY_DENIED = 0.5, 0.8
_ENTAILMENT_WEIGHT = 5.0  # log-odds that a sentence gains by entailing its answer
_ON_TOPIC = 0.55  # cosine with the question
_DISTANCE_WEIGHT = 50.0  # log-odds for each unit of cosine below that
_SURE_YES_OR_NO = 0.6
_YES_OR_NO_FIT = 2.0  # log-odds, for the reader that is not asked
_NEAR_YES_OR_NO = 0.45
_TEMPERATURE = 3.0  # a reader's own odds are far too sure
_SENTENCES_TRIED = 3


@dataclass(frozen=True, slots=True)
class Mark:
    value: str
    quote: Passage
    log_odds: float
    denied: bool = False  # the sentence names the value only to reject it

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds / _TEMPERATURE))


def read_marks(
    toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]
) -> list[tuple[Mark, ...]]:
    """Return each excerpt's distinct answers, best first."""
    return _readings(toolkit, question)(excerpts)


def as_claim(mark: Mark, question: Question, excerpt: Excerpt) -> Statement:
    return Statement(
        f"{question.text} → {' '.join(mark.value.split())}",
        excerpt.language,
        value=mark.value,
        confidence=mark.confidence,
        quote=mark.quote,
        basis=excerpt.text,
    )


def sentences_of(excerpt: Excerpt) -> list[Passage]:
    return [
        Passage(passage.text[start:end], passage.location)
        for passage in excerpt.passages
        for start, end in sentence_spans(passage.text, excerpt.language)
    ]


@functools.lru_cache(maxsize=32)
def _readings(toolkit: Toolkit, question: Question) -> Memo[Excerpt, tuple[Mark, ...]]:
    """The drafter, the judge and the citation check ask about the same excerpts."""
    return Memo(functools.partial(_read, toolkit, question), size=256)


def _read(
    toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]
) -> list[tuple[Mark, ...]]:
    if toolkit.is_yes_no(question.text):
        return [tuple(_yes_or_no(toolkit, question, excerpt)) for excerpt in excerpts]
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
    windows = [
        [(line.window, line.fit) for line in lines]
        for lines in best_lines(toolkit, question, excerpts)
    ]
    spans = _spans(toolkit, question, [window for own in windows for window, _ in own])

    def marks(window: Excerpt, fit: float) -> Iterator[Mark]:
        for mark in _candidates(question, window, spans[window], _FAINTEST_IN_LINE)[:1]:
            odds = fit + _READER_WEIGHT * min(mark.log_odds, _SUREST_READER)
            if abs(odds) < _BEYOND_DOUBT:
                odds += wording_odds(toolkit, question, window)
            denied = odds > _FAINTEST and _denials(toolkit, question, [mark])[0]
            yield Mark(mark.value, window.passages[0], odds, denied)

    found = ([mark for window in own for mark in marks(*window)] for own in windows)
    return [tuple(sorted(own, key=lambda mark: -mark.log_odds)) for own in found]


def _read_whole(
    toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]
) -> list[tuple[Mark, ...]]:
    spans = _spans(toolkit, question, excerpts)
    found = [(excerpt, _candidates(question, excerpt, spans[excerpt])) for excerpt in excerpts]

    # These are checked whatever the checks say, so the models can take them in one batch.
    sure = [
        (mark, titled(excerpt))
        for excerpt, marks in found
        for mark in marks
        if mark.log_odds >= marks[0].log_odds - _RUNNER_UP
    ]
    _checked(toolkit, question, sure)
    return [tuple(_leading(toolkit, question, excerpt, marks)) for excerpt, marks in found]


def titled(excerpt: Excerpt) -> str:
    return f"{excerpt.source.title}\n{excerpt.text}" if excerpt.source.title else excerpt.text


def _candidates(
    question: Question, excerpt: Excerpt, spans: Sequence[Span], faintest: float = _FAINTEST
) -> list[Mark]:
    """The reader's likeliest distinct values, best first."""
    offset = len(titled(excerpt)) - len(excerpt.text)
    found = [_mark(question, excerpt, s, offset) for s in separate(spans) if s.log_odds >= faintest]
    marks: list[Mark] = []
    for mark in sorted(filter(None, found), key=lambda mark: -mark.log_odds):
        if len(marks) == _MOST_MARKS or mark.log_odds < faintest:
            break
        value = read_value(mark.value, excerpt.language)
        if not any(compatible(value, read_value(m.value, excerpt.language)) for m in marks):
            marks.append(mark)
    return marks


def _leading(
    toolkit: Toolkit, question: Question, excerpt: Excerpt, candidates: Sequence[Mark]
) -> Iterator[Mark]:
    """Check the candidates in turn, until they fall far behind one that is not denied."""
    floor = _FAINTEST
    for mark in candidates:
        if mark.log_odds < floor:
            return
        [checked] = _checked(toolkit, question, [(mark, titled(excerpt))])
        yield checked
        if not checked.denied:
            floor = max(floor, mark.log_odds - _RUNNER_UP)


def _answered(question: Question, mark: Mark) -> tuple[str, str]:
    return mark.quote.text, f"{question.text} {mark.value}"


def _mark(question: Question, excerpt: Excerpt, span: Span, offset: int) -> Mark | None:
    if (found := value_and_quote(excerpt, span, offset)) is None:
        return None
    value, quote = found
    asked = name_words(question.text, question.language)
    echo = is_short_form(name_words(value, excerpt.language), asked)
    return Mark(value, quote, span.log_odds - (_ECHO_PENALTY if echo else 0))


def _checked(toolkit: Toolkit, question: Question, found: Sequence[tuple[Mark, str]]) -> list[Mark]:
    """Take second opinions on marks in texts: a reader overlooks negation, and a text's topic."""
    if not found:
        return []
    marks = [mark for mark, _ in found]
    inferences = toolkit.infer_many([_answered(question, mark) for mark in marks])
    bonuses = _ENTAILMENT_WEIGHT * (np.array([each.entails for each in inferences]) - 0.5)
    [asked] = toolkit.embed([question.text])
    nearness = (toolkit.embed([mark.quote.text for mark in marks]) * asked).sum(axis=1)
    far = np.flatnonzero(nearness < _ON_TOPIC)
    around = (toolkit.embed([found[at][1] for at in far.tolist()]) * asked).sum(axis=1)
    nearness[far] = np.maximum(nearness[far], around)
    changes = bonuses - _DISTANCE_WEIGHT * np.maximum(_ON_TOPIC - nearness, 0)
    denials = _denials(toolkit, question, marks)
    return [
        Mark(mark.value, mark.quote, mark.log_odds + float(change), denied)
        for mark, change, denied in zip(marks, changes, denials, strict=True)
    ]


def _denials(toolkit: Toolkit, question: Question, marks: Sequence[Mark]) -> list[bool]:
    """A sentence that is merely beside the point can contradict too, so a denial is entailed."""

    def entailing(lead: str, chance: float, asked: Sequence[Mark]) -> set[Mark]:
        inferences = toolkit.infer_many([(m.quote.text, f"{lead} {m.value}.") for m in asked])
        return {m for m, its in zip(asked, inferences, strict=True) if its.entails >= chance}

    answers = toolkit.infer_many([_answered(question, mark) for mark in marks])
    doubted = {m: its for m, its in zip(marks, answers, strict=True) if its.entails < _DENIED}
    denied = entailing("It is not", _FLATLY_DENIED, list(doubted))
    opposed = [m for m, its in doubted.items() if its.contradicts >= _DENIED and m not in denied]
    denied |= entailing(f"{question.text} Not", _DENIED, opposed)
    return [mark in denied for mark in marks]


def _yes_or_no(toolkit: Toolkit, question: Question, excerpt: Excerpt) -> list[Mark]:
    """Read the question as a statement, against the sentences nearest to it."""
    sentences = [s for s in sentences_of(excerpt) if not s.text.endswith(QUESTION_MARKS)]
    if not sentences:
        return []
    # Each is read alone, and failing that after the one before it, which may say what "it" is.
    alone = [sentence.text for sentence in sentences]
    led = [
        f"{before} {text}".strip()
        for before, text in pairwise([excerpt.source.title or "", *alone])
    ]
    statement = question.text.strip("¿?？؟ ") + "."
    for premises in (alone, led):
        nearness = toolkit.embed(premises) @ toolkit.embed([question.text])[0]
        for position in np.argsort(-nearness)[:_SENTENCES_TRIED]:
            if nearness[position] < _NEAR_YES_OR_NO:
                break
            inference = toolkit.infer(premises[position], statement)
            chance, value = max((inference.entails, YES), (inference.contradicts, NO))
            if chance >= _SURE_YES_OR_NO:
                log_odds = _TEMPERATURE * math.log(chance / max(1 - chance, 1e-4))
                if excerpt.is_document:  # the model finds a "no" in many a sentence near the topic
                    log_odds = min(log_odds, line_fit(toolkit, question, excerpt) + _YES_OR_NO_FIT)
                return [Mark(value, sentences[position], log_odds)]
    return []
