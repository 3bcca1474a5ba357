"""Means with 95% confidence intervals. The case is always the unit that is resampled."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_Z = 1.959964
_RESAMPLES = 2000
_DRAWS_AT_ONCE = 1_000_000  # bounds the memory that a large suite takes


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float
    count: int  # the cases, or sources, behind it


def wilson(successes: int, trials: int) -> Estimate | None:
    """A share of independent trials. Unlike a bootstrap, it has a width at 0% and 100%."""
    if trials == 0:
        return None
    share = successes / trials
    pull = _Z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = _Z * math.sqrt((share * (1 - share) + pull / 4) / trials) / (1 + pull)
    low, high = max(0.0, centre - reach), min(1.0, centre + reach)
    return Estimate(share, min(low, share), max(high, share), trials)


def bootstrap_mean(values: ArrayLike) -> Estimate | None:
    """The mean of one value a case."""
    return bootstrap_ratio(values, np.ones(np.shape(values)))


def bootstrap_ratio(sums: ArrayLike, counts: ArrayLike) -> Estimate | None:
    """The mean over items that come in groups, from each group's sum and count.

    The sources of one case stand or fall together, so whole groups are resampled.
    """
    groups = np.column_stack([sums, counts]).astype(float)
    groups = groups[groups[:, 1] > 0]
    if not len(groups):
        return None
    top, bottom = groups.T
    random = np.random.default_rng(0)
    step = max(1, _DRAWS_AT_ONCE // len(groups))
    means = []
    for done in range(0, _RESAMPLES, step):
        picks = random.integers(len(groups), size=(min(step, _RESAMPLES - done), len(groups)))
        means.append(top[picks].sum(axis=1) / bottom[picks].sum(axis=1))
    low, high = np.percentile(np.concatenate(means), [2.5, 97.5])
    return Estimate(float(top.sum() / bottom.sum()), float(low), float(high), int(bottom.sum()))


def paired_difference(first: ArrayLike, second: ArrayLike) -> Estimate | None:
    """The mean of first minus second, where both were measured on the same cases in order."""
    if np.shape(first) != np.shape(second):
        raise ValueError("A paired difference needs both values for every case.")
    return bootstrap_mean(np.asarray(first, dtype=float) - np.asarray(second, dtype=float))
