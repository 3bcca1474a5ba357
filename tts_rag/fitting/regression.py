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


def regress(examples: Sequence[Example], *, through_zero: bool = False) -> Fit | None:
    """None: there are too few examples of one label."""
    labels = np.array([label for _, label in examples], dtype=bool)
    if min(labels.sum(), (~labels).sum()) < FEWEST:
        return None
    names = list(examples[0][0])
    rows = np.array([[features[name] for name in names] for features, _ in examples])
    fitted = LogisticRegression(max_iter=5000, fit_intercept=not through_zero).fit(rows, labels)
    weights = dict(zip(names, np.round(fitted.coef_[0], 4).tolist(), strict=True))
    model = Logistic(bias=round(float(np.ravel(fitted.intercept_)[0]), 4), weights=weights)
    return Fit(model, len(labels), float(roc_auc_score(labels, fitted.decision_function(rows))))
