"""Whether two statements are about the same thing, judged without their values and without NLI."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tts_rag.evidence.clashes.gists import Gist
from tts_rag.evidence.clashes.vocabulary import Vocabulary, Word, words_of
from tts_rag.evidence.likeness import Embed

# The encoder carries both lists over to other languages.
_GENRES = (
    *("policy", "guide", "guideline", "handbook", "manual", "FAQ", "questions", "notes", "minutes"),
    *("meeting", "overview", "introduction", "information", "notice", "newsletter", "tips", "wiki"),
    *("rules", "regulations", "procedure", "standard", "draft", "final", "version", "new", "old"),
    *("general", "summary", "chat", "report", "company", "employee", "other"),
)
_PAPERWORK = (
    *("Version: X", "Date: X", "Last updated: X", "Valid from X", "Next review: X", "Page X of X"),
    *("This policy is valid from X.", "This document replaces the version of X.", "Author: X"),
    *("Owner: X", "Approved by: X", "Attendees: X", "Time: X", "The next meeting is on X."),
    *("See section X for details.", "Document number: X", "Sent: X", "Copyright X"),
)
_SAME_FORM = 0.9
_MET = 0.6
_IS_GENRE = 0.75
_IS_PAPERWORK = 0.72
_HEADING_WEIGHT, _TITLE_WEIGHT = 0.35, 0.25


class Subjects:
    def __init__(self, gists: Sequence[Gist], embed: Embed) -> None:
        self._gists, self._embed = gists, embed
        self._vocabulary = Vocabulary(((gist.blank, gist.language) for gist in gists), embed)
        self._meanings = embed([gist.blank for gist in gists])
        placed = (
            self._meanings
            + _HEADING_WEIGHT * self._embed_some([gist.heading for gist in gists])
            + _TITLE_WEIGHT * self._embed_some([gist.title for gist in gists])
        )
        self.vectors: NDArray[np.float32] = placed / np.linalg.norm(placed, axis=1, keepdims=True)
        self.terms = [[stem for _, stem in words_of(g.blank, g.language)] for g in gists]
        self._paperwork = (self._meanings @ embed(_PAPERWORK).T).max(axis=1)

    def is_paperwork(self, number: int) -> bool:
        """What a document says of itself, such as its date, is no claim about anything else."""
        return bool(self._paperwork[number] >= _IS_PAPERWORK)

    def meaning(self, one: int, other: int) -> float:
        """The cosine of the statements without their values."""
        return float(self._meanings[one] @ self._meanings[other])

    def likeness(self, one: int, other: int) -> float:
        """From 0 to 1: their meaning, alone and with titles and headings, and their rare words."""
        outer, inner = sorted((self._covered(one, other), self._covered(other, one)))
        placed = float(self.vectors[one] @ self.vectors[other])
        return 0.35 * self.meaning(one, other) + 0.2 * placed + 0.25 * inner + 0.2 * outer

    def swap_a_word(self, one: int, other: int) -> bool:
        own, theirs = set(self.terms[one]), set(self.terms[other])
        return len(own & theirs) > 1 and all(
            0 < len(rest) <= 2 for rest in (own - theirs, theirs - own)
        )

    def fill_one_form(self, one: int, other: int) -> bool:
        """Whether both are one line of a template, to which only their titles give a subject.

        "Invoices are payable within X" stands in every customer's contract.
        """
        own, theirs = set(self.terms[one]), set(self.terms[other])
        if len(own & theirs) < _SAME_FORM * len(own | theirs):
            return False
        for number, rival in ((one, other), (other, one)):
            gist, topic = self._gists[number], self._topic(self._gists[number])
            if not topic or self._vocabulary.found(topic, self._around(rival)).min() >= _MET:
                return False
            if self._vocabulary.found(topic, words_of(gist.blank, gist.language)).max() >= _MET:
                return False
        return True

    def _covered(self, one: int, other: int) -> float:
        gist = self._gists[one]
        words = words_of(gist.blank, gist.language)
        return self._vocabulary.share(words, gist.language, self._around(other)) if words else 0.0

    def _around(self, number: int) -> tuple[Word, ...]:
        gist = self._gists[number]
        texts = gist.blank, gist.heading, gist.title, gist.lead_in
        return tuple(word for text in texts for word in words_of(text, gist.language))

    def _topic(self, gist: Gist) -> list[Word]:
        """The words of its title that say more than what kind of document it is."""
        if not (words := words_of(gist.title, gist.language)):
            return []
        genre = (self._embed([word for word, _ in words]) @ self._embed(_GENRES).T).max(axis=1)
        return [word for word, cosine in zip(words, genre, strict=True) if cosine < _IS_GENRE]

    def _embed_some(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """An empty text has no direction."""
        vectors = np.zeros_like(self._meanings)
        if rows := [row for row, text in enumerate(texts) if text]:
            vectors[rows] = self._embed([texts[row] for row in rows])
        return vectors
