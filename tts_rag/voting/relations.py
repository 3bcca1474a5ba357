"""Which claims say the same, and which exclude each other."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, process

from tts_rag.parts import Statement
from tts_rag.scoring.table import CONTRADICT, SUPPORT, Flags, Floats, Integers, Role, linked
from tts_rag.text.values.compare import compatible, read_value
from tts_rag.text.words import content_words, fold, split_words, stems
from tts_rag.voting.copies import Embed

_SAME_FRAME = 0.6


def worded_alike(one: Statement, other: Statement) -> bool:
    """Whether two claims are equal on their face. No source's stance enters into it."""
    if one.role != other.role:
        return False
    if one.negates and other.negates:
        return worded_alike(one.negates, other.negates)
    if one.quote and other.quote and one.value and other.value:  # both answer the whole question
        values = read_value(one.value, one.language), read_value(other.value, other.language)
        return compatible(*values)
    return _words(one.text) == _words(other.text)


@functools.lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    return tuple(split_words(fold(text)))


def relate_claims(
    claims: Sequence[Statement], alike: Flags, own: Flags, stances: Integers, embed: Embed
) -> tuple[Flags, Flags]:
    """Return two (K, K) relations: equal claims, and rival ones.

    Claims are equal when each one's holders support the other, and rivals when each one's holders
    contradict the other. One side's word is enough where only the value differs.
    """
    roles = np.array([claim.role for claim in claims], dtype=np.int64)
    comparable = (roles[:, None] == roles) & (roles != Role.DECOY)
    supports, contradicts = stances == SUPPORT, stances == CONTRADICT
    frames = _resemblance([_frame(claim) for claim in claims], claims, embed)
    texts = _resemblance([claim.text for claim in claims], claims, embed)
    agreed = _through_nearest(own, supports, np.where(comparable, texts, -np.inf))
    opposed = _through_nearest(own, contradicts, np.where(comparable, frames, -np.inf))

    told_apart = linked(supports.T, contradicts)
    refuted = opposed & opposed.T & ~agreed & ~agreed.T
    equal = (alike & ~refuted) | (agreed & agreed.T & ~told_apart & ~told_apart.T)
    valued = np.array([claim.value is not None for claim in claims], dtype=bool)
    one_slot = np.outer(valued, valued) & (frames >= _SAME_FRAME)
    return equal, ((opposed & opposed.T) | ((opposed | opposed.T) & one_slot)) & ~equal


def number_values(claims: Sequence[Statement], equal: Flags, holders: Integers) -> Integers:
    """Number the groups of equal claims, each by its most held claim.

    A claim must equal all of a group, so "Ash or Elm" can join either name but not make the two
    one. Short forms of a more common wording, "Ada" and "Byron", need not equal each other.
    """
    values = np.full(len(claims), -1)
    leads: list[int] = []

    def fits(claim: int, lead: int) -> bool:
        shorter = len(claims[claim].text) < len(claims[lead].text)
        short_form = equal[claim, lead] and shorter and holders[claim] < holders[lead]
        return bool(short_form or equal[claim, values == lead].all())

    for claim in np.argsort(-holders, kind="stable").tolist():
        values[claim] = next((lead for lead in leads if fits(claim, lead)), claim)
        if values[claim] == claim:
            leads.append(claim)
    return values


def is_bare_denial(claim: Statement, target: Statement) -> bool:
    """Whether a claim that contradicts `target` offers nothing in its place."""
    if claim.value is not None or target.value is not None:
        return claim.value is None
    return _stems(target) <= _stems(claim) and len(claim.text) > len(target.text)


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


def _stems(claim: Statement) -> set[str]:
    return stems(content_words(claim.text, claim.language))
