"""Finding a witness's words, and numbering them as citations."""

from __future__ import annotations

import regex

from tts_rag.records import Citation, Passage, Source
from tts_rag.text.sentences import split_sentences
from tts_rag.text.words import fold, split_words
from tts_rag.writing.brief import Witness

_LIKE_A_MARKER = regex.compile(r"\[(\s*\d+(?:\s*[,–-]\s*\d+)*\s*)\]")


class Bibliography:
    def __init__(self) -> None:
        self._cited: dict[tuple[str, str], Citation] = {}

    def mark(self, source: Source, quote: Passage) -> str:
        """Return the quote's marker, such as "[2]"."""
        new = Citation(len(self._cited) + 1, source.id, quote.text, quote.location, source.title)
        return f"[{self._cited.setdefault((source.id, quote.text), new).marker}]"

    @property
    def citations(self) -> tuple[Citation, ...]:
        return tuple(self._cited.values())


def quote_of(witness: Witness) -> Passage:
    """The sentence that the claim was read from, or else the source's nearest to it."""
    statement, excerpt = witness.statement, witness.excerpt
    for passage in excerpt.passages:
        if statement.quote and statement.quote.text in passage.text:
            return Passage(statement.quote.text, passage.location)
    value, claim = (set(split_words(fold(t))) for t in (statement.value or "", statement.text))

    def overlap(sentence: Passage) -> tuple[int, int]:
        words = set(split_words(fold(sentence.text)))
        return len(words & value), len(words & claim)

    sentences = (
        Passage(sentence, passage.location)
        for passage in excerpt.passages
        for sentence in split_sentences(passage.text, excerpt.language)
    )
    return max(sentences, key=overlap)


def as_text(text: str) -> str:
    """A source's own "[9]" must not pass for a citation."""
    return _LIKE_A_MARKER.sub(r"⟦\1⟧", text)


def one_line(text: str) -> str:
    return " ".join(as_text(text).split())
