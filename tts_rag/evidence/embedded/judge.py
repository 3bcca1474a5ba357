"""Stances without an LLM: by value where a claim has one, and by entailment otherwise."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tts_rag.evidence.embedded.marks import Mark, as_claim, read_marks, sentences_of
from tts_rag.evidence.embedded.subjects import about_different_things
from tts_rag.evidence.embedded.toolkit import Toolkit
from tts_rag.evidence.parts import Excerpt, Question, Statement
from tts_rag.evidence.values.compare import Value, compatible, read_value, same_figures
from tts_rag.evidence.values.quantities import gives_figures
from tts_rag.journal import Journal
from tts_rag.records import Stance
from tts_rag.scoring.table import Role
from tts_rag.text.words import fold

_SAME_MEANING = 0.93  # cosine of two values; "Munich" and "Hamburg" reach 0.8
_RELATED = 0.4  # below this cosine, entailment is not worth asking about
_PHRASE_WORDS = 3  # a value this long that is no name can be reworded freely
_SENTENCE_WORDS = 7  # and one this long can differ from another without excluding it
_NEAR = {Role.ANSWER: 0.3, Role.CONTEXT: 0.6}  # cosine from which a sentence bears on a claim
_FACTS_JUDGED = 5
_REVERSED = 0.6  # the model is less sure of fragments than of sentences
_ENTAILED, _CONTRADICTED = 0.7, 0.9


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
        return [_Hearing(self._toolkit, question, e).stances(claims) for e in excerpts]


class _Hearing:
    """One source, asked about claim after claim."""

    def __init__(self, toolkit: Toolkit, question: Question, excerpt: Excerpt) -> None:
        self._toolkit, self._question, self._excerpt = toolkit, question, excerpt

    @cached_property
    def _marks(self) -> list[Mark]:
        return read_marks(self._toolkit, self._question, self._excerpt)

    @cached_property
    def _sentences(self) -> list[str]:
        return [sentence.text for sentence in sentences_of(self._excerpt)] or [""]

    def stances(self, claims: Sequence[Statement]) -> list[Stance]:
        # Only the other facts nearest to this text are put to it, or cost would grow as n².
        facts = [c for c in claims if c.role == Role.CONTEXT and c.quote and not self._holds(c)]
        skipped = set(sorted(facts, key=lambda fact: -self._nearest(fact)[0])[_FACTS_JUDGED:])
        return [Stance.ABSTAIN if (c.negates or c) in skipped else self._stance(c) for c in claims]

    def _holds(self, claim: Statement) -> bool:
        return bool(claim.quote and claim.quote.text in self._excerpt.text)

    def _nearest(self, claim: Statement) -> tuple[float, str]:
        nearness = self._toolkit.embed(self._sentences) @ self._toolkit.embed([claim.text])[0]
        return float(nearness.max()), self._sentences[int(np.argmax(nearness))]

    def _stance(self, claim: Statement) -> Stance:
        subject = claim.negates or claim
        if subject.value is None or subject.quote is None:
            return self._by_entailment(claim, subject)
        asserts, excludes = self._on_value(subject)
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

    def _relation(self, mark: Mark, claim: Statement) -> Stance:
        own = read_value(mark.value, self._excerpt.language)
        theirs = read_value(claim.value or "", claim.language)
        if compatible(own, theirs):
            return Stance.CONTRADICT if self._reverses(own, theirs) else Stance.SUPPORT
        figures = bool(own.quantities and theirs.quantities)
        if figures and (own.date or theirs.date or not same_figures(own, theirs)):
            return Stance.CONTRADICT
        vectors = self._toolkit.embed([own.text, theirs.text])
        nearness = vectors[0] @ vectors[1]
        if nearness >= _SAME_MEANING and not figures:
            return Stance.SUPPORT
        length = min(len(own.words), len(theirs.words))
        phrases = length >= _PHRASE_WORDS and not (own.text.istitle() or theirs.text.istitle())
        if nearness < _RELATED or not (phrases or figures or own.language != theirs.language):
            return Stance.CONTRADICT
        lead = f"{self._question.text} " if phrases else ""
        both_ways = {
            self._infer(lead + a.text, lead + b.text) for a, b in ((own, theirs), (theirs, own))
        }
        if Stance.SUPPORT in both_ways and Stance.CONTRADICT not in both_ways:
            return Stance.SUPPORT
        compatible_sentences = length >= _SENTENCE_WORDS and Stance.CONTRADICT not in both_ways
        return Stance.ABSTAIN if compatible_sentences else Stance.CONTRADICT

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
        nearness, sentence = self._nearest(subject)
        if nearness < _NEAR[subject.role]:
            return Stance.ABSTAIN
        stance = self._infer(sentence, claim.text)
        if stance == Stance.ABSTAIN and subject.role == Role.ANSWER:  # it may span sentences
            title = self._excerpt.source.title
            return self._infer(
                f"{title}\n{self._excerpt.text}" if title else self._excerpt.text, claim.text
            )
        return stance

    def _infer(self, premise: str, hypothesis: str) -> Stance:
        inference = self._toolkit.infer(premise, hypothesis)
        if inference.entails >= _ENTAILED:
            return Stance.SUPPORT
        return Stance.CONTRADICT if inference.contradicts >= _CONTRADICTED else Stance.ABSTAIN
