"""Panels from the path of an L1-penalised logistic regression, refitted without that penalty."""

import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import l1_min_c

from sgmlvq.core.state import Array
from sgmlvq.evaluation.baselines.interface import Baseline, Panels

#: The L1 path weakens its penalty by this factor a step, over three decades at most.
_STEP, _STEPS = 1.3, 27


def logistic() -> Any:
    """Return the classifier that is refitted on an L1 panel."""
    return LogisticRegression(max_iter=1000)


def _l1_weights(values: Array, targets: Array, strength: float) -> Array:
    """Return each column's largest absolute weight in the classes' L1-logistic models."""
    by_ratio = LogisticRegression().l1_ratio is not None  # scikit-learn 1.8 retired `penalty`
    lasso: dict[str, Any] = {"l1_ratio": 1} if by_ratio else {"penalty": "l1"}
    model = LogisticRegression(C=strength, solver="liblinear", random_state=0, **lasso)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return np.abs([model.fit(values, target).coef_[0] for target in targets]).max(axis=0)  # type: ignore[no-any-return]


def l1_order(values: Array, labels: Array, most: int) -> Array:
    """Return `most` columns, in the order in which they enter an L1-logistic path.

    If fewer ever enter, the others follow by their correlation with a class.
    """
    classes = np.unique(labels)
    targets = labels == (classes[1:] if len(classes) == 2 else classes)[:, None]
    try:
        strength = l1_min_c(values, labels, loss="log")
    except ValueError:  # no column correlates with any class, so none would ever enter
        strength = 1.0
    order: dict[int, None] = {}
    for _ in range(_STEPS):
        strength *= _STEP
        weights = _l1_weights(values, targets, strength)
        heaviest = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        order.update(dict.fromkeys(heaviest.tolist()))
        if len(order) >= min(most, values.shape[1]):
            break
    alone = np.abs((targets - targets.mean(axis=1, keepdims=True)) @ values).max(axis=0)
    order.update(dict.fromkeys(np.argsort(-alone, kind="stable")[:most].tolist()))
    return np.array(list(order)[:most])


def _fit(values: Array, labels: Array, sizes: Collection[int], seed: int) -> Panels:
    order = l1_order(values, labels, max(sizes))
    return {k: (order[:k], logistic().fit(values[:, order[:k]], labels)) for k in sizes}


BASELINE = Baseline("l1_logistic", "L1-logistic", _fit)
