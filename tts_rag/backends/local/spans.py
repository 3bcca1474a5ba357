"""From a reader's raw spans to answering words and the sentence that holds them."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from tts_rag.models.reader import Span
from tts_rag.records import Passage, Source
from tts_rag.retrieve.context import body_start, in_context, statement_spans
from tts_rag.text.markup import plain, unmark
from tts_rag.text.sentences import QUESTION_MARKS
from tts_rag.text.values.compare import read_value
from tts_rag.text.words import SPACELESS, content_words, word_spans

_FROM_LONE_BRACKET = regex.compile(r"^((?:[^()（）]|[(（][^()（）]*[)）])*+).*", regex.S)
_EDGE = regex.compile(
    r"^(?:[\s,;:!?，。；：、·\]|*_#›]|[.+-](?!\d))+|[\s,.;:!?，。；：、·\[|*_›-]+$"
)


@dataclass(frozen=True, slots=True)
class Mark:
    value: str
    quote: Passage  # the verbatim sentence, or the first one under a heading that answers
    log_odds: float  # of all the spans that overlap it
    share: float  # of those odds, for these very words
    in_heading: bool


def marks_in(source: Source, passage: Passage, language: str, spans: Sequence[Span]) -> list[Mark]:
    """Tidy the spans of the passage as it stands in its context. The best comes first."""
    marks = (_mark(source, passage, language, *found) for found in _separate(spans))
    return sorted(filter(None, marks), key=lambda mark: -mark.log_odds)


def _separate(spans: Sequence[Span]) -> Iterator[tuple[Span, float]]:
    """Yield the best span of each overlapping set, and the log-odds of all of them."""
    groups: list[list[Span]] = []
    for span in spans:
        group = next((g for g in groups if span.start < g[0].end and g[0].start < span.end), None)
        if group is None:
            groups.append(group := [])
        group.append(span)
    for group in groups:
        yield group[0], float(np.logaddexp.reduce([span.log_odds for span in group]))


def _mark(source: Source, passage: Passage, language: str, span: Span, odds: float) -> Mark | None:
    text, marked = in_context(source, passage), passage.text[body_start(passage) :]
    body = unmark(marked)
    offset = len(text) - len(body.text)
    start, end = _whole_words(text, span.start, span.end)
    start = offset if start < offset < end else start
    words = text[start:end].lstrip().partition("\n\n")[0].partition(" › ")[0]
    value = _EDGE.sub("", _FROM_LONE_BRACKET.sub(r"\1", words.lstrip("(（ ")))
    if not _names_something(value, language):
        return None
    at = body.text.find(value, max(start - offset, 0))
    if at < 0 and not any(value in plain(name) for name in (source.title or "", *passage.headings)):
        return None
    left, right = body.source_span(at, at + len(value)) if at >= 0 else (0, 1)
    # A question asserts nothing, so the sentence after it stands in.
    sentences = statement_spans(marked, language)
    stated = [(a, b) for a, b in sentences if not plain(marked[a:b]).endswith(QUESTION_MARKS)]
    after = [(a, b) for a, b in stated if left < b]
    around = [(a, b) for a, b in after if a < right] or after[:1]
    if not around or (len(sentences) > 1 and _is_dateline(marked[: around[-1][1]], language)):
        return None
    quote = dataclasses.replace(passage, text=marked[around[0][0] : around[-1][1]])
    return Mark(value, quote, odds, float(np.exp(span.log_odds - odds)), at < 0)


def _is_dateline(opening: str, language: str) -> bool:
    """A date that stands alone at the top says when the page was written."""
    text = opening.strip(". …")
    return len(word_spans(text)) <= 3 and read_value(text, language).is_day


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """A reader's token can be part of a word or number."""
    for left, right in word_spans(text):
        if not SPACELESS.match(text[left]):
            start = left if left < start < right else start
            end = right if left < end < right and text[end] not in "'’" else end
    return start, end


def _names_something(value: str, language: str) -> bool:
    """Words such as "nobody" and "it" name nothing; "two" and "The Who" do."""
    has_name = value[1:] != value[1:].lower()
    return bool(has_name or content_words(value, language) or read_value(value, language).mentions)
