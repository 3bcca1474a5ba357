"""The local backend: a reader drafts, and one fitted comparison judges and relates."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tts_rag.backends.local.entailing import stance_on
from tts_rag.backends.local.reading import Reading, readings_for
from tts_rag.backends.local.relating import RIVAL, SAME, relation
from tts_rag.backends.stances import StanceRelater
from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Form, Match, Question, Relations, Statement
from tts_rag.records import Passage, Stance
from tts_rag.retrieve.points import sentences_in
from tts_rag.scoring.table import Flags, Integers, Role
from tts_rag.text.markup import plain
from tts_rag.text.values.mentions import find_mentions
from tts_rag.voting.ballots import FIRM

_OTHER_FACTS = 2  # of one source
_LONGEST_FACT = 200  # characters


class LocalBackend:
    def __init__(self, toolkit: Toolkit) -> None:
        self._toolkit = toolkit

    def draft(
        self, question: Question, groups: Sequence[Sequence[Excerpt]], journal: Journal
    ) -> list[list[Statement]]:
        distinct = list(dict.fromkeys(excerpt for group in groups for excerpt in group))
        readings = dict(zip(distinct, self._readings(question, distinct), strict=True))
        return [[r.claim for e in group for r in readings[e] if not r.denied] for group in groups]

    def judge(
        self,
        question: Question,
        excerpts: Sequence[Excerpt],
        claims: Sequence[Statement],
        journal: Journal,
    ) -> list[list[Stance]]:
        return [[self._stance(question, excerpt, c) for c in claims] for excerpt in excerpts]

    def relate(
        self,
        question: Question,
        claims: Sequence[Statement],
        own: Flags,
        stances: Integers,
        journal: Journal,
    ) -> Relations:
        if not all(claim.extracted or claim.negates for claim in claims):
            by_stances = StanceRelater(self._toolkit.embed)
            return by_stances.relate(question, claims, own, stances, journal)
        pairs = list(combinations((at for at, claim in enumerate(claims) if not claim.negates), 2))
        # A source does not dispute itself: its sentences are about different things.
        apart = [(one, other) for one, other in pairs if (own[:, one] != own[:, other]).any()]
        valued = [(one, other) for one, other in pairs if claims[one].value]
        equal = self._related(question, claims, [*apart, *valued], SAME)
        equal |= np.eye(len(claims), dtype=bool)
        pooled = [
            _pooled(claim, claims, own & same) for claim, same in zip(claims, equal, strict=True)
        ]
        return Relations(equal, self._related(question, pooled, apart, RIVAL) & ~equal)

    def _related(
        self,
        question: Question,
        claims: Sequence[Statement],
        pairs: Sequence[tuple[int, int]],
        wanted: Stance,
    ) -> Flags:
        found = np.zeros((len(claims), len(claims)), dtype=bool)
        for one, other in pairs:
            found[one, other] = (
                relation(self._toolkit, question, claims[one], claims[other]) == wanted
            )
        return found | found.T

    def _readings(self, question: Question, excerpts: Sequence[Excerpt]) -> list[list[Reading]]:
        if question.form != Form.VALUE:
            return [list(map(Reading, _told(question, excerpt))) for excerpt in excerpts]
        read = zip(excerpts, readings_for(self._toolkit, question)(excerpts), strict=True)
        return [[*own, *map(Reading, _other_facts(excerpt, own))] for excerpt, own in read]

    def _stance(self, question: Question, excerpt: Excerpt, claim: Statement) -> Stance:
        subject = claim.negates or claim
        if not subject.extracted:
            return stance_on(self._toolkit, excerpt, claim)
        [readings] = self._readings(question, [excerpt])
        if any(reading.claim == subject and not reading.denied for reading in readings):
            asserts, excludes = True, False
        else:
            found = {
                (relation(self._toolkit, question, r.claim, subject), r.denied) for r in readings
            }
            asserts = (SAME, False) in found
            excludes = not found.isdisjoint({(SAME, True), (RIVAL, False)})
        if claim.negates:
            asserts, excludes = excludes, asserts
        return Stance.SUPPORT if asserts else Stance.CONTRADICT if excludes else Stance.ABSTAIN


def _pooled(claim: Statement, claims: Sequence[Statement], held: Flags) -> Statement:
    """Words that several sources give are likelier to answer than any one reading tells."""
    if not claim.value or claim.exactness < FIRM or held.any(axis=1).sum() < 2:
        return claim
    confidence, exactness = (
        float(1 - np.prod(1 - (held * chances).max(axis=1)))
        for chances in zip(*((each.confidence, each.exactness) for each in claims), strict=True)
    )
    return dataclasses.replace(claim, confidence=confidence, exactness=exactness)


def _told(question: Question, excerpt: Excerpt) -> list[Statement]:
    """Where more than a value is asked for, each sentence is a claim, or a procedure as a whole."""
    if question.form == Form.STEPS:
        return [_sentence(plain(excerpt.text), excerpt, *first) for first in excerpt.matched[:1]]
    return [_sentence(_line(each.text), excerpt, each, match) for each, match in excerpt.matched]


def _other_facts(excerpt: Excerpt, readings: Sequence[Reading]) -> list[Statement]:
    answering = " ".join(reading.claim.sentence for reading in readings[:1])
    return [fact for fact in facts_of(excerpt) if fact.sentence not in answering][:_OTHER_FACTS]


@functools.lru_cache(maxsize=1024)
def facts_of(excerpt: Excerpt) -> list[Statement]:
    """Its best passage's short sentences with a figure, on which peers can check the source."""
    best = sorted(excerpt.matched, key=lambda each: -each[1].relevance)
    return [
        Statement(text, excerpt.language, Role.CONTEXT, quote=each, scope=m.scope, extracted=True)
        for passage, m in best[: not excerpt.is_outdated]
        for each in sentences_in(passage, excerpt.language)
        if len(text := _line(each.text)) <= _LONGEST_FACT
        and text.endswith((".", "。", "!", "।"))
        and not text.endswith("..")
        and find_mentions(text, excerpt.language)
    ]


def _sentence(text: str, excerpt: Excerpt, quote: Passage, match: Match) -> Statement:
    return Statement(
        text,
        excerpt.language,
        confidence=match.relevance,
        quote=quote,
        basis=excerpt.text,
        scope=match.scope,
        rank=match.rank,
        extracted=True,
    )


def _line(text: str) -> str:
    return " ".join(plain(text).split())
