"""Recursive feature elimination with a random forest."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.study.baselines.interface import Baseline, Panels

#: The trees of the forest that the verdict compares, and of those that rank a long list of columns.
TREES = 100
#: The forests of the other sizes have this share of the trees, as they only make the size curve.
_CURVE_SHARE = 0.25
#: Each tree draws at most this many samples. The forest as a whole still sees them all.
_MOST_SAMPLES = 10_000


def forest_panels(
    values: Array,
    labels: Array,
    sizes: Collection[int],
    trees: int,
    seed: int,
    weights: FloatArray | None = None,
    trees_by_size: Mapping[int, int] | None = None,
) -> Panels:
    """Drop the least important columns, at most half at a time, down to the smallest size.

    A forest of fewer than `trees` ranks the columns less reliably, so its importances are averaged
    with those of the forests before it.
    """
    from sklearn.ensemble import RandomForestClassifier

    columns, panels = np.arange(values.shape[1]), {}
    importance = np.zeros(len(columns))
    drawn = _MOST_SAMPLES if len(labels) > _MOST_SAMPLES else None
    while True:
        count = (trees_by_size or {}).get(len(columns), trees)
        # With one seed, all these forests would draw the same samples, and share their errors.
        own_seed = seed if count == trees else seed + len(columns)
        model = RandomForestClassifier(count, max_samples=drawn, random_state=own_seed)
        model.fit(values[:, columns], labels, weights)
        if len(columns) in sizes:
            panels[len(columns)] = columns, model
        if not (smaller := [size for size in sizes if size < len(columns)]):
            return panels
        importance += count / trees * (model.feature_importances_ - importance)
        kept = np.sort(np.argsort(-importance, kind="stable")[: max(len(columns) // 2, *smaller)])
        columns, importance = columns[kept], importance[kept]


def _fit(
    values: Array, labels: Array, weights: FloatArray, sizes: Sequence[int], seed: int
) -> Panels:
    fewer = {size: int(TREES * _CURVE_SHARE) for size in sizes[1:]}
    return forest_panels(values, labels, sizes, TREES, seed, weights, fewer)


BASELINE = Baseline("random_forest", "random forest", _fit)
