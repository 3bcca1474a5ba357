"""Stances without an LLM: by value where a claim has one, and by entailment otherwise."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import permutations

import numpy as np

from tts_rag.evidence.embedded.marking import read_marks
from tts_rag.evidence.embedded.marks import Mark, as_claim, sentences_of, titled
from tts_rag.evidence.embedded.subjects import about_different_things
from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.records import Stance
from tts_rag.scoring.table import Role
from tts_rag.text.values.compare import Value, compatible, read_value, same_figures
from tts_rag.text.values.quantities import gives_figures
from tts_rag.text.words import fold

_SAME_MEANING = 0.93  # cosine of two values; "Munich" and "Hamburg" reach 0.8
_RELATED = 0.4  # below this cosine, entailment is not worth asking about
_PHRASE_WORDS = 3  # a value this long that is no name can be reworded freely
_SENTENCE_WORDS = 7  # and one this long can differ from another without excluding it
_NEAR = {Role.ANSWER: 0.3, Role.CONTEXT: 0.6}  # cosine from which a sentence bears on a claim
_FACTS_JUDGED = 5
_REVERSED = 0.6  # the model is less sure of fragments than of sentences
_ENTAILED, _CONTRADICTED, _SPEAKS = 0.7, 0.9, 0.5


class ReadingJudge:
    def __init__(self, toolkit: Toolkit) -> None:
        self._toolkit = toolkit

    def judge(
        self,
        question: Question,
        excerpts: Sequence[Excerpt],
        claims: Sequence[Statement],
        journal: Journal,
    ) -> list[list[Stance]]:
        toolkit = self._toolkit
        hearings = [_Hearing(toolkit, question, excerpt, claims) for excerpt in excerpts]
        # What every hearing is sure to ask goes to the models first, in one batch for each.
        if any(map(_has_value, claims)):
            read_marks(toolkit, question, excerpts)
        if texts := [text for hearing in hearings for text in hearing.texts_to_compare()]:
            toolkit.embed(texts)
        for decoys in (False, True):  # a claim's inference says whether its decoy needs one
            toolkit.infer_many([pair for each in hearings for pair in each.inferences(decoys)])
        return [hearing.stances() for hearing in hearings]


def _has_value(claim: Statement) -> bool:
    subject = claim.negates or claim
    return subject.value is not None and subject.quote is not None


def _settled(own: Value, theirs: Value) -> Stance | None:
    """How two values stand to each other, where that needs no model."""
    if compatible(own, theirs):
        return Stance.SUPPORT
    figures = own.quantities and theirs.quantities
    differ = figures and (own.date or theirs.date or not same_figures(own, theirs))
    return Stance.CONTRADICT if differ else None


class _Hearing:
    """One source, asked about claim after claim."""

    def __init__(
        self, toolkit: Toolkit, question: Question, excerpt: Excerpt, claims: Sequence[Statement]
    ) -> None:
        self._toolkit, self._question, self._excerpt = toolkit, question, excerpt
        self._claims, self._text = claims, excerpt.text
        self._values_heard: dict[Statement, tuple[bool, bool]] = {}
        # The claims that are neither a value nor in this text word for word.
        self._open = [c for c in claims if not _has_value(c) and not self._holds(c.negates or c)]

    def texts_to_compare(self) -> list[str]:
        subjects = [(claim.negates or claim).text for claim in self._open]
        valued = [claim for claim in self._claims if _has_value(claim) and not claim.negates]
        pairs = (self._values(mark, claim) for claim in valued for mark in self._marks)
        values = [value.text for pair in pairs if not _settled(*pair) for value in pair]
        return values + (subjects and subjects + self._sentences)

    def inferences(self, decoys: bool) -> list[tuple[str, str]]:
        claims = (claim for claim in self._open if bool(claim.negates) == decoys)
        return [(premise, c.text) for c in claims if (premise := self._premise(c)) is not None]

    def stances(self) -> list[Stance]:
        return [self._stance(claim) for claim in self._claims]

    @cached_property
    def _marks(self) -> Sequence[Mark]:
        return read_marks(self._toolkit, self._question, [self._excerpt])[0]

    @cached_property
    def _sentences(self) -> list[str]:
        return [sentence.text for sentence in sentences_of(self._excerpt)] or [""]

    @cached_property
    def _nearest(self) -> dict[Statement, tuple[float, str]]:
        """For each open claim that is put to this text: the nearest sentence, and its cosine."""
        sentences, nearest = self._toolkit.embed(self._sentences), {}
        subjects = list(dict.fromkeys(claim.negates or claim for claim in self._open))
        vectors = self._toolkit.embed([subject.text for subject in subjects])
        for subject, vector in zip(subjects, vectors, strict=True):
            nearness = sentences @ vector
            nearest[subject] = float(nearness.max()), self._sentences[int(np.argmax(nearness))]
        # Only the other facts nearest to this text are put to it, or cost would grow as n².
        facts = [claim for claim in subjects if claim.role == Role.CONTEXT and claim.quote]
        for fact in sorted(facts, key=lambda fact: -nearest[fact][0])[_FACTS_JUDGED:]:
            del nearest[fact]
        return nearest

    def _premise(self, claim: Statement) -> str | None:
        """The sentence that bears on an open claim, if any does."""
        subject = claim.negates or claim
        nearness, sentence = self._nearest.get(subject, (-1.0, ""))
        if nearness < _NEAR[subject.role]:
            return None
        if claim.negates and subject.role == Role.CONTEXT:
            # A sentence that is silent on a fact is silent on its negation.
            inference = self._toolkit.infer(sentence, subject.text)
            return sentence if inference.entails + inference.contradicts >= _SPEAKS else None
        return sentence

    def _holds(self, claim: Statement) -> bool:
        return bool(claim.quote and claim.quote.text in self._text)

    def _stance(self, claim: Statement) -> Stance:
        subject = claim.negates or claim
        if not _has_value(claim):
            return self._by_entailment(claim, subject)
        if subject not in self._values_heard:
            self._values_heard[subject] = self._on_value(subject)
        asserts, excludes = self._values_heard[subject]
        # The negation is read off the text too: a source that hedges supports both.
        if claim.negates:
            asserts, excludes = excludes, asserts
        return Stance.SUPPORT if asserts else Stance.CONTRADICT if excludes else Stance.ABSTAIN

    def _on_value(self, claim: Statement) -> tuple[bool, bool]:
        """Return whether the source gives the claim's value, and whether it rules it out."""
        asserts = excludes = False
        for mark in self._marks:
            relation = self._relation(mark, claim)
            asserts |= relation == Stance.SUPPORT and not mark.denied
            if mark.denied:
                excludes |= relation == Stance.SUPPORT
            elif relation == Stance.CONTRADICT and not excludes:
                own = as_claim(mark, self._question, self._excerpt)
                excludes = not about_different_things(self._toolkit, self._question, own, claim)
        return asserts, excludes

    def _values(self, mark: Mark, claim: Statement) -> tuple[Value, Value]:
        own = read_value(mark.value, self._excerpt.language)
        return own, read_value(claim.value or "", claim.language)

    def _relation(self, mark: Mark, claim: Statement) -> Stance:
        own, theirs = self._values(mark, claim)
        if stance := _settled(own, theirs):
            reverses = stance == Stance.SUPPORT and self._reverses(own, theirs)
            return Stance.CONTRADICT if reverses else stance
        figures = bool(own.quantities and theirs.quantities)
        vectors = self._toolkit.embed([own.text, theirs.text])
        nearness = vectors[0] @ vectors[1]
        if nearness >= _SAME_MEANING and not figures:
            return Stance.SUPPORT
        length = min(len(own.words), len(theirs.words))
        phrases = length >= _PHRASE_WORDS and not (own.text.istitle() or theirs.text.istitle())
        if nearness < _RELATED or not (phrases or figures or own.language != theirs.language):
            return Stance.CONTRADICT
        lead = f"{self._question.text} " if phrases else ""
        entailed = False
        for premise, hypothesis in sorted(permutations((lead + own.text, lead + theirs.text))):
            if (stance := self._infer(premise, hypothesis)) == Stance.CONTRADICT:
                return stance
            entailed |= stance == Stance.SUPPORT
        if entailed:
            return Stance.SUPPORT
        return Stance.ABSTAIN if length >= _SENTENCE_WORDS else Stance.CONTRADICT

    def _reverses(self, one: Value, other: Value) -> bool:
        """Whether words around one value turn it over, as "not", "under" or "BC" can."""
        longer, shorter = sorted((one.text, other.text), key=lambda text: (-len(text), text))
        names = longer.istitle() and shorter.istitle() and not one.quantities
        if names or one.date or one.language != other.language or fold(longer) == fold(shorter):
            return False
        return self._toolkit.infer(longer, shorter).contradicts >= _REVERSED

    def _by_entailment(self, claim: Statement, subject: Statement) -> Stance:
        stance = self._entailment(claim, subject)
        if stance != Stance.SUPPORT or claim.negates:
            return stance
        # The model is lax about figures: it lets 1932 entail 1933.
        text = f"{self._excerpt.source.title or ''}\n{self._excerpt.text}"
        has_figures = gives_figures(text, self._excerpt.language, claim.text, claim.language)
        return stance if has_figures else Stance.ABSTAIN

    def _entailment(self, claim: Statement, subject: Statement) -> Stance:
        if self._holds(subject):
            return Stance.CONTRADICT if claim.negates else Stance.SUPPORT
        if (sentence := self._premise(claim)) is None:
            return Stance.ABSTAIN
        stance = self._infer(sentence, claim.text)
        if stance == Stance.ABSTAIN and subject.role == Role.ANSWER:  # it may span sentences
            return self._infer(titled(self._excerpt), claim.text)
        return stance

    def _infer(self, premise: str, hypothesis: str) -> Stance:
        inference = self._toolkit.infer(premise, hypothesis)
        if inference.entails >= _ENTAILED:
            return Stance.SUPPORT
        return Stance.CONTRADICT if inference.contradicts >= _CONTRADICTED else Stance.ABSTAIN
