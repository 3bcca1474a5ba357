"""Sentence boundaries in any language, as offsets into the text."""

from __future__ import annotations

from collections.abc import Iterator

import regex
import sentencex

Span = tuple[int, int]

QUESTION_MARKS = ("?", "？", "؟")

# A line that was only wrapped: it ends without punctuation and no list item or heading follows.
_WRAP = regex.compile(r"(?<=[^\n]{45}[\w,])(?<!^[#|][^\n]*)\r?\n(?=[\p{L}(]|\d+[^.)\d])", regex.M)
# Thai and Lao end a sentence with a space, and also put one around numbers and foreign words.
_SPACE_AS_STOP = regex.compile(r"(?<=[\p{Thai}\p{Lao}]) +(?=[\p{Thai}\p{Lao}])")
# Ends that sentencex misses: a wide stop before a digit, a heading, a list item and a table row.
_MISSED_END = regex.compile(r"(?<=[。！？])(?=\s*\d)|\n(?<=^#[^\n]*\n)|\n(?= *[-*•|#])", regex.M)
# "in der 2. Klasse": the dot of a German ordinal ends no sentence.
_ORDINAL_DOT = regex.compile(r"(?<=\b(?i:de[mnrs]|die|das|[aiu]m|zu[mr]|vom) \d{1,2})\.(?= \w)")
_SHORTEST_UNMARKED_SENTENCE = 15


def sentence_spans(text: str, language: str = "en") -> list[Span]:
    """Return the start and end of each sentence, without the whitespace around it."""
    unwrapped = _WRAP.sub(lambda wrap: " " * len(wrap[0]), text)
    if language == "de":
        unwrapped = _ORDINAL_DOT.sub("\u00ba", unwrapped)
    spans: list[Span] = []
    position = 0
    segments = sentencex.segment(language, unwrapped)
    for piece in (piece for segment in segments for piece in _MISSED_END.split(segment)):
        if sentence := piece.strip():
            start = unwrapped.index(sentence, position)
            position = start + len(sentence)
            spans.extend(_split_at_spaces(text, start, position))
    return spans


def split_sentences(text: str, language: str = "en") -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text, language)]


def _split_at_spaces(text: str, start: int, end: int) -> Iterator[Span]:
    for gap in _SPACE_AS_STOP.finditer(text, start, end):
        if min(gap.start() - start, end - gap.end()) >= _SHORTEST_UNMARKED_SENTENCE:
            yield start, gap.start()
            start = gap.end()
    yield start, end
