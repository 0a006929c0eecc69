"""Whether a column structures the samples: by how they resemble each other, or by their classes."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc, fdtrc

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.stats.codes import means_by, numbered

#: The test looks at no more rows than this, and estimates their dimension from that many.
_MOST_ROWS, _DIMENSION_ROWS = 4000, 400


class Resemblance(NamedTuple):
    """How alike the samples of one set are.

    Attributes
    ----------
    share : the share of the features' variation that the sets explain, beyond chance.
    p_value : the chance of as large a share if the sets were drawn at random within the strata.
    """

    share: float = 0.0
    p_value: float = 1.0


def percentiles(values: FloatArray) -> FloatArray:
    """Return each column's ranks from 0 to 1, so that no unit and no outlier matters."""
    return np.asarray(pd.DataFrame(values).rank(pct=True), np.float32)


def resemblance(ranks: FloatArray, sets: Array, strata: Array) -> Resemblance:
    """Test whether the samples of one set resemble each other, given their strata.

    This is one analysis of variance over all features. Correlated features count as fewer, by Box's
    (1954) correction of the degrees of freedom, so that no shuffling is needed.

    Parameters
    ----------
    ranks : ndarray of shape (n_samples, n_features)
        From `percentiles`. NaN is missing.
    sets : ndarray of shape (n_samples,)
        Each sample's set. A sample with a negative number is left out.
    strata : ndarray of shape (n_samples,)
        What is allowed for, such as the classes.

    Returns
    -------
    Resemblance
    """
    rows = _some_sets(sets)
    if len(rows) < 4 or not ranks.shape[1]:
        return Resemblance()
    sets, strata = numbered(sets[rows]), numbered(strata[rows])
    residuals = _centred(ranks[rows], strata)
    # At one length, a set of noisy samples or of samples with few gaps has no more weight.
    lengths = np.linalg.norm(residuals, axis=1, keepdims=True)
    residuals = _centred(residuals / np.where(lengths > 1e-6, lengths, np.inf), strata)

    members, layers = _unit_indicators(sets), _unit_indicators(strata)
    overlap = members @ layers.T
    shared = float(overlap.power(2).sum())
    between_freedom = members.shape[0] - shared
    within_freedom = len(rows) - layers.shape[0] - between_freedom
    total = float(np.square(residuals).sum())
    if min(between_freedom, within_freedom) < 0.5 or total < 1e-9:
        return Resemblance()
    between = float(np.square(members @ residuals).sum())
    within = max(total - between, 1e-12) / within_freedom
    # Sets that lie mostly in one stratum count for less than a whole degree of freedom.
    squares = members.shape[0] - 2 * shared + float((overlap.T @ overlap).power(2).sum())
    dimension = _dimension(residuals)
    freedom = dimension * between_freedom**2 / squares, dimension * within_freedom
    share = 1 - within * (between_freedom + within_freedom) / total
    return Resemblance(share, float(fdtrc(*freedom, between / between_freedom / within)))


def _some_sets(sets: Array) -> Array:
    """Return the rows to look at. Of a large table, that is some rows of each of some sets."""
    rows = np.flatnonzero(sets >= 0)
    if len(rows) <= _MOST_ROWS:
        return rows
    rng = np.random.default_rng(0)
    rows = rng.permutation(rows)
    turns = pd.Series(rows).groupby(sets[rows]).cumcount().to_numpy()
    rows = rows[turns < max(10, _MOST_ROWS // (sets.max() + 1))]
    places = rng.permutation(sets.max() + 1)[sets[rows]]
    return np.sort(rows[np.argsort(places, kind="stable")[:_MOST_ROWS]])


def _centred(values: FloatArray, strata: Array) -> FloatArray:
    return np.nan_to_num(values - means_by(values, strata)[0][strata])


def _unit_indicators(codes: Array) -> sparse.csr_array:
    """Return a row of length one for each code, which is constant on its samples."""
    heights = 1 / np.sqrt(np.bincount(codes))[codes]
    return sparse.csr_array((heights, (codes, np.arange(len(codes)))))


def _dimension(residuals: FloatArray) -> float:
    """Return how many independent features would make the rows as little correlated as they are."""
    some = residuals[:: len(residuals) // _DIMENSION_ROWS + 1]
    products = some @ some.T
    lengths, count = np.diag(products), len(some)
    crossed = (np.square(products).sum() - np.square(lengths).sum()) / (count * (count - 1))
    return float(np.clip(lengths.mean() ** 2 / max(crossed, 1e-300), 1, residuals.shape[1]))


def chance_of_purity(sets: Array, labels: Array) -> float:
    """Return roughly the chance that many small sets each have one class, or 1 if they have not.

    Parameters
    ----------
    sets, labels : ndarray of shape (n_samples,)
        Numbers from zero. A sample whose set is negative is left out.
    """
    known = sets >= 0
    sets, labels = sets[known], labels[known]
    rows, count = len(sets), len(np.unique(sets))
    if rows < len(known) / 2 or rows == count:
        return 1.0
    shares = np.bincount(labels) / rows
    mixed = len(np.unique(sets * len(shares) + labels)) - count
    # A few sets in each class are more likely subtypes than subjects.
    is_few = count < 5 * np.count_nonzero(shares) or np.bincount(sets).max() > rows / 4
    if is_few or mixed > np.count_nonzero(np.bincount(sets) > 1) / 20:
        return 1.0
    # Two random rows share a class with probability shares @ shares.
    return math.exp(max(rows - count - 3 * mixed, 0) * math.log(shares @ shares))


def stretches(order: FloatArray, count: int) -> Array:
    """Cut an order into stretches of about equal size, numbered from zero. Missing is -1."""
    known = ~np.isnan(order)
    places = np.searchsorted(np.sort(order[known]), order[known])
    found = np.full(len(order), -1)
    found[known] = numbered(places * count // max(len(places), 1))
    return found


def p_values_within(ranks: FloatArray, labels: Array, strata: Array) -> FloatArray:
    """Return each column's p-value for the class that it best tells from the rest, within strata.

    Parameters
    ----------
    ranks : ndarray of shape (n_samples, n_features)
        From `percentiles`. NaN is missing.
    labels, strata : ndarray of shape (n_samples,)
        Numbers from zero.
    """
    columns = _centred(ranks, strata)
    classes = _centred(np.eye(labels.max() + 1)[labels], strata)
    lengths = np.outer(np.linalg.norm(classes, axis=0), np.linalg.norm(columns, axis=0))
    r = np.abs(classes.T @ columns / np.where(lengths > 1e-6, lengths, np.inf)).max(axis=0)
    # This is on the scale of a χ² test, so that the two can be compared.
    return np.asarray(chdtrc(1, r**2 * (len(labels) - strata.max() - 1)))
