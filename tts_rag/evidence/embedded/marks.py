"""What a source offers as its answer: the reader's spans, turned into values with quotes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

from tts_rag.evidence.embedded.toolkit import Toolkit
from tts_rag.evidence.parts import Excerpt, Question
from tts_rag.evidence.reading.reader import Span
from tts_rag.evidence.values.compare import compatible, read_value
from tts_rag.evidence.values.names import is_short_form, name_words
from tts_rag.records import Passage
from tts_rag.text.sentences import sentence_spans
from tts_rag.text.words import content_words, word_spans

YES, NO = "Yes", "No"

_FAINTEST = -9.0  # log-odds; a reader trained on whole paragraphs is too strict with snippets
_RUNNER_UP = 3.0  # log-odds behind the best
_ECHO_PENALTY = 8.0
_DENIED = 0.5
_ENTAILMENT_WEIGHT = float(__import__("os").environ.get("EW", 4))
_SURE_YES_OR_NO = 0.5
_SENTENCES_TRIED = 3
_EDGE = regex.compile(
    r"^[\s,.;:!?，。；：、·)）\]|*_#-]+(?<!-(?=\d))|[\s,.;:!?，。；：、·(（\[|*_-]+$"
)


@dataclass(frozen=True, slots=True)
class Mark:
    value: str
    quote: Passage
    log_odds: float
    denied: bool = False  # the sentence names the value only to reject it

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds / 3))


def read_marks(toolkit: Toolkit, question: Question, excerpt: Excerpt) -> list[Mark]:
    """Return the excerpt's distinct answers, best first."""
    if toolkit.is_yes_no(question.text):
        return _yes_or_no(toolkit, question, excerpt)
    heading = f"{excerpt.source.title}\n" if excerpt.source.title else ""
    spans = toolkit.reader(question.language, excerpt.language).read(
        question.text, heading + excerpt.text
    )
    found = [_mark(question, excerpt, span, len(heading)) for span in _separate(spans)]
    marks: list[Mark] = []
    floor = _FAINTEST
    for mark in sorted(filter(None, found), key=lambda mark: -mark.log_odds):
        value = read_value(mark.value, excerpt.language)
        repeated = any(compatible(value, read_value(m.value, excerpt.language)) for m in marks)
        if len(marks) < 3 and mark.log_odds >= floor and not repeated:
            marks.append(_checked(toolkit, question, mark))
            if not marks[-1].denied:
                floor = max(floor, mark.log_odds - _RUNNER_UP)
    return marks


def sentences_of(excerpt: Excerpt) -> list[Passage]:
    return [
        Passage(passage.text[start:end], passage.location)
        for passage in excerpt.passages
        for start, end in sentence_spans(passage.text, excerpt.language)
    ]


def _separate(spans: Sequence[Span]) -> list[Span]:
    """Keep the best span of each overlapping set, with the odds of all of them."""
    leaders: list[Span] = []
    for span in spans:
        for position, leader in enumerate(leaders):
            if span.start < leader.end and leader.start < span.end:
                odds = float(np.logaddexp(leader.log_odds, span.log_odds))
                leaders[position] = Span(leader.start, leader.end, odds)
                break
        else:
            leaders.append(span)
    return leaders


def _mark(question: Question, excerpt: Excerpt, span: Span, offset: int) -> Mark | None:
    for passage in excerpt.passages:
        start, end = span.start - offset, min(span.end - offset, len(passage.text))
        if 0 <= start < end:
            break
        offset += len(passage.text) + 1
    else:
        return None
    start, end = _whole_words(passage.text, start, end)
    value = _EDGE.sub("", passage.text[start:end])
    if not _names_something(value, excerpt.language):
        return None
    sentences = sentence_spans(passage.text, excerpt.language)
    around = [(left, right) for left, right in sentences if left < end and start < right]
    quote = Passage(passage.text[around[0][0] : around[-1][1]], passage.location)
    if (
        len(sentences) > 1
        and around == sentences[:1]
        and _is_dateline(quote.text, excerpt.language)
    ):
        return None
    echo = is_short_form(
        name_words(value, excerpt.language), name_words(question.text, question.language)
    )
    return Mark(value, quote, span.log_odds - (_ECHO_PENALTY if echo else 0))


def _is_dateline(first_sentence: str, language: str) -> bool:
    """A date that stands alone at the top says when the page was written."""
    text = first_sentence.strip(". …")
    return len(word_spans(text)) <= 3 and read_value(text, language).date is not None


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """A reader's token can be part of a word or number."""
    for left, right in word_spans(text):
        if not regex.match(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]", text[left]):
            start = left if left < start < right else start
            end = right if left < end < right and text[end] not in "'’" else end
    return start, end


def _names_something(value: str, language: str) -> bool:
    """ "Nobody" and "it" name nothing; "two" and "The Who" do."""
    has_name = value[1:] != value[1:].lower()
    return bool(
        has_name or content_words(value, language) or read_value(value, language).quantities
    )


def _checked(toolkit: Toolkit, question: Question, mark: Mark) -> Mark:
    """Take the entailment model's opinion: readers overlook negation."""
    sentence = mark.quote.text
    inference = toolkit.infer(sentence, f"{question.text} {mark.value}")
    # A sentence that is merely beside the point can contradict too, so a denial must be entailed.
    denials = (f"{question.text} Not {mark.value}.", f"It is not {mark.value}.")
    denied = inference.contradicts >= _DENIED and any(
        toolkit.infer(sentence, denial).entails >= _DENIED for denial in denials
    )
    bonus = _ENTAILMENT_WEIGHT * (inference.entails - 0.5)
    return Mark(mark.value, mark.quote, mark.log_odds + bonus, denied)


def _yes_or_no(toolkit: Toolkit, question: Question, excerpt: Excerpt) -> list[Mark]:
    """Read the question as a statement, against the sentences nearest to it."""
    sentences = [s for s in sentences_of(excerpt) if not s.text.endswith(("?", "？", "؟"))]
    if not sentences:
        return []
    nearness = toolkit.embed([s.text for s in sentences]) @ toolkit.embed([question.text])[0]
    statement = question.text.strip("¿?？؟ ") + "."
    readings = []
    for position in np.argsort(-nearness)[:_SENTENCES_TRIED]:
        inference = toolkit.infer(sentences[position].text, statement)
        readings += [(inference.entails, YES, position), (inference.contradicts, NO, position)]
    chance, value, position = max(readings, key=lambda reading: reading[0] * nearness[reading[2]])
    if chance < _SURE_YES_OR_NO or nearness[position] < 0.4:
        return []
    return [Mark(value, sentences[position], 3 * math.log(chance / max(1 - chance, 1e-4)))]
