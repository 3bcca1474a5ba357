"""What a source offers as its answer: the reader's spans, turned into values with quotes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tts_rag.evidence.embedded.spans import separate, value_and_quote
from tts_rag.evidence.embedded.toolkit import Toolkit
from tts_rag.evidence.parts import Excerpt, Question, Statement
from tts_rag.evidence.reading.reader import Span
from tts_rag.evidence.values.compare import compatible, read_value
from tts_rag.evidence.values.names import is_short_form, name_words
from tts_rag.records import Passage
from tts_rag.text.sentences import sentence_spans

YES, NO = "Yes", "No"

_FAINTEST = -9.0  # log-odds; a reader trained on whole paragraphs is too strict with snippets
_RUNNER_UP = 3.0  # log-odds behind the best
_ECHO_PENALTY = 8.0  # for an answer that only repeats words of the question
_DENIED, _FLATLY_DENIED = 0.5, 0.8
_ENTAILMENT_WEIGHT = 5.0  # log-odds that a sentence gains by entailing its answer
_ON_TOPIC = 0.55  # cosine with the question
_DISTANCE_WEIGHT = 50.0  # log-odds for each unit of cosine below that
_SURE_YES_OR_NO = 0.6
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


def read_marks(toolkit: Toolkit, question: Question, excerpt: Excerpt) -> list[Mark]:
    """Return the excerpt's distinct answers, best first."""
    if toolkit.is_yes_no(question.text):
        return _yes_or_no(toolkit, question, excerpt)
    heading = f"{excerpt.source.title}\n" if excerpt.source.title else ""
    spans = toolkit.reader(question.language, excerpt.language).read(
        question.text, heading + excerpt.text
    )
    found = [_mark(question, excerpt, span, len(heading)) for span in separate(spans)]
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


def _mark(question: Question, excerpt: Excerpt, span: Span, offset: int) -> Mark | None:
    if (found := value_and_quote(excerpt, span, offset)) is None:
        return None
    value, quote = found
    asked = name_words(question.text, question.language)
    echo = is_short_form(name_words(value, excerpt.language), asked)
    return Mark(value, quote, span.log_odds - (_ECHO_PENALTY if echo else 0))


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
