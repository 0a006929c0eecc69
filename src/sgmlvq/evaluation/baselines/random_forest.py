"""Recursive feature elimination with a random forest."""

from collections.abc import Collection

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from sgmlvq.core.state import Array
from sgmlvq.evaluation.baselines.interface import Baseline, Panels

TREES = 100


def forest_panels(
    values: Array, labels: Array, sizes: Collection[int], trees: int, seed: int
) -> Panels:
    """Drop the least important columns, at most half at a time, down to the smallest size."""
    columns, panels = np.arange(values.shape[1]), {}
    while True:
        model = RandomForestClassifier(trees, random_state=seed).fit(values[:, columns], labels)
        if len(columns) in sizes:
            panels[len(columns)] = columns, model
        if not (smaller := [size for size in sizes if size < len(columns)]):
            return panels
        kept = max(len(columns) // 2, *smaller)
        columns = np.sort(columns[np.argsort(-model.feature_importances_, kind="stable")[:kept]])


def _fit(values: Array, labels: Array, sizes: Collection[int], seed: int) -> Panels:
    return forest_panels(values, labels, sizes, TREES, seed)


BASELINE = Baseline("random_forest", "random forest", _fit)
