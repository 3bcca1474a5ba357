"""The peer-prediction score of Jiang, Feng and Mehta (arXiv 2509.25184), in closed form.

For source i and peer j over K claims, with A agreements, s supports and c contradictions:

    score(i, j) = A / K - (s_i * s_j + c_i * c_j - A) / (K * (K - 1))

This is agreement on one claim, less the agreement expected on two different claims.
"""

from __future__ import annotations

import numpy as np

from tts_rag.scoring.table import ABSTAIN, CONTRADICT, SUPPORT, Flags, Floats, Integers, Table


def pair_scores(own: Integers, peers: Integers) -> Floats:
    """Score stances (K,) against each row of peers (P, K). Under two claims there is no score."""
    claims = len(own)
    if claims < 2:
        return np.full(len(peers), np.nan)
    agreements = ((peers == own) & (own != ABSTAIN)).sum(axis=1)
    any_pair = sum((own == s).sum() * (peers == s).sum(axis=1) for s in (SUPPORT, CONTRADICT))
    return (agreements * claims - any_pair) / (claims * (claims - 1))


def score_matrix(table: Table, claims: Flags) -> Floats:
    """Return (S, S): each source against each source of another voter, on its row of `claims`."""
    scores = np.full((len(table.voters),) * 2, np.nan)
    for source, chosen in enumerate(claims):
        peers = table.voters != table.voters[source]
        stances = table.stances[:, chosen]
        scores[source, peers] = pair_scores(stances[source], stances[peers])
    return scores


def mean_scores(scores: Floats, weights: Floats) -> Floats:
    """Average each row over its peers, by weight. A row without peers gives NaN."""
    total = ~np.isnan(scores) @ weights
    return np.divide(
        np.nan_to_num(scores) @ weights, total, out=np.full(len(total), np.nan), where=total > 0
    )


def voter_shares(table: Table, counted: Flags) -> Floats:
    """Spread each voter's trust over its counted sources, so that copies add no weight."""
    counted = counted & (table.trust > 0)
    fellows = (table.voters[:, None] == table.voters) & counted
    return counted * table.trust / np.maximum(fellows.sum(axis=1), 1)
