"""Rows that repeat another, exactly or nearly."""

import numpy as np
import pandas as pd

from sgmlvq.core.state import Array, FloatArray

#: The accepted chance of linking any two rows of a table that has no copies.
_CHANCE = 0.01
#: The neighbours of each row that are looked at, and the columns in which they are compared.
_NEIGHBOURS, _COLUMNS = 20, 300
#: The next neighbour must be this much farther than a row's copies, in squared distance.
_GAP = 1.6
#: Real tables have a few close pairs. Unless this share of the rows has one, the gap must be wide.
_SYSTEMATIC, _WIDE_GAP = 0.15, 6.0
#: Comparing all pairs of more rows takes too long, so only their exact copies are found.
MOST_ROWS = 10_000


def copies(values: Array, labels: Array | None) -> Array:
    """Find the rows that are far more alike than independent samples would be.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_features)
    labels : ndarray of shape (n_samples,), optional
        Class numbers. They only keep a small, distinct class from passing for one sample.

    Returns
    -------
    ndarray of shape (n_pairs, 2)
        Pairs of rows.
    """
    some = np.asarray(values[:, :: values.shape[1] // _COLUMNS + 1], float)
    first_alike = _first_alike(values, some)
    rows = np.flatnonzero(first_alike == np.arange(len(values)))
    sizes = np.full(len(values), len(values)) if labels is None else np.bincount(labels)[labels]
    near = rows[_near(some[rows], np.maximum(sizes[rows] // 4, 2))]
    return np.vstack([_beyond_chance(values, first_alike), near])


def _first_alike(values: Array, some: FloatArray) -> Array:
    """Return for each row the first one that equals it."""
    first, seen = np.arange(len(values)), dict[int, int]()
    for row in np.flatnonzero(pd.DataFrame(some).duplicated(keep=False)).tolist():
        first[row] = seen.setdefault(hash(values[row].tobytes()), row)
    return first


def _beyond_chance(values: Array, first_alike: Array) -> Array:
    """Pair the equal rows, unless their values are so coarse that such rows are to be expected."""
    count, sizes = len(values), np.bincount(first_alike)
    # Very many equal rows are a common answer, such as no symptom at all.
    shared = np.flatnonzero((sizes > 1) & (sizes <= max(10, count / 20)))
    expected = np.full(len(shared), float(count) ** 2)
    for column in values.T:
        if (expected < _CHANCE).all():
            break
        ordered, own = np.sort(column), column[shared]
        ties = np.searchsorted(ordered, own, "right") - np.searchsorted(ordered, own)
        known = np.count_nonzero(column == column) + 1
        # A value that no other row has ties as seldom as the column's values do in general.
        usual = np.count_nonzero(ordered[1:] == ordered[:-1]) / known
        chance = np.where(ties > sizes[shared], ties - 1, min(usual * 2, 1)) / known
        expected *= np.where(np.isnan(own), 1, chance)
    rows = np.flatnonzero(np.isin(first_alike, shared[expected < _CHANCE]))
    return np.column_stack([rows, first_alike[rows]])


def _near(values: FloatArray, largest: Array) -> Array:
    """Pair each row with the neighbours that come before a gap, in sets of at most `largest` rows.

    Among independent samples, k times the logarithm of the ratio of the distances to neighbours
    k + 1 and k is exponential, with a mean that depends only on the data's dimension (Levina and
    Bickel 2004). A gap is a ratio that this cannot give.
    """
    # Ranks keep a few large values from deciding the distances.
    frame = pd.DataFrame(values).rank(pct=True)
    frame = frame.loc[:, frame.std(ddof=0) > 0.25]
    if frame.shape[1] < 100:
        # In a few columns, rows agree by chance on coarse scores, and on common values such as 0.
        frame = frame.loc[:, frame.nunique() > 10]
        ties = frame.rank(method="max") - frame.rank(method="min") + 1
        telling = frame.notna() & (ties <= max(10, len(frame) / 20))
    else:
        telling = frame.notna()
    ranks = frame.to_numpy()
    count, width = ranks.shape
    if width < 5 or not 12 <= count <= MOST_ROWS:
        return np.empty((0, 2), np.intp)
    tells, enough = telling.to_numpy(), max(min(width, 10), width / 4)
    known, ranks = np.isfinite(ranks).astype(float), np.nan_to_num(ranks)
    most, nearest, distances = min(_NEIGHBOURS, count // 2), [], []
    for rows in np.array_split(np.arange(count), count // 500 + 1):
        both = known[rows] @ known.T
        sums = ranks[rows] ** 2 @ known.T + known[rows] @ ranks.T**2 - 2 * ranks[rows] @ ranks.T
        comparable = both >= enough
        means = np.where(comparable, sums / both.clip(1) + count**-2.0, np.inf)
        means[np.arange(len(rows)), rows] = np.inf
        some = np.argpartition(means, most, axis=1)[:, :most]
        nearest.append(np.take_along_axis(some, np.take_along_axis(means, some, 1).argsort(), 1))
        distances.append(np.take_along_axis(means, nearest[-1], axis=1))
    # Rows that share too few columns have no distance, and so no gap before them.
    logs = np.log(np.vstack(distances))
    gaps, k = np.diff(np.where(np.isfinite(logs), logs, np.nan), axis=1), np.arange(1, most)
    if np.isnan(gaps).all():
        return np.empty((0, 2), np.intp)
    typical = np.nanmedian(k * gaps) / np.log(2)
    clear = (k * gaps > typical * np.log(most / _CHANCE)) & (gaps > np.log(_GAP))
    clear &= k < largest[:, None]
    if clear.any(axis=1).mean() < _SYSTEMATIC:
        clear &= (k * gaps > typical * np.log(gaps.size / _CHANCE)) & (gaps > np.log(_WIDE_GAP))
    before_a_gap = np.flip(np.flip(clear, axis=1).cumsum(axis=1), axis=1) > 0
    rows, others = np.nonzero(before_a_gap)[0], np.vstack(nearest)[:, :-1][before_a_gap]
    shown = (tells[rows] & tells[others]).sum(axis=1) >= enough
    rows, others = rows[shown], others[shown]
    # A one-sided link could chain unrelated sets together.
    return np.column_stack([rows, others])[np.isin(rows * count + others, others * count + rows)]
