"""The selectors that people use today. Each takes standardised training values and panel sizes."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.study.baselines import forest_panels, l1_order, logistic

#: By size: the columns, and the classifier that was fitted on them.
Panels = dict[int, tuple[Array, Any]]
#: The linear peers run with each of these C, and are credited with their best.
STRENGTHS = (0.1, 1.0, 10.0)
TREES = 200


def logistic_elimination(
    values: Array, labels: Array, sizes: Collection[int], strength: float
) -> Panels:
    """Drop the columns of least weight: a fifth at a time, and singly from 30 down."""
    columns, panels = np.arange(values.shape[1]), {}
    while len(columns) >= min(sizes):
        model = logistic().set_params(C=strength).fit(values[:, columns], labels)
        if len(columns) in sizes:
            panels[len(columns)] = columns, model
        kept = len(columns) - 1 if len(columns) <= 30 else max(30, len(columns) * 4 // 5)
        columns = columns[np.argsort(-np.square(model.coef_).sum(axis=0), kind="stable")[:kept]]
    return panels


def refitted(values: Array, labels: Array, chosen: dict[int, Array], strength: float) -> Panels:
    """Fit logistic regression on each of the chosen panels."""
    return {
        size: (columns, logistic().set_params(C=strength).fit(values[:, columns], labels))
        for size, columns in chosen.items()
    }


def l1_columns(values: Array, labels: Array, sizes: Collection[int]) -> dict[int, Array]:
    """Return the first columns to enter an L1 path."""
    order = l1_order(values, labels, max(sizes))
    return {size: order[:size] for size in sizes}


def _best_subsets(values: Array, labels: Array, sizes: Collection[int]) -> dict[int, Array]:
    from abess import LogisticRegression, MultinomialRegression

    kind = LogisticRegression if labels.max() == 1 else MultinomialRegression
    varying = np.flatnonzero(values.std(axis=0) > 0)  # abess cannot scale a constant column
    chosen = {}
    for size in sizes:
        weights = kind(support_size=[size]).fit(values[:, varying], labels).coef_
        heaviest = np.argsort(-np.abs(weights).reshape(len(varying), -1).sum(axis=1), kind="stable")
        chosen[size] = varying[heaviest[:size]]
    return chosen


Peer = Callable[[Array, Array, Collection[int]], dict[str, Panels]]


def _with_refits(select: Callable[..., dict[int, Array]]) -> Peer:
    def peer(values: Array, labels: Array, sizes: Collection[int]) -> dict[str, Panels]:
        chosen = select(values, labels, sizes)
        return {f"C={c:g}": refitted(values, labels, chosen, c) for c in STRENGTHS}

    return peer


#: Each returns its panels by setting.
PEERS: dict[str, Peer] = {
    "elimination": lambda *data: {f"C={c:g}": logistic_elimination(*data, c) for c in STRENGTHS},
    "abess": _with_refits(_best_subsets),
    "l1": _with_refits(l1_columns),
    "forest": lambda *data: {f"{TREES} trees": forest_panels(*data, TREES, 0)},
}
