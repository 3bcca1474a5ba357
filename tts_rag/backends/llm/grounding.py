"""Holding an LLM's claim to its source: the quote must be in it, and so must the subject."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

import regex
from rapidfuzz import fuzz

from tts_rag.backends.llm.prompting import heading_of
from tts_rag.parts import Excerpt
from tts_rag.records import Passage
from tts_rag.text.markup import unmark
from tts_rag.text.sentences import Span, sentence_spans
from tts_rag.text.words import fold, split_words, stems

_ALIKE = 90  # percent: models mend typos and drop a bracket as they copy
_GAP = regex.compile(r"…|\.{3}|\n")
_FIGURE = regex.compile(r"\d+")


def find_quote(quote: str, excerpts: Sequence[Excerpt]) -> tuple[Excerpt, int, Passage] | None:
    """Return the excerpt, the passage's position in it, and the source's own whole sentences.

    A quote that leaves words out, or runs over passages, is found by its longest piece there is.
    """
    for piece in dict.fromkeys([quote, *sorted(_GAP.split(quote), key=len, reverse=True)]):
        found = [
            (likeness, excerpt, at, span)
            for excerpt in excerpts
            for at, passage in enumerate(excerpt.passages)
            for likeness, span in _places(piece, passage.text)
        ]
        if found:
            _, excerpt, at, span = max(found, key=lambda each: each[0])
            return excerpt, at, _sentences_over(span, excerpt.passages[at], excerpt.language)
    return None


def borne_out(about: str, excerpt: Excerpt) -> str:
    """The subject, less any words that its path, title, headings and text do not have."""
    headings = (heading for passage in excerpt.passages for heading in passage.headings)
    place = regex.sub(r"[_./]", " ", heading_of(excerpt))
    known = stems(split_words(fold(" ".join((place, *headings, excerpt.text)))))
    words = split_words(about)
    kept = [word for word in words if stems([fold(word)]) <= known]
    return " ".join(about.split() if kept == words else kept)


def _places(quote: str, text: str) -> Iterator[tuple[float, Span]]:
    """Only letters and digits are compared, with the text's markup and without it."""
    wanted, _ = _letters(quote, range(len(quote)))
    shown = unmark(text)
    for letters, places in (_letters(text, range(len(text))), _letters(shown.text, shown.places)):
        found = fuzz.partial_ratio_alignment(wanted, letters, score_cutoff=_ALIKE)
        if not (wanted and found) or 100 * len(letters) < _ALIKE * len(wanted):
            continue
        span = places[found.dest_start], places[found.dest_end - 1] + 1
        if _figures(quote) <= _figures(text[max(span[0] - 8, 0) : span[1] + 8]):
            yield found.score, span


def _letters(text: str, places: Sequence[int]) -> tuple[str, list[int]]:
    pairs = zip(text, places, strict=True)
    kept = [(letter, place) for own, place in pairs for letter in fold(own) if letter.isalnum()]
    return "".join(letter for letter, _ in kept), [place for _, place in kept]


def _figures(text: str) -> set[str]:
    return set(_FIGURE.findall(fold(text)))


def _sentences_over(span: Span, passage: Passage, language: str) -> Passage:
    spans = sentence_spans(passage.text, language)
    touched = [(start, end) for start, end in spans if start < span[1] and span[0] < end] or [span]
    return dataclasses.replace(passage, text=passage.text[touched[0][0] : touched[-1][1]])
