"""Which members of a panel are confirmed at a false discovery rate.

A member is tested alone, and then beside those confirmed so far. Each test is charged for all the
columns that were searched, but only members count as discoveries. No proof says that this holds
the rate after selection: `benchmarks/confirmation.py` measures it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse, special, stats

from sgmlvq.core.state import Array, FloatArray

#: Markers may pass only together. Waiting for more than this many lets a large panel's noise in.
_PATIENCE = 3
#: What is left of a column of scores is rounding, if its sum of squares is below this.
_NOTHING = 1e-9
#: No p-value is less, so that its quantile is finite.
_LEAST = 1e-100
_CELLS_AT_ONCE = 1 << 20


def confirmed(
    values: Array,
    searched: FloatArray,
    labels: Array,
    level: float,
    groups: Array | None = None,
    batches: Array | None = None,
    curved: bool = False,
) -> Array:
    """Say which members of a panel are confirmed.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_members)
        The panel's columns, with no value missing.
    searched : ndarray of shape (n_members,)
        Among how many columns each was found. Of several tables, each gets an equal share of the
        level, so that is its own table's width times the number of tables.
    labels : ndarray of shape (n_samples,)
        The classes.
    level : float
        The false discovery rate.
    groups : ndarray of shape (n_samples,), optional
        A group's samples of one class count as one. Where most groups hold several classes, only
        differences within a group count.
    batches : ndarray of shape (n_samples,), optional
        Only differences within a batch count.
    curved : bool, default=False
        Whether the boundary may bend. Half the level then goes to squares and products.

    Returns
    -------
    ndarray of bool, of shape (n_members,)
    """
    if not values.shape[1] or len(np.unique(labels)) < 2:
        return np.zeros(values.shape[1], bool)
    design = _Design.of(labels, groups, batches)
    scores = design.scores(np.asarray(values, float))
    tests = design.tests(scores)
    p_values = tests.p_values()
    charged = p_values * searched
    if curved:
        level /= 2
        for j in range(values.shape[1]):
            bent = design.tests(scores * scores[:, [j]]).p_values()
            charged[j] = min(charged[j], (bent * searched).min() * searched[j])
            p_values[j] = min(p_values[j], bent.min())
    # The few columns of a small table would otherwise pass on the strength of the others.
    charged[p_values > level] = np.inf
    return _extended(tests, _step_up(charged, level), level, searched)


def mostly_mixed(labels: Array, groups: Array | None) -> bool:
    """Say whether most groups hold several classes, as in a paired design.

    Parameters
    ----------
    labels, groups : ndarray of shape (n_samples,)
        Without groups, the answer is no.

    Returns
    -------
    bool
    """
    if groups is None or not len(labels):
        return False
    cells = np.unique(np.column_stack([_numbered(groups), _numbered(labels)]), axis=0)
    return bool(np.mean(np.bincount(cells[:, 0]) > 1) > 0.5)


def within_group_p_values(values: Array, labels: Array, groups: Array) -> FloatArray:
    """Test each column for a difference between the classes within groups.

    This is the Cochran-Mantel-Haenszel test on ranks, with a stratum for each group. A group's
    samples of one class count as one. For pairs and a column of two values, it is McNemar's test.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_columns)
        NaN is missing, and minus infinity is the lowest value.
    labels, groups : ndarray of shape (n_samples,)

    Returns
    -------
    ndarray of shape (n_columns,)
        NaN where no group has different values for two classes.
    """
    p_values = np.full(values.shape[1], np.nan)
    if not len(labels):
        return p_values
    labels, groups = _numbered(labels), _numbered(groups)
    n_classes, n_groups = labels.max() + 1, groups.max() + 1
    cells = _indicators(groups * n_classes + labels, n_groups * n_classes)
    width = _CELLS_AT_ONCE // max(*cells.shape, n_classes**2) + 1
    for start in range(0, len(p_values), width):
        block = np.asarray(values[:, start : start + width], float)
        # Ranking by `nan_policy` would loop over the columns.
        known = ~np.isnan(block)
        ranks = stats.rankdata(np.where(known, block, np.inf), axis=0) * known
        counts = (cells @ known.astype(float)).T.reshape(-1, n_groups, n_classes)
        means = (cells @ ranks).T.reshape(counts.shape) / np.maximum(counts, 1)
        p_values[start : start + width] = _mantel_haenszel(means, counts > 0)
    return p_values


def _mantel_haenszel(means: FloatArray, present: Array) -> FloatArray:
    """Return a p-value for each column, from arrays of columns by groups by classes."""
    size = np.maximum(present.sum(axis=2, keepdims=True), 1)
    centred = (means - means.sum(axis=2, keepdims=True) / size) * present
    weights = present * np.square(centred).sum(axis=2, keepdims=True) / np.maximum(size - 1, 1)
    covariance = weights.sum(axis=1)[:, None] * np.eye(means.shape[2])
    covariance -= weights.transpose(0, 2, 1) @ (present / size)
    variances, axes = np.linalg.eigh(covariance)
    usable = variances > _NOTHING * np.maximum(variances[:, -1:], 1)
    along = (centred.sum(axis=1)[:, None] @ axes)[:, 0]
    statistic = (np.square(along) / np.where(usable, variances, np.inf)).sum(axis=1)
    return np.asarray(stats.chi2.sf(statistic, usable.sum(axis=1)))


@dataclass(frozen=True)
class _Tests:
    """Columns and class indicators, each less what is already accounted for.

    `free` is their degrees of freedom. With shuffled labels, the statistic of each class and column
    would have `skewness`, and no p-value could be below `floor`.
    """

    columns: FloatArray
    classes: FloatArray
    free: int
    skewness: FloatArray
    floor: float

    def given(self, j: int) -> "_Tests":
        """Return the tests with one more column accounted for."""
        unit = _unit(self.columns[:, [j]])
        columns, classes = (part - unit @ (unit.T @ part) for part in (self.columns, self.classes))
        return replace(self, columns=columns, classes=classes, free=self.free - int(unit.any()))

    def p_values(self) -> FloatArray:
        """Return each column's p-value for the class that it best tells from the rest."""
        if self.free < 2:
            return np.ones(self.columns.shape[1])
        r = np.clip(_unit(self.classes).T @ _unit(self.columns), -1, 1)
        student = special.betainc((self.free - 1) / 2, 0.5, 1 - r**2)
        # A sparse column and a small class make one tail heavier than Student's. A gamma
        # distribution with the shuffled statistic's skewness allows for that.
        skewness = np.sign(r) * self.skewness
        z = stats.norm.isf(np.maximum(student, _LEAST) / 2)
        p_values = np.maximum(2 * stats.pearson3.sf(z, np.maximum(skewness, 0)), student)
        return np.asarray(np.minimum(len(r) * np.maximum(p_values.min(axis=0), self.floor), 1))


@dataclass(frozen=True)
class _Design:
    """How rows become independent observations.

    A cell is a group's rows of one class, and `averaging` takes their mean. Cells are compared
    within their stratum. `nuisance` spans the batch effects that the strata leave. `pairing`
    holds the rows' groups in a paired design.
    """

    averaging: sparse.csr_array
    labels: Array
    strata: Array
    nuisance: FloatArray
    pairing: Array | None

    @classmethod
    def of(cls, labels: Array, groups: Array | None, batches: Array | None) -> "_Design":
        """Find the cells and their strata."""
        labels, paired = _numbered(labels), mostly_mixed(labels, groups)
        groups = np.arange(len(labels)) if groups is None else _numbered(groups)
        batches = np.zeros_like(labels) if batches is None else _numbered(batches)
        _, first, cell = np.unique(
            groups * (labels.max() + 1) + labels, return_index=True, return_inverse=True
        )
        averaging = sparse.diags_array(1 / np.bincount(cell)) @ _indicators(cell, len(first))
        strata = _numbered((groups if paired else batches)[first])
        nuisance = np.empty((len(first), 0))
        if len(np.unique(strata[cell] * (batches.max() + 1) + batches)) > strata.max() + 1:
            shares = (averaging @ _indicators(batches, batches.max() + 1).T).toarray()
            axes, lengths, _ = np.linalg.svd(_centred(shares, strata), full_matrices=False)
            nuisance = axes[:, lengths**2 > _NOTHING]
        return cls(averaging, labels[first], strata, nuisance, groups if paired else None)

    def scores(self, columns: FloatArray) -> FloatArray:
        """Return the normal scores of the rows' ranks, on which no outlier has much weight."""
        columns = np.nan_to_num(columns, posinf=0, neginf=0)
        # Values that differ by rounding alone stay tied.
        rounding = 1e-11 * np.abs(columns).max(axis=0)
        if self.pairing is not None:
            columns = _centred(columns, self.pairing)
        order = np.argsort(columns, axis=0)
        rises = np.diff(np.take_along_axis(columns, order, 0), axis=0, prepend=-np.inf) > rounding
        ranks = np.empty_like(columns)
        np.put_along_axis(ranks, order, stats.rankdata(rises.cumsum(axis=0), axis=0), 0)
        scores = special.ndtri(ranks / (len(ranks) + 1))
        return np.asarray(scores - scores.mean(axis=0))

    def tests(self, scores: FloatArray) -> _Tests:
        """Return the tests of the rows' scores."""
        # With two classes, the second indicator says the same as the first.
        n_classes = self.labels.max() + 1
        classes = self.labels[:, None] == np.arange(n_classes if n_classes > 2 else 1)
        counts = stats.contingency.crosstab(self.strata, self.labels).count
        shuffles = special.gammaln(counts.sum(axis=1) + 1).sum() - special.gammaln(counts + 1).sum()
        floor = max(2 * float(np.exp(-shuffles)), _LEAST)
        free = len(self.strata) - len(counts) - self.nuisance.shape[1]
        columns, classes = self._residuals(self.averaging @ scores), self._residuals(1.0 * classes)
        cubes = [(np.square(unit) * unit).sum(axis=0) for unit in (_unit(classes), _unit(columns))]
        return _Tests(columns, classes, free, np.outer(*cubes) * np.sqrt(free), floor)

    def _residuals(self, cells: FloatArray) -> FloatArray:
        centred = _centred(cells, self.strata)
        return np.asarray(centred - self.nuisance @ (self.nuisance.T @ centred))


def _step_up(charged: FloatArray, level: float) -> Array:
    """Return the mask that Benjamini and Hochberg's rule gives, with only members as finds."""
    passing = np.flatnonzero(np.sort(charged) <= level * np.arange(1, len(charged) + 1))
    return np.asarray(charged <= level * (passing.max(initial=-1) + 1))


def _extended(tests: _Tests, found: Array, level: float, searched: FloatArray) -> Array:
    """Add members one by one, and keep as many as together exceed their thresholds the most."""
    for j in np.flatnonzero(found).tolist():
        tests = tests.given(j)
    tried, surplus = found.copy(), 0.0
    while not tried.all() and tried.sum() - found.sum() < _PATIENCE:
        thresholds = level * np.minimum((tried.sum() + 1) / searched, 1)
        gains = stats.chi2.isf(tests.p_values(), 1) - stats.chi2.isf(thresholds, 1)
        # Rounding must not choose between equals.
        best = int(np.where(tried, -np.inf, gains.round(6)).argmax())
        tried[best], tests = True, tests.given(best)
        surplus += gains[best]
        if surplus > 0:
            found, surplus = tried.copy(), 0.0
    return found


def _numbered(codes: Array) -> Array:
    return np.unique(codes, return_inverse=True)[1]


def _indicators(codes: Array, levels: int) -> sparse.csr_array:
    """Return a row for each level, with ones at its samples."""
    ones = (np.ones(len(codes)), (codes, np.arange(len(codes))))
    return sparse.csr_array(ones, shape=(levels, len(codes)))


def _centred(columns: FloatArray, strata: Array) -> FloatArray:
    sizes = np.bincount(strata)
    means = _indicators(strata, len(sizes)) @ columns / sizes[:, None]
    return np.asarray(columns - means[strata])


def _unit(columns: FloatArray) -> FloatArray:
    """Return the columns at length one, or as zeros where nothing is left of them."""
    squares = np.square(columns).sum(axis=0)
    return np.asarray(columns / np.sqrt(np.where(squares > _NOTHING, squares, np.inf)))
