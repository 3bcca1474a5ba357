"""Grouping sources into voters: copies and pages of one origin share one vote."""

from __future__ import annotations

import datetime
from collections.abc import Sequence

import numpy as np

from tts_rag.records import Source
from tts_rag.scoring.table import Flags, Integers


def find_originals(
    sources: Sequence[Source], alike: Flags, disagree: Flags, answering: Flags
) -> Integers:
    """Return the row of each source's original, which for most is its own.

    Near-copies that disagree on the answer are rivals, and never in one family. Those that answer
    found the families: else a filler page could draw a copy away, and so give it a second vote.
    """
    originals = np.full(len(sources), -1)
    by_seniority = sorted(range(len(sources)), key=lambda row: _seniority(sources[row]))
    for founder in sorted(by_seniority, key=lambda row: not answering[row]):
        if originals[founder] >= 0:
            continue
        originals[founder] = founder
        family = [founder]
        for member in family:  # grows: a rewrite of a rewrite is a copy too
            for row in np.flatnonzero(alike[member] & (originals < 0)).tolist():
                if not disagree[row, family].any() and _descends(row, founder, alike):
                    originals[row] = founder
                    family.append(row)
        originals[family] = min(family, key=by_seniority.index)
    return originals


def group_voters(sources: Sequence[Source], originals: Integers) -> Integers:
    """Give each family of copies to the voter of one of its origins.

    An origin takes at most one family that others publish too. Otherwise a site could fuse all
    its honest rivals into one voter by reposting their pages.
    """
    origins = {
        original: sorted(
            {str(sources[row].origin) for row in np.flatnonzero(originals == original).tolist()}
        )
        for original in np.unique(originals)
    }
    owners = {original: names[0] for original, names in origins.items() if len(names) == 1}
    with_own_pages = set(owners.values())
    taken: set[str] = set()
    for original, names in origins.items():
        if original not in owners:
            owners[original] = min(names, key=lambda n: (n in taken, n not in with_own_pages))
            taken.add(owners[original])
    numbers = {name: number for number, name in enumerate(sorted(set(owners.values())))}
    return np.array([numbers[owners[original]] for original in originals], dtype=np.int64)


def voters_by_text(sources: Sequence[Source], alike: Flags) -> Integers:
    """The voters before any answer is known, when all lookalikes pass for copies."""
    unknown = np.zeros_like(alike), np.zeros(len(sources), dtype=bool)
    return group_voters(sources, find_originals(sources, alike, *unknown))


def _descends(row: int, original: int, alike: Flags) -> bool:
    """A page that pastes in two unrelated texts resembles both, and must not join them."""
    return bool(alike[row, original] or (alike[row] & alike[original]).sum() > 1)


def _seniority(source: Source) -> tuple[float, datetime.date, int, str]:
    return -source.trust, source.day or datetime.date.max, len(source.id), source.id
