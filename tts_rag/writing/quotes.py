"""Finding a witness's words, and numbering them as citations."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable

import regex

from tts_rag.ingest.outline import LIST_MARK
from tts_rag.records import Citation, Passage, Source
from tts_rag.text.markup import plain
from tts_rag.text.sentences import split_sentences
from tts_rag.text.words import fold, split_words
from tts_rag.writing.brief import Witness

_LIKE_A_MARKER = regex.compile(r"\[(\s*\d+(?:\s*[,–-]\s*\d+)*\s*)\]")


class Bibliography:
    def __init__(self, cited: Iterable[Citation] = ()) -> None:
        self._cited = list(cited)

    def mark(self, source: Source, quote: Passage) -> str:
        """Return the quote's marker, such as "[2]"."""
        return self.add(citation_of(0, source, quote))

    def add(self, citation: Citation) -> str:
        for known in self._cited:
            if (known.source_id, known.quote) == (citation.source_id, citation.quote):
                return f"[{known.marker}]"
        self._cited.append(dataclasses.replace(citation, marker=len(self._cited) + 1))
        return f"[{len(self._cited)}]"

    def adopt(self, text: str, citations: Iterable[Citation]) -> str:
        """Take over a text that was numbered on its own."""
        markers = {f"[{citation.marker}]": self.add(citation) for citation in citations}
        return _LIKE_A_MARKER.sub(lambda marker: markers.get(marker[0], marker[0]), text)

    @property
    def citations(self) -> tuple[Citation, ...]:
        return tuple(self._cited)


def citation_of(marker: int, source: Source, quote: Passage) -> Citation:
    date = str(source.date) if source.date else None
    return Citation(marker, source.id, quote.text, quote.location, source.title, date, source.url)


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
    """No markup, and a source's own "[9]" must not pass for a citation."""
    return _LIKE_A_MARKER.sub(r"⟦\1⟧", plain(text))


def one_line(text: str) -> str:
    return " ".join(as_text(text).split())


def unlisted(sentence: str) -> str:
    """A bare "2.1.3" stays, which may be a version or a date, and so does the minus in "– 5"."""
    if regex.match(r"– ?\d", sentence):
        return sentence
    return LIST_MARK.sub(lambda m: m[0] if m[0].strip()[-1].isdecimal() else "", sentence)
