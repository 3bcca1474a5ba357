"""What a source offers as its answer: the reader's spans, turned into values with quotes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from tts_rag.evidence.embedded.toolkit import Toolkit
from tts_rag.evidence.parts import Excerpt, Question, Statement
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
_DENIED, _FLATLY_DENIED = 0.5, 0.8
_ENTAILMENT_WEIGHT = (
    5.0  # log-odds between a sentence that entails its answer and one that does not
)
_ON_TOPIC = 0.55  # cosine with the question
_DISTANCE_WEIGHT = 50.0  # log-odds for each unit of cosine below that
_SURE_YES_OR_NO = 0.6
_NEAR_YES_OR_NO = 0.45
_TEMPERATURE = 3.0  # a reader's own odds are far too sure
_SENTENCES_TRIED = 3
# Up to the first bracket that lacks its partner.
_BALANCED = regex.compile(r"(?:[^()（）]|[(（][^()（）]*[)）])*")
_EDGE = regex.compile(r"^(?:[\s,;:!?，。；：、·\]|*_#]|[.-](?!\d))+|[\s,.;:!?，。；：、·\[|*_-]+$")


@dataclass(frozen=True, slots=True)
class Mark:
    value: str
    quote: Passage
    log_odds: float
    denied: bool = False  # the sentence names the value only to reject it

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds / _TEMPERATURE))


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
            marks.append(_checked(toolkit, question, mark, heading + excerpt.text))
            if not marks[-1].denied:
                floor = max(floor, mark.log_odds - _RUNNER_UP)
    return marks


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
    paragraph_end = passage.text.find("\n\n", start + 1, end)
    start, end = _whole_words(passage.text, start, paragraph_end if paragraph_end > 0 else end)
    value = _EDGE.sub("", _BALANCED.match(passage.text[start:end].lstrip("(（ "))[0])  # type: ignore[index]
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


def _checked(toolkit: Toolkit, question: Question, mark: Mark, text: str) -> Mark:
    """Take second opinions: a reader overlooks negation, and what the text is about."""
    sentence = mark.quote.text
    inference = toolkit.infer(sentence, f"{question.text} {mark.value}")

    def entails(hypothesis: str, chance: float) -> bool:
        return toolkit.infer(sentence, hypothesis).entails >= chance

    # A sentence that is merely beside the point can contradict too, so a denial must be entailed.
    denied = inference.entails < _DENIED and (
        entails(f"It is not {mark.value}.", _FLATLY_DENIED)
        or (
            inference.contradicts >= _DENIED
            and entails(f"{question.text} Not {mark.value}.", _DENIED)
        )
    )
    bonus = _ENTAILMENT_WEIGHT * (inference.entails - 0.5)
    nearness = (toolkit.embed([sentence, text]) @ toolkit.embed([question.text])[0]).max()
    penalty = _DISTANCE_WEIGHT * max(_ON_TOPIC - float(nearness), 0)
    return Mark(mark.value, mark.quote, mark.log_odds + bonus - penalty, denied)


def _yes_or_no(toolkit: Toolkit, question: Question, excerpt: Excerpt) -> list[Mark]:
    """Read the question as a statement, against the sentences nearest to it."""
    sentences = [s for s in sentences_of(excerpt) if not s.text.endswith(("?", "？", "؟"))]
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
                return [Mark(value, sentences[position], log_odds)]
    return []
