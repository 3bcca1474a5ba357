"""What a source offers as its answer: the reader's spans, turned into values with quotes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tts_rag.evidence.embedded.spans import separate, value_and_quote
from tts_rag.models.reader import Span
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.records import Passage
from tts_rag.text.sentences import sentence_spans
from tts_rag.text.values.compare import compatible, read_value
from tts_rag.text.values.names import is_short_form, name_words

FAINTEST = -9.0  # log-odds; a reader trained on whole paragraphs is too strict with snippets
_MOST_MARKS = 3
_ECHO_PENALTY = 8.0  # for an answer that only repeats words of the question
TEMPERATURE = 3.0  # a reader's own odds are far too sure


@dataclass(frozen=True, slots=True)
class Mark:
    value: str
    quote: Passage
    log_odds: float
    denied: bool = False  # the sentence names the value only to reject it

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds / TEMPERATURE))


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


def titled(excerpt: Excerpt) -> str:
    return f"{excerpt.source.title}\n{excerpt.text}" if excerpt.source.title else excerpt.text


def candidates(
    question: Question, excerpt: Excerpt, spans: Sequence[Span], faintest: float = FAINTEST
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


def _mark(question: Question, excerpt: Excerpt, span: Span, offset: int) -> Mark | None:
    if (found := value_and_quote(excerpt, span, offset)) is None:
        return None
    value, quote = found
    asked = name_words(question.text, question.language)
    echo = is_short_form(name_words(value, excerpt.language), asked)
    return Mark(value, quote, span.log_odds - (_ECHO_PENALTY if echo else 0))
