"""A source's text as passages that end at sentence boundaries and fit the encoder."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import regex

from tts_rag.ingest.documents import Document
from tts_rag.ingest.locations import Locator
from tts_rag.ingest.outline import Section, items_and_rows, sections
from tts_rag.records import Passage, Source
from tts_rag.text.languages import base_language, detect_language
from tts_rag.text.sentences import Span, sentence_spans

if TYPE_CHECKING:
    from tts_rag.encoding.encoder import Encoder

# An index records this. Change it with the splitting, so that updates split their sources again.
METHOD = "sections-3"

_MOST_TOKENS = 256  # for encoders that take more: one vector blurs a longer passage
_COUNTED_AT_ONCE = 2000  # the tokenizer's results are large
_SEAM = 2  # tokens that joining two sentences may add, besides the space between them
_BLANK_LINE = regex.compile(r"\n[ \t\r]*\n")
_CUTS = [regex.compile(cut) for cut in (r"\n", r"[;:；：]\s|[；：]", r",\s|[，、،]", r"\s", r"\X")]


class _Piece(NamedTuple):
    """A sentence, list item or table row: it is cut only if it does not fit."""

    start: int
    end: int
    tokens: int


def split_passages(source: Source, encoder: Encoder | None = None) -> list[Passage]:
    """Return verbatim slices of the text, in order, each with its line and headings."""
    from tts_rag.encoding.encoder import load_encoder

    return split_document(Document(source, source.id), encoder or load_encoder())


def split_document(document: Document, encoder: Encoder) -> list[Passage]:
    return split_documents([document], encoder)[0]


def split_documents(documents: Sequence[Document], encoder: Encoder) -> list[list[Passage]]:
    """Split a batch, whose sentences go through the tokenizer together."""
    splitters = [_Splitter(document, encoder) for document in documents]
    counts = _count((text for splitter in splitters for text in splitter.texts()), encoder)
    return [list(splitter.passages(counts)) for splitter in splitters]


def passage_limit(encoder: Encoder) -> int:
    return min(encoder.room, _MOST_TOKENS)


class _Splitter:
    def __init__(self, document: Document, encoder: Encoder) -> None:
        self._text, self._encoder, self._limit = (
            document.source.text,
            encoder,
            passage_limit(encoder),
        )
        given = document.source.language
        self._language = base_language(given) if given else detect_language(self._text)
        self._locator = Locator(document)
        self._sections = [(part, list(self._spans(part))) for part in sections(self._text)]

    def texts(self) -> Iterator[str]:
        return (self._text[start:end] for _, spans in self._sections for start, end in spans)

    def passages(self, counts: Iterator[int]) -> Iterator[Passage]:
        """Take the token count of each of `texts` from `counts`."""
        for section, spans in self._sections:
            pieces = [piece for span in spans for piece in self._pieces(span, next(counts))]
            for block in self._blocks(pieces, section.body):
                for run in _divide(block, self._limit):
                    for start, end in self._fitted(run):
                        location = self._locator.locate(start, end, section)
                        yield Passage(self._text[start:end], location, section.trail)

    def _spans(self, section: Section) -> Iterator[Span]:
        if title := self._text[section.start : section.body].strip():
            start = self._text.index(title, section.start)
            yield start, start + len(title)
        position = section.body
        for start, end in items_and_rows(self._text, section.body, section.end):
            yield from self._sentences(position, start)
            yield start, end
            position = end
        yield from self._sentences(position, section.end)

    def _sentences(self, start: int, end: int) -> list[Span]:
        if not (prose := self._text[start:end]).strip():
            return []
        return [(start + a, start + b) for a, b in sentence_spans(prose, self._language)]

    def _pieces(self, span: Span, tokens: int) -> list[_Piece]:
        if tokens <= self._limit or len(spans := self._sentences(*span)) < 2:
            return [_Piece(*span, tokens)]
        counts = _count((self._text[start:end] for start, end in spans), self._encoder)
        return [_Piece(*span, count) for span, count in zip(spans, counts, strict=True)]

    def _blocks(self, pieces: list[_Piece], body: int) -> Iterator[list[_Piece]]:
        """Pages are kept apart, and so are paragraphs unless one is too short to stand alone."""
        first = tokens = 0
        for number, (piece, following) in enumerate(itertools.pairwise(pieces), start=1):
            tokens += piece.tokens
            if piece.end > body and (
                self._locator.moves_on(piece.start, following.start)
                or (
                    tokens >= self._limit / 3
                    and _BLANK_LINE.search(self._text, piece.end, following.start)
                )
            ):
                yield pieces[first:number]
                first, tokens = number, 0
        if pieces:
            yield pieces[first:]

    def _fitted(self, run: list[_Piece]) -> Iterator[Span]:
        """Only a run that is close to the limit is counted again, as a whole."""
        start, end = run[0].start, run[-1].end
        seams = sum(_SEAM + after.start - one.end for one, after in itertools.pairwise(run))
        if sum(piece.tokens for piece in run) + seams <= self._limit:
            yield start, end
        elif len(run) == 1:
            yield from _fit(self._text, (start, end), self._encoder)
        elif self._encoder.vocabulary.count([self._text[start:end]])[0] <= self._limit:
            yield start, end
        else:
            yield from self._fitted(run[: len(run) // 2])
            yield from self._fitted(run[len(run) // 2 :])


def _count(texts: Iterator[str], encoder: Encoder) -> Iterator[int]:
    while batch := list(itertools.islice(texts, _COUNTED_AT_ONCE)):
        yield from encoder.vocabulary.count(batch)


def _divide(pieces: list[_Piece], limit: int) -> Iterator[list[_Piece]]:
    """Make passages of like length, so that no stub is left at the end."""
    left = sum(piece.tokens for piece in pieces)
    first = tokens = 0
    for number, (_, _, count) in enumerate(pieces):
        share = left / max(1, math.ceil(left / limit))
        if tokens and (tokens + count > limit or tokens + count / 2 > share):
            yield pieces[first:number]
            first, left, tokens = number, left - tokens, 0
        tokens += count
    yield pieces[first:]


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
