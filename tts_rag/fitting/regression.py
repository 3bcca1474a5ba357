"""Logistic regression on named features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tts_rag.models.calibration import Features, Logistic

FEWEST = 10  # examples of either label

Example = tuple[Features, bool]


@dataclass(frozen=True, slots=True)
class Fit:
    model: Logistic
    examples: int
    auc: float  # on the examples themselves; the models are too small to learn them by heart


def regress(examples: Sequence[Example], sets: Sequence[str] = ()) -> Fit | None:
    """None: there are too few examples of one label.

    With `sets`, which names each example's, every set has an intercept of its own, and the bias is
    their mean. Otherwise a score that is only higher in a harder set would seem to tell against.
    """
    labels = np.array([label for _, label in examples], dtype=bool)
    if min(labels.sum(), (~labels).sum()) < FEWEST:
        return None
    names = list(examples[0][0])
    rows = np.array([[features[name] for name in names] for features, _ in examples])
    members = np.array([[own == name for own in sets] for name in sorted(set(sets))], float)
    offsets = (members - members.mean(axis=1, keepdims=True)).T if sets else rows[:, :0]
    fitted = LogisticRegression(max_iter=5000).fit(np.hstack([rows, offsets]), labels)
    weights = np.round(fitted.coef_[0][: len(names)], 4)
    bias = round(float(fitted.intercept_[0]), 4)
    model = Logistic(bias=bias, weights=dict(zip(names, weights.tolist(), strict=True)))
    return Fit(model, len(labels), float(roc_auc_score(labels, rows @ weights)))
