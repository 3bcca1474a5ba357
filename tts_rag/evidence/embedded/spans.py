"""From a reader's raw spans to answering words and the sentence that holds them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import regex

from tts_rag.models.reader import Span
from tts_rag.parts import Excerpt
from tts_rag.records import Passage
from tts_rag.text.sentences import sentence_spans
from tts_rag.text.values.compare import read_value
from tts_rag.text.words import SPACELESS, content_words, word_spans

_FROM_LONE_BRACKET = regex.compile(r"^((?:[^()（）]|[(（][^()（）]*[)）])*+).*", regex.S)
_EDGE = regex.compile(r"^(?:[\s,;:!?，。；：、·\]|*_#]|[.-](?!\d))+|[\s,.;:!?，。；：、·\[|*_-]+$")


def separate(spans: Sequence[Span]) -> list[Span]:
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


def value_and_quote(excerpt: Excerpt, span: Span, offset: int) -> tuple[str, Passage] | None:
    """Tidy a span of `excerpt.text`, which starts at `offset`. None: it can be no answer."""
    for passage in excerpt.passages:
        start, end = span.start - offset, min(span.end - offset, len(passage.text))
        if 0 <= start < end:
            break
        offset += len(passage.text) + 1
    else:
        return None
    text, language = passage.text, excerpt.language
    paragraph_end = text.find("\n\n", start + 1, end)
    start, end = _whole_words(text, start, paragraph_end if paragraph_end > 0 else end)
    value = _EDGE.sub("", _FROM_LONE_BRACKET.sub(r"\1", text[start:end].lstrip("(（ ")))
    if not _names_something(value, language):
        return None
    sentences = sentence_spans(text, language)
    around = [(left, right) for left, right in sentences if left < end and start < right]
    quote = text[around[0][0] : around[-1][1]]
    if len(sentences) > 1 and around == sentences[:1] and _is_dateline(quote, language):
        return None
    return value, Passage(quote, passage.location)


def _is_dateline(first_sentence: str, language: str) -> bool:
    """A date that stands alone at the top says when the page was written."""
    text = first_sentence.strip(". …")
    return len(word_spans(text)) <= 3 and read_value(text, language).date is not None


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
    return bool(
        has_name or content_words(value, language) or read_value(value, language).quantities
    )
