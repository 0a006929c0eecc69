"""Tests, scores and shuffles that respect a study's design: its subjects, copies and batches."""

from typing import Any

import numpy as np
from scipy.special import betaincinv, chdtrc, stdtr

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.stats.codes import cross_table, means_by, numbered
from sgmlvq.stats.intervals import HeldOut
from sgmlvq.stats.significance import mostly_mixed, unit_means


def _members(codes: Array) -> list[Array]:
    """Return the rows that have each code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def goes_with_class(labels: Array, batches: Array, within: Array | None = None) -> bool:
    """Return whether Pearson's χ² test at 5% finds the classes uneven over the batches.

    With `within`, the test adds up over those strata, and so ignores what they already explain.
    """
    statistic, freedom = 0.0, 0
    for rows in _members(0 * labels if within is None else numbered(within)):
        counts = cross_table(labels[rows], batches[rows])
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(rows)
        statistic += float((np.square(counts - expected) / expected).sum())
        freedom += (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return bool(freedom and chdtrc(freedom, statistic) < 0.05)


def confounding(labels: Array, batches: Array | None) -> Array | None:
    """Return the batches if they go with the class, so that scores must compare within them."""
    return batches if batches is not None and goes_with_class(labels, batches) else None


def unmixed_classes(labels: Array, batches: Array) -> Array:
    """Return the classes of which a tenth at most shares a batch with any other class."""
    counts = cross_table(labels, batches)
    mixed = counts[:, np.count_nonzero(counts, axis=0) > 1]
    return np.flatnonzero(mixed.sum(axis=1) <= 0.1 * counts.sum(axis=1))


def shifts_together(
    logs: FloatArray, labels: Array, groups: Array | None, batches: Array | None
) -> FloatArray:
    """Find the classes in which nearly all features are shifted by about the same amount.

    Parameters
    ----------
    logs : ndarray of shape (n_samples, n_features)
        Logarithms, so that a dilution adds the same to each. What is not finite is ignored.
    labels, groups, batches : ndarray of shape (n_samples,)
        Numbers from zero. Classes are compared within batches, and a group counts once.

    Returns
    -------
    ndarray of shape (n_classes,)
        Each class's common shift against the other samples, or zero if it has none.
    """
    shifts, width = np.zeros(labels.max() + 1), logs.shape[1]
    strata = 0 * labels if batches is None else batches
    logs = np.where(np.isfinite(logs), logs, np.nan)
    if groups is not None:
        logs, first = unit_means(logs, labels, groups)
        labels, strata = labels[first], (groups if mostly_mixed(labels, groups) else strata)[first]
    logs = logs[:, np.isfinite(logs).mean(axis=0) > 0.25]
    kept = np.isfinite(logs).any(axis=1)
    logs, labels, strata = logs[kept], labels[kept], numbered(strata[kept])
    if logs.shape[1] < min(width, 10) or (freedom := len(logs) - len(set(strata)) - 1) < 1:
        return shifts

    def centred(values: FloatArray) -> FloatArray:
        return np.asarray(values - means_by(np.asarray(values, float), strata)[0][strata])

    level = np.nanmedian(logs - np.nanmedian(logs, axis=0), axis=1, keepdims=True)
    both = centred(np.hstack([level, logs - level]))
    for number in np.unique(labels):
        member = centred((labels == number)[:, None]) * np.isfinite(both)
        sizes = np.square(member).sum(axis=0).clip(1e-12)
        slopes = np.nansum(member * both, axis=0) / sizes
        variances = np.nansum(np.square(both - member * slopes), axis=0) / freedom / sizes
        each = slopes[0] + slopes[1:]
        common = float(np.median(each))
        # How far the features' shifts differ, beyond what their noise explains.
        spread = (1.48 * np.median(np.abs(each - common))) ** 2 - np.median(variances[1:])
        alike = np.mean(each * common > 0) >= 0.85 and common**2 > 4 * spread
        p_value = 2 * stdtr(freedom, -abs(common) / np.sqrt(variances[0] + 1e-300))
        shifts[number] = common * (alike and p_value < 0.01 / len(shifts))
    return shifts


def ordered_pairs(held: HeldOut, widening: float = 1.0) -> dict[str, Any]:
    """Return the share of subjects whose samples of two classes are ranked rightly.

    A subject with more than two samples counts with the share of its pairs, and a tie as half.
    The interval is Jeffreys'.
    """
    if held.groups is None or len(held.classes) != 2:
        return {}
    shares = []
    for rows in _members(held.groups):
        second = held.labels[rows] == 1
        ranking, scored = held.ranking[:, rows, 1], held.scored[:, rows]
        signs = np.sign(ranking[:, second, None] - ranking[:, None, ~second])
        if (counted := scored[:, second, None] & scored[:, None, ~second]).any():
            shares.append((1 + signs[counted].mean()) / 2)
    if not shares:
        return {}
    share, evidence = float(np.mean(shares)), len(shares) / widening**2
    low, high = betaincinv(share * evidence + 0.5, (1 - share) * evidence + 0.5, [0.025, 0.975])
    return {"ordered": share, "ordered_interval": [min(share, float(low)), max(share, float(high))]}


def shuffled(
    labels: Array, groups: Array | None, batches: Array | None, rng: np.random.RandomState
) -> Array:
    """Return labels that have nothing to do with the samples, but keep the design.

    Groups of one class swap their classes whole, with groups of the same batches. In a group of
    several classes, such as a pair, the samples of one batch swap theirs.
    """
    batches = np.zeros_like(labels) if batches is None else batches
    result, alike = labels.copy(), dict[tuple[int, ...], list[Array]]()
    for rows in _members(np.arange(len(labels)) if groups is None else groups):
        if np.ptp(labels[rows]) == 0:
            alike.setdefault(tuple(np.unique(batches[rows])), []).append(rows)
            continue
        for within in _members(batches[rows]):
            result[rows[within]] = rng.permutation(labels[rows[within]])
    for pure in alike.values():
        for rows, label in zip(
            pure, rng.permutation([labels[own[0]] for own in pure]), strict=True
        ):
            result[rows] = label
    return result


def ordered_within_classes(
    labels: Array, groups: Array | None, rng: np.random.RandomState
) -> list[list[Array]]:
    """Return the groups' rows in random order, in a list for each combination of classes."""
    strata: dict[tuple[int, ...], list[Array]] = {}
    for rows in _members(np.arange(len(labels)) if groups is None else groups):
        strata.setdefault(tuple(np.unique(labels[rows])), []).append(rows)
    return [[own[k] for k in rng.permutation(len(own))] for own in strata.values()]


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
    import pandas as pd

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
    import pandas as pd

    frame = pd.DataFrame(values).rank(pct=True)
    frame = frame.loc[:, frame.std(ddof=0) > 0.25]
    if frame.shape[1] < 100:  # In a few coarse columns, such as a questionnaire's, rows tie anyway.
        frame = frame.loc[:, frame.nunique() > 10]
    ranks = frame.to_numpy()
    count, width = ranks.shape
    if width < 5 or not 12 <= count <= MOST_ROWS:
        return np.empty((0, 2), np.intp)
    known, ranks = np.isfinite(ranks).astype(float), np.nan_to_num(ranks)
    most, nearest, distances = min(_NEIGHBOURS, count // 2), [], []
    for rows in np.array_split(np.arange(count), count // 500 + 1):
        both = known[rows] @ known.T
        sums = ranks[rows] ** 2 @ known.T + known[rows] @ ranks.T**2 - 2 * ranks[rows] @ ranks.T
        # Rows that share few columns count as unrelated, whose ranks differ by 1/6 squared.
        means = (
            np.where(both >= max(min(width, 10), width / 4), sums / both.clip(1), 1 / 6)
            + count**-2.0
        )
        means[np.arange(len(rows)), rows] = np.inf
        some = np.argpartition(means, most, axis=1)[:, :most]
        nearest.append(np.take_along_axis(some, np.take_along_axis(means, some, 1).argsort(), 1))
        distances.append(np.take_along_axis(means, nearest[-1], axis=1))
    gaps, k = np.diff(np.log(np.vstack(distances)), axis=1), np.arange(1, most)
    typical = np.median(k * gaps) / np.log(2)
    clear = (k * gaps > typical * np.log(most / _CHANCE)) & (gaps > np.log(_GAP))
    clear &= k < largest[:, None]
    if clear.any(axis=1).mean() < _SYSTEMATIC:
        clear &= (k * gaps > typical * np.log(gaps.size / _CHANCE)) & (gaps > np.log(_WIDE_GAP))
    before_a_gap = np.flip(np.flip(clear, axis=1).cumsum(axis=1), axis=1) > 0
    rows, others = np.nonzero(before_a_gap)[0], np.vstack(nearest)[:, :-1][before_a_gap]
    # A one-sided link could chain unrelated sets together.
    return np.column_stack([rows, others])[np.isin(rows * count + others, others * count + rows)]
