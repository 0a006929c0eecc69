"""The one splitter, for inner and outer folds: stratified, and grouped where there are groups."""

import warnings

import numpy as np

from sgmlvq.core.state import Array

#: The usual number. A small class means fewer.
INNER_FOLDS = 5
#: A subsample keeps at least this many of the smallest class, so that its scores still count.
_FEWEST_KEPT = 250


def assign_folds(labels: Array, groups: Array | None, n_folds: int, seed: int) -> Array:
    """Return each sample's fold. No group is in two."""
    # scikit-learn takes longer to import than most jobs run, and many of them split nothing.
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    folds = np.empty(len(labels), np.intp)
    if groups is None:
        splits = StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(labels, labels)
    else:
        # Its own shuffle spoils the stratification before scikit-learn 1.8: renumber instead.
        names, members = np.unique(groups, return_inverse=True)
        shuffled = np.random.RandomState(seed).permutation(len(names))[members]
        splits = StratifiedGroupKFold(n_folds).split(labels, labels, shuffled)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of small classes, which callers handle
        for fold, (_, test) in enumerate(splits):
            folds[test] = fold
    return folds


def groups_by_class(labels: Array, groups: Array | None) -> Array:
    """Return in how many groups each class occurs. Without groups, each sample is one."""
    if groups is not None:
        labels = np.unique(np.stack([labels, groups]), axis=1)[0]
    return np.bincount(labels)


def subsample(labels: Array, groups: Array | None, rows: Array, most: int, seed: int) -> Array:
    """Return about `most` of the rows, in whole groups and with the same class shares.

    More are kept where the smallest class would otherwise be left with too few samples.
    """
    own = None if groups is None else groups[rows]
    n_parts = min(len(rows) // most, groups_by_class(labels[rows], own).min() // _FEWEST_KEPT)
    return rows if n_parts < 2 else rows[assign_folds(labels[rows], own, n_parts, seed) == 0]


def inner_splits(
    labels: Array, groups: Array | None, rows: Array, most: int, seed: int
) -> list[tuple[Array, Array]]:
    """Split `rows` into up to `most` folds, fewer if a class is small; return (train, test) pairs.

    Every training part has every class, so a class of one group is never held out. If nothing can
    be held out, the one pair is the rows themselves, twice.
    """
    labels, groups = labels[rows], None if groups is None else groups[rows]
    counts = groups_by_class(labels, groups)
    pairs = []
    if counts.max() > 1:
        n_folds = min(most, int(counts[counts > 1].min()))
        folds = assign_folds(labels, groups, n_folds, seed)
        for fold in range(n_folds):
            held = folds == fold
            lost = np.bincount(labels[~held], minlength=len(counts))[labels] == 0
            held &= ~(lost if groups is None else np.isin(groups, groups[lost]))
            if held.any():
                pairs.append((rows[~held], rows[held]))
    return pairs or [(rows, rows)]
