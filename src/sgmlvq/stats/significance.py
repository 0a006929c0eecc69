"""Tests for a difference between classes. What cannot be tested gets NaN, and is no evidence."""

import numpy as np
from scipy.special import chdtrc, fdtrc
from scipy.stats import false_discovery_control, rankdata

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.stats.codes import means_by


def dummies(codes: Array) -> FloatArray:
    """Return a column of ones and zeros for each code that occurs."""
    return np.asarray(codes[:, None] == np.unique(codes), float)


def unit_means(values: Array, labels: Array, groups: Array | None) -> tuple[FloatArray, Array]:
    """Return the mean of each group's samples of one class, and the first row of each such unit.

    Missing values are ignored. Without groups, each sample is a unit.
    """
    groups = np.arange(len(labels)) if groups is None else groups
    _, first, unit = np.unique(
        groups * (labels.max() + 1) + labels, return_index=True, return_inverse=True
    )
    return means_by(np.asarray(values, float), unit, infinite=True)[0], first


def kruskal_wallis(values: FloatArray, labels: Array) -> FloatArray:
    """Return each column's p-value, or NaN where it cannot be tested. Missing values are ignored.

    `scipy.stats.kruskal` loops over the columns once values are missing, which is too slow for a
    wide table, and its rounding can make the statistic negative.
    """
    values = np.asarray(values, float)
    members, known = (labels == np.unique(labels)[:, None]).astype(float), ~np.isnan(values)
    counts, n = members @ known, known.sum(axis=0)
    centred = np.nan_to_num(rankdata(values, axis=0, nan_policy="omit") - (n + 1) / 2)
    between = (np.square(members @ centred) / np.maximum(counts, 1)).sum(axis=0)
    with np.errstate(invalid="ignore"):
        statistic = (n - 1) * between / np.square(centred).sum(axis=0)
    freedom = (counts > 0).sum(axis=0) - 1
    return np.asarray(chdtrc(np.where(freedom > 0, freedom, np.nan), statistic))


def q_values(p_values: FloatArray, method: str = "bh") -> FloatArray:
    """Return the false discovery rates. What could not be tested is not counted, and gets 1."""
    rates, tested = np.ones(len(p_values)), ~np.isnan(p_values)
    rates[tested] = false_discovery_control(p_values[tested], method=method)
    return rates


def explained(values: FloatArray, known: FloatArray, added: FloatArray) -> tuple[float, float]:
    """Return the partial η² of the columns `added` beside `known`, and its F-test's p-value."""
    if not len(values):
        return 0.0, 1.0
    residuals, ranks = [], []
    for design in known, np.hstack([known, added]):
        weights, _, rank, _ = np.linalg.lstsq(design, values, rcond=None)
        residuals.append(float(np.square(values - design @ weights).sum()))
        ranks.append(rank)
    gained, left = ranks[1] - ranks[0], len(values) - ranks[1]
    if min(gained, left) < 1 or residuals[0] < 1e-12:
        return 0.0, 1.0
    share = max(0.0, 1 - residuals[1] / residuals[0])
    return share, float(fdtrc(gained, left, share / gained / (max(1 - share, 1e-300) / left)))
