"""Rules for different countries, products or years stand side by side, and are no rivals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import compress

import numpy as np

from tts_rag.filing.scope import COUNTRY, EVERYWHERE, Scope
from tts_rag.filing.years import years_in
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.scoring.table import Flags, Integers, linked


def settle_variants(
    question: Question,
    excerpts: Sequence[Excerpt],
    claims: Sequence[Statement],
    held: Flags,
    values: Integers,
    rivals: Flags,
) -> tuple[Flags, Flags]:
    """Return (K,): the claim is beside the question, and (K, K): the two are no rivals.

    A value has the scopes, trust and dates of all who give it.
    """
    same = values[:, None] == values
    backed = linked(held, same)
    standing = backed.any(axis=0)
    opposed = linked(linked(same, rivals), same) & ~same & np.outer(standing, standing)
    scopes = [
        reduce(Scope.__or__, (claim.scope for claim in compress(claims, equals)), EVERYWHERE)
        for equals in same & held.any(axis=0)
    ]
    trust = np.array([excerpt.source.trust for excerpt in excerpts], dtype=float) @ backed
    days = [excerpt.source.day.toordinal() if excerpt.source.day else 0 for excerpt in excerpts]
    latest = np.max(backed.T * days, axis=1, initial=0)
    of_a_year = linked(np.array([_is_in_force(e) for e in excerpts], dtype=bool), backed)

    apart = np.outer(of_a_year, of_a_year) & ~same & (len(years_in(question.text)) > 1)
    aside = np.zeros(len(claims), dtype=bool)
    for own, general in np.argwhere(opposed):
        axes = scopes[own].axes - scopes[general].axes
        beside = [scopes[rival] for rival in np.flatnonzero(opposed[general])]
        varies = any(len({s.keys(axis) for s in beside} - {frozenset()}) > 1 for axis in axes)
        # An older general page more likely gives the country's rule as it once was.
        is_exception = varies or (COUNTRY in axes and not latest[own] > latest[general] > 0)
        if is_exception or scopes[own].differs(scopes[general]):
            apart[own, general] = apart[general, own] = True
        # A label alone must not silence a value that more, better or later sources give.
        outweighed = trust[general] > trust[own] or latest[general] > latest[own] > 0
        aside[general] |= is_exception and bool(axes & question.scope.axes) and not outweighed

    # What was read only to check the others is told if it contests them.
    told = linked(same, np.array([claim.rank is not None for claim in claims], dtype=bool))
    return aside | ~(told | (opposed & ~apart & told).any(axis=1)), apart


def _is_in_force(excerpt: Excerpt) -> bool:
    return bool(excerpt.edition and excerpt.edition.in_force)
