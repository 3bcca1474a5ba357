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
_WINDOW, _LOOK_AHEAD = 5000, 1000  # characters


def sentence_spans(text: str, language: str = "en") -> list[Span]:
    """Return the start and end of each sentence, without the whitespace around it."""
    unwrapped = _WRAP.sub(lambda wrap: " " * len(wrap[0]), text)
    if language == "de":
        unwrapped = _ORDINAL_DOT.sub("\u00ba", unwrapped)
    spans: list[Span] = []
    position = 0
    segments = _segments(unwrapped, language)
    for piece in (piece for segment in segments for piece in _MISSED_END.split(segment)):
        if sentence := piece.strip():
            start = unwrapped.index(sentence, position)
            position = start + len(sentence)
            spans.extend(_split_at_spaces(text, start, position))
    return spans


def split_sentences(text: str, language: str = "en") -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text, language)]


def _segments(text: str, language: str) -> Iterator[str]:
    """sentencex takes quadratic time in a paragraph's length, so it is shown a window at a time."""
    start, width = 0, _WINDOW
    while len(text) - start > width:
        window = text[start : start + width]
        settled = window.rfind("\n\n")
        if settled > 0:
            yield from sentencex.segment(language, window[:settled])
        else:
            settled = 0
            for segment in sentencex.segment(language, window):
                end = window.index(segment, settled) + len(segment)
                if end > width - _LOOK_AHEAD:  # a quotation may close beyond the window
                    break
                yield segment
                settled = end
        start, width = start + settled, _WINDOW if settled else width + width // 2
    yield from sentencex.segment(language, text[start:])


def _split_at_spaces(text: str, start: int, end: int) -> Iterator[Span]:
    for gap in _SPACE_AS_STOP.finditer(text, start, end):
        if min(gap.start() - start, end - gap.end()) >= _SHORTEST_UNMARKED_SENTENCE:
            yield start, gap.start()
            start = gap.end()
    yield start, end
