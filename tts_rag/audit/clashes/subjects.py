"""Whether two statements are about the same thing, judged without their values and without NLI."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tts_rag.audit.clashes.gists import Gist
from tts_rag.audit.clashes.vocabulary import Cover, Vocabulary, Word, words_of
from tts_rag.encoding.encoder import unit
from tts_rag.text.values.mentions import Mention
from tts_rag.voting.copies import Embed

# The encoder carries both lists over to other languages.
_GENRES = (
    *("policy", "guide", "guideline", "handbook", "manual", "FAQ", "questions", "notes", "minutes"),
    *("meeting", "overview", "introduction", "information", "notice", "newsletter", "tips", "wiki"),
    *("rules", "regulations", "procedure", "standard", "draft", "final", "version", "new", "old"),
    *("general", "summary", "chat", "report", "company", "employee", "other"),
)
_OCCASIONS = (
    *("minutes", "meeting", "agenda", "report", "newsletter", "log", "ticket", "invoice", "order"),
    *("receipt", "Protokoll", "Bericht", "議事録", "報告"),
)
_PAPERWORK = (
    *("Version: X", "Date: X", "Last updated: X", "Valid from X", "Next review: X", "Page X of X"),
    *("This policy is valid from X.", "This document replaces the version of X.", "Author: X"),
    *("Owner: X", "Approved by: X", "Attendees: X", "Time: X", "The next meeting is on X."),
    *("See section X for details.", "Document number: X", "Sent: X", "Copyright X"),
)
_PEOPLE = (
    *("John Smith", "Sarah Williams", "Thomas Müller", "Katrin Hoffmann", "Kenji Tanaka"),
    *("María García", "Priya Sharma", "Ahmed Hassan", "Wei Chen", "Olga Ivanova", "Kwame Mensah"),
)
_IS_PERSON, _SAME_NAME = 0.36, 0.7
_MOST_SWAPPED = 2  # words
_SAME_FORM = 0.9
_MET = 0.6
_IS_GENRE = 0.75
_IS_PAPERWORK = 0.72
_SURROUNDINGS, _MOST_SURROUNDINGS, _LEAD_IN_WEIGHT = 1.4, 0.8, 0.4
_TERSE = 3  # words


class Subjects:
    def __init__(self, gists: Sequence[Gist], embed: Embed) -> None:
        self._gists = gists
        self._vocabulary = Vocabulary(((gist.blank, gist.language) for gist in gists), embed)
        self._embed = embed = self._vocabulary.vectors
        self._meanings = embed([gist.blank for gist in gists])
        self.terms = [[stem for _, stem in words_of(g.blank, g.language)] for g in gists]
        # The less a statement says itself, the more its surroundings say what it is about.
        lengths = np.array([max(len(terms), 1) for terms in self.terms])[:, None]
        weight = np.minimum(_SURROUNDINGS / lengths, _MOST_SURROUNDINGS)
        lead_ins = [g.lead_in * bool(n <= _TERSE) for g, n in zip(gists, lengths, strict=True)]
        self.vectors = unit(
            self._meanings
            + weight * self._embed_some([gist.heading or gist.title for gist in gists])
            + weight / 2 * self._embed_some([gist.title * bool(gist.heading) for gist in gists])
            + _LEAD_IN_WEIGHT * self._embed_some(lead_ins)
        )
        self._cover = functools.lru_cache(maxsize=2)(self._cover_of)
        self._paperwork = (self._meanings @ embed(_PAPERWORK).T).max(axis=1)

    def is_paperwork(self, number: int) -> bool:
        """What a document says of itself, such as its date, is no claim about anything else."""
        return bool(self._paperwork[number] >= _IS_PAPERWORK)

    def meaning(self, one: int, other: int) -> float:
        """The cosine of the statements without their values."""
        return float(self._meanings[one] @ self._meanings[other])

    def read_words(self, numbers: Iterable[int]) -> None:
        """Embed these statements' words in one go, which is much quicker than pair by pair."""
        if words := {word for number in numbers for word, _ in self._around(number)}:
            self._embed(sorted(words))

    def likeness(self, one: int, other: int) -> float:
        """From 0 to 1: their meaning under their headings, and the words that they share."""
        covers = self._cover(one, other), self._cover(other, one)
        outer, inner = sorted(cover.share for cover in covers)
        placed = float(self.vectors[one] @ self.vectors[other])
        # One word in common may be chance. Two or three seldom are, unless both have many others.
        in_common = 0.025 * (min(10, *(cover.weight for cover in covers)) - 5)
        if in_common > 0:
            in_common *= min(max(inner - 0.4, 0) / 0.2, 1)
        return min(0.55 * placed + 0.15 * inner + 0.3 * outer + in_common, 1.0)

    def overlap(self, one: int, other: int) -> float:
        """How much of the less covered statement's wording the other has."""
        return min(self._cover(one, other).share, self._cover(other, one).share)

    def differ_by_a_word(self, one: int, other: int) -> bool:
        """Sentences that match but for "standard" and "express" differ on purpose."""
        own, theirs = set(self.terms[one]), set(self.terms[other])
        if not own & theirs or len(own ^ theirs) > _MOST_SWAPPED + 1:
            return False
        return bool(self._cover(one, other).unmet and self._cover(other, one).unmet)

    def end_differently(self, one: int, other: int) -> bool:
        """Whether both say something else of one subject: "Drills are monthly", "... yearly"."""
        own, theirs = self.terms[one], self.terms[other]
        if not (own and theirs) or (own[0] not in theirs and theirs[0] not in own):
            return False
        rests = set(own) - set(theirs), set(theirs) - set(own)
        return all(0 < len(rest) <= _MOST_SWAPPED for rest in rests)

    def count_the_same(self, one: int, own: Mention, other: int, theirs: Mention) -> bool:
        """Whether a word beside one number, such as "desks", is met beside the other."""
        beside = []
        for gist, mention in ((self._gists[one], own), (self._gists[other], theirs)):
            before = words_of(gist.text[: mention.start], gist.language)
            beside.append((*before[-1:], *words_of(gist.text[mention.end :], gist.language)[:2]))
        return all(beside) and bool(self._vocabulary.found(*beside).max() >= _MET / 2)

    def are_two_people(self, names: Sequence[str]) -> bool:
        vectors = self._embed(names)
        personal = (vectors @ self._embed(_PEOPLE).T).max(axis=1).min()
        return bool(personal >= _IS_PERSON and vectors[0] @ vectors[1] < _SAME_NAME)

    def are_two_occasions(self, one: int, other: int) -> bool:
        """Two weeks' reports, or two meetings' minutes, each tell of their own time."""
        own, theirs = self._gists[one], self._gists[other]
        if own.title != theirs.title or not (words := words_of(own.title, own.language)):
            return False
        if own.day and own.day == theirs.day:
            return False
        return bool(
            self._vocabulary.found(words, [(w, w.lower()) for w in _OCCASIONS]).max() >= _IS_GENRE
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

    def _cover_of(self, one: int, other: int) -> Cover:
        gist = self._gists[one]
        words = words_of(gist.blank, gist.language)
        return self._vocabulary.cover(words, gist.language, self._around(other))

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
