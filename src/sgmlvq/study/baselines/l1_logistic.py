"""Panels from the path of an L1-penalised logistic regression, refitted without that penalty."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.study.baselines.interface import Baseline, Panels

#: The L1 path weakens its penalty by this factor a step, over three decades at most.
_STEP, _STEPS = 1.3, 27


def logistic() -> Any:
    """Return the classifier that is refitted on an L1 panel."""
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(max_iter=1000)


def _coefficients(values: Array, targets: Array, weights: FloatArray, strength: float) -> Array:
    """Return each column's largest absolute coefficient in the classes' L1-logistic models."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    by_ratio = LogisticRegression().l1_ratio is not None  # scikit-learn 1.8 retired `penalty`
    lasso: dict[str, Any] = {"l1_ratio": 1} if by_ratio else {"penalty": "l1"}
    model = LogisticRegression(C=strength, solver="liblinear", random_state=0, **lasso)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        fitted = [model.fit(values, target, weights).coef_[0] for target in targets]
    return np.asarray(np.abs(fitted).max(axis=0))


def l1_order(values: Array, labels: Array, most: int, weights: FloatArray | None = None) -> Array:
    """Return `most` columns, in the order in which they enter an L1-logistic path.

    If fewer ever enter, the others follow by their correlation with a class.
    """
    from sklearn.svm import l1_min_c

    weights = np.ones(len(labels)) if weights is None else weights
    classes = np.unique(labels)
    targets = labels == (classes[1:] if len(classes) == 2 else classes)[:, None]
    try:
        strength = l1_min_c(values * weights[:, None].astype(values.dtype), labels, loss="log")
    except ValueError:  # no column correlates with any class, so none would ever enter
        strength = 1.0
    order: dict[int, None] = {}
    for _ in range(_STEPS):
        strength *= _STEP
        coefficients = _coefficients(values, targets, weights, strength)
        heaviest = np.argsort(-coefficients, kind="stable")[: np.count_nonzero(coefficients)]
        order.update(dict.fromkeys(heaviest.tolist()))
        if len(order) >= min(most, values.shape[1]):
            break
    alone = np.abs((targets - targets.mean(axis=1, keepdims=True)) @ values).max(axis=0)
    order.update(dict.fromkeys(np.argsort(-alone, kind="stable")[:most].tolist()))
    return np.array(list(order)[:most])


def _fit(
    values: Array, labels: Array, weights: FloatArray, sizes: Sequence[int], seed: int
) -> Panels:
    order = l1_order(values, labels, max(sizes), weights)
    return {k: (order[:k], logistic().fit(values[:, order[:k]], labels, weights)) for k in sizes}


BASELINE = Baseline("l1_logistic", "L1-logistic", _fit)
