"""The measures of one ranking."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tts_rag.evaluation.inclination.scenarios import Version

CUTOFF = 10
MEASURES = ("Complete@10", "Max@R", "Max@R_norm", "nDCG@10", "MRR", "Inclination")


def measure(
    ranking: Sequence[Version], relevant: Sequence[Version], pool: int, language: str, english: str
) -> list[float]:
    """Return the values of MEASURES, as shares except for Max@R, which is a rank.

    `ranking` must reach every relevant source. A measure that does not apply is NaN.
    """
    ranks = sorted(ranking.index(version) + 1 for version in relevant)
    last, count = ranks[-1], len(ranks)
    gain = sum(1 / math.log2(rank + 1) for rank in ranks if rank <= CUTOFF)
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(count, CUTOFF) + 1))
    inclined = math.nan
    own = (language, relevant[0][1])
    if language != english and own in relevant:
        ahead = ranking[: ranking.index(own)]
        inclined = any(version[0] == english and version not in relevant for version in ahead)
    normalised = math.log2(pool / last) / math.log2(pool / count)
    return [last <= CUTOFF, last, normalised, gain / ideal, 1 / ranks[0], inclined]
