"""Relations that are read off stances: a user's judge's, or the local one's on an LLM's claims."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz, process

from tts_rag.journal import Journal
from tts_rag.parts import Question, Relations, Statement
from tts_rag.scoring.table import CONTRADICT, SUPPORT, Flags, Floats, Integers, Role, linked
from tts_rag.text.words import fold
from tts_rag.voting.copies import Embed
from tts_rag.voting.wordings import alike_pairs

_SAME_FRAME = 0.6


@dataclass(frozen=True, slots=True)
class StanceRelater:
    """Claims are equal when each one's holders support the other, and rivals when each one's
    holders contradict the other. One side's word is enough where only the value differs."""

    embed: Embed

    def relate(
        self,
        question: Question,
        claims: Sequence[Statement],
        own: Flags,
        stances: Integers,
        journal: Journal,
    ) -> Relations:
        roles = np.array([claim.role for claim in claims], dtype=np.int64)
        comparable = (roles[:, None] == roles) & (roles != Role.DECOY)
        supports, contradicts = stances == SUPPORT, stances == CONTRADICT
        frames = _resemblance([_frame(claim) for claim in claims], claims, self.embed)
        texts = _resemblance([claim.text for claim in claims], claims, self.embed)
        agreed = _through_nearest(own, supports, np.where(comparable, texts, -np.inf))
        opposed = _through_nearest(own, contradicts, np.where(comparable, frames, -np.inf))

        told_apart = linked(supports.T, contradicts)
        refuted = opposed & opposed.T & ~agreed & ~agreed.T
        equal = (alike_pairs(claims) & ~refuted) | (agreed & agreed.T & ~told_apart & ~told_apart.T)
        valued = np.array([claim.value is not None for claim in claims], dtype=bool)
        one_slot = np.outer(valued, valued) & (frames >= _SAME_FRAME)
        rivals = (opposed & opposed.T) | ((opposed | opposed.T) & one_slot)
        return Relations(equal, rivals & ~equal)


def _through_nearest(own: Flags, stance: Flags, resemblance: Floats) -> Flags:
    """Return (K, K): a holder of the row's claim takes the stance on the column's because of it.

    A source that holds several claims is taken to go by the one most like the claim at hand.
    """
    relation = np.zeros(resemblance.shape, dtype=bool)
    for held, takes in zip(own, stance, strict=True):
        nearness = resemblance[held]
        nearest = np.isfinite(nearness) & (nearness == nearness.max(axis=0, initial=-np.inf))
        relation[held] |= nearest & takes
    return relation


def _resemblance(texts: Sequence[str], claims: Sequence[Statement], embed: Embed) -> Floats:
    """Return (K, K), up to 1: by spelling within a language and by meaning across languages."""
    scores = process.cdist(texts, texts, scorer=fuzz.token_sort_ratio, processor=fold) / 100
    languages = np.array([claim.language for claim in claims], dtype=object)
    foreign = (languages[:, None] != languages) & (scores < 1)
    stated = np.array([claim.role != Role.DECOY for claim in claims], dtype=bool)
    if foreign[np.ix_(stated, stated)].any():
        vectors = embed([text for text, wanted in zip(texts, stated, strict=True) if wanted])
        meaning = np.zeros_like(scores)
        meaning[np.ix_(stated, stated)] = vectors @ vectors.T
        scores = np.where(foreign, meaning, scores)
    return np.asarray(scores, dtype=float)


def _frame(claim: Statement) -> str:
    """The claim without its value: what it is about."""
    before, found, after = claim.text.rpartition(" ".join((claim.value or "").split()) or "\0")
    return before + after if found else claim.text
