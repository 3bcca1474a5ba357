"""A source's text as passages that end at sentence boundaries and fit the encoder."""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterator

import regex

from tts_rag.encoding.encoder import Encoder, load_encoder
from tts_rag.records import Passage, Source
from tts_rag.text.languages import base_language, detect_language
from tts_rag.text.sentences import Span, sentence_spans

# An index records this. Change it with the splitting, so that updates split their sources again.
METHOD = "sentences-1"

_MOST_TOKENS = 256  # for encoders that take more: one vector blurs a longer passage
_HEADING_OR_CODE = regex.compile(
    r"^(?P<fence>```|~~~)(?s:.*?)^(?P=fence)|^ {0,3}#{1,6}[ \t]+(?P<heading>\S[^\n]*)", regex.M
)
_BLANK_LINE = regex.compile(r"\n[ \t\r]*\n")
_CUTS = [regex.compile(cut) for cut in (r"\n", r"[;:；：]\s|[；：]", r",\s|[，、،]", r"\s", r"\X")]


def split_passages(source: Source, encoder: Encoder | None = None) -> list[Passage]:
    """Return verbatim slices of the text, in order, each with its line and heading."""
    encoder = encoder or load_encoder()
    text = source.text
    language = base_language(source.language) if source.language else detect_language(text)
    passages = []
    line, counted = 1, 0
    for heading, section in _sections(text):
        for start, end in _pack(text, _sentences(text, section, language), encoder):
            line, counted = line + text.count("\n", counted, start), start
            location = f"line {line}, {heading}" if heading else f"line {line}"
            passages.append(Passage(text[start:end], location))
    return passages


def passage_limit(encoder: Encoder) -> int:
    return min(encoder.room, _MOST_TOKENS)


def headings(text: str) -> Iterator[tuple[str, Span]]:
    """Yield Markdown headings. A comment in a code block is not one."""
    for match in _HEADING_OR_CODE.finditer(text):
        if match["heading"]:
            yield regex.sub(r"\s#+$", "", match["heading"].strip()).strip(), match.span()


def _sections(text: str) -> Iterator[tuple[str | None, Span]]:
    """A heading stays with the text under it, and with a heading that follows directly."""
    name, start, body = None, 0, 0
    for heading, (begin, end) in headings(text):
        if text[body:begin].strip():
            yield name, (start, begin)
            start = begin
        name, body = heading[:80], end
    yield name, (start, len(text))


def _sentences(text: str, section: Span, language: str) -> list[Span]:
    start, end = section
    return [(start + a, start + b) for a, b in sentence_spans(text[start:end], language)]


def _pack(text: str, sentences: list[Span], encoder: Encoder) -> Iterator[Span]:
    """Paragraphs are kept apart, unless one is too short to be understood alone."""
    limit = passage_limit(encoder)
    counts = encoder.vocabulary.count([text[start:end] for start, end in sentences])
    first, tokens = 0, 0
    for number, (_, end) in enumerate(sentences):
        tokens += counts[number]
        last = number + 1 == len(sentences)
        if last or (
            tokens >= limit / 3 and _BLANK_LINE.search(text, end, sentences[number + 1][0])
        ):
            block = slice(first, number + 1)
            for span in _divide(sentences[block], counts[block], limit):
                yield from _fit(text, span, encoder)
            first, tokens = number + 1, 0


def _divide(sentences: list[Span], counts: list[int], limit: int) -> Iterator[Span]:
    """Make passages of like length, so that no stub is left at the end."""
    left = sum(counts)
    first, tokens = 0, 0
    for number, count in enumerate(counts):
        share = left / max(1, math.ceil(left / limit))
        if tokens and (tokens + count > limit or tokens + count / 2 > share):
            yield sentences[first][0], sentences[number - 1][1]
            first, left, tokens = number, left - tokens, 0
        tokens += count
    yield sentences[first][0], sentences[-1][1]


def _fit(text: str, span: Span, encoder: Encoder) -> Iterator[Span]:
    """Halve an overlong sentence at the best break near its middle."""
    start, end = span
    piece = text[start:end]
    start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
    if start >= end:
        return
    if end - start == 1 or encoder.vocabulary.count([text[start:end]])[0] <= passage_limit(encoder):
        yield start, end
        return
    middle = (start + end) // 2
    reach = min((end - start) // 4, 500)
    for pattern in _CUTS:
        if cuts := [cut.end() for cut in pattern.finditer(text, middle - reach, middle + reach)]:
            middle = cuts[min(bisect.bisect_left(cuts, middle), len(cuts) - 1)]
            break
    yield from _fit(text, (start, middle), encoder)
    yield from _fit(text, (middle, end), encoder)
