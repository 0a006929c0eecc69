"""What people use today: panels from an L1-logistic path and from random-forest elimination.

Both take standardised values, samples by columns, and learn from those alone.
"""

import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import l1_min_c

from sgmlvq.core.state import Array

#: The L1 path weakens its penalty by this factor a step, over three decades at most.
_STEP, _STEPS = 1.3, 27


def logistic() -> Any:
    """Return the classifier that is refitted on an L1 panel."""
    return LogisticRegression(max_iter=1000)


def forest(trees: int, seed: int) -> Any:
    """Return the classifier that ranks features, and is refitted on each of its panels."""
    return RandomForestClassifier(trees, random_state=seed)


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


def forest_panels(
    values: Array, labels: Array, sizes: Collection[int], trees: int, seed: int
) -> dict[int, tuple[Array, Any]]:
    """Eliminate columns by importance, at most half at a time, down to the least of `sizes`.

    Returns the columns and the fitted forest for each of `sizes` that is within the table's width.
    """
    columns, panels = np.arange(values.shape[1]), {}
    while True:
        model = forest(trees, seed).fit(values[:, columns], labels)
        if len(columns) in sizes:
            panels[len(columns)] = columns, model
        if not (smaller := [size for size in sizes if size < len(columns)]):
            return panels
        kept = max(len(columns) // 2, *smaller)
        columns = np.sort(columns[np.argsort(-model.feature_importances_, kind="stable")[:kept]])
