"""Signs that a table was prepared with the label, after which even noise scores well.

Each detector takes raw measurements, samples by features, in which NaN is missing and minus
infinity is below detection. It returns its evidence, or None. A false alarm voids a study, so
each asks for a pattern that nature does not make, and would rather miss a mild case.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.stats.codes import cross_table, numbered

#: Of a wider table, this many evenly spaced columns are looked at. It bounds the time.
_COLUMNS = 1000
#: Likewise the rows of a class that are tried, the neighbours that may be the ends of a row's
#: line, and the columns that must fit the line.
_PROBES, _NEIGHBOURS, _LINE_COLUMNS = 100, 40, 100
#: A column with fewer different values is a score or a code, whose values repeat by nature.
_MEASURED = 10
#: Comparing more batches takes too long.
_MOST_BATCHES = 500


@dataclass(frozen=True)
class Oversampling:
    """Rows that were made from others.

    Attributes
    ----------
    label : the number of the class with the largest share of them.
    rows : how many of its rows. Lines are counted on a subset, so theirs is a low estimate.
    copies : whether they are exact copies. Otherwise each lies between two rows of its class.
    """

    label: int
    rows: int
    copies: bool


@dataclass(frozen=True)
class Filling:
    """Missing values that were filled in by class.

    Attributes
    ----------
    columns : the columns that show it beyond doubt, the clearest first.
    label, value, rows : in the first of them, a class, its filling, and how many rows have that.
    """

    columns: tuple[int, ...]
    label: int
    value: float
    rows: int


@dataclass(frozen=True)
class Correction:
    """Batches that were made alike with the class protected.

    Attributes
    ----------
    observed : the median over the columns of the F statistic for batch, given the class.
    expected : what chance alone gives, without any batch effect.
    """

    observed: float
    expected: float


def oversampled(values: Array, labels: Array) -> Oversampling | None:
    """Look for rows that were added to a class, by SMOTE and its kin or as copies.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_features)
    labels : ndarray of shape (n_samples,)
        Class numbers.

    Returns
    -------
    Oversampling or None
        None unless some other class is nearly free of such rows, as oversampling leaves the
        largest class alone.
    """
    block = _subset(values)[1]
    classes = np.unique(labels)
    if len(classes) < 2 or not block.size:
        return None
    tables = [block[labels == label] for label in classes]
    distinct, repeats = zip(*map(_distinct_rows, tables), strict=True)
    sizes = np.array([len(rows) for rows in distinct])

    measured = np.array([len(np.unique(column)) >= _MEASURED for column in block.T])
    copied = [
        _copied(rows[:, measured], times) for rows, times in zip(distinct, repeats, strict=True)
    ]
    # Only a smaller class is oversampled. A larger one has more repeats by chance.
    k = _piled(np.array([mask.sum() for mask in copied]), sizes, sizes[:, None] < sizes)
    if k is not None:
        return Oversampling(int(classes[k]), int((repeats[k][copied[k]] - 1).sum()), True)

    # The oversamplers refuse missing values.
    usable = np.flatnonzero(np.isfinite(block).all(axis=0) & measured)
    usable = usable[_spaced(len(usable), _LINE_COLUMNS)]
    if len(usable) < 3:
        return None
    centre, scale = block[:, usable].mean(axis=0), np.ptp(block[:, usable], axis=0)
    lined = []
    for rows in distinct:
        steps = np.transpose([_rounding_steps(block[:, j], rows[:, j]) for j in usable])
        lined.append(_on_lines((rows[:, usable] - centre) / scale, steps / scale))
    found, tried = np.array([(mask.sum(), len(mask)) for mask in lined]).T
    k = _piled(found, tried, ~np.eye(len(classes), dtype=bool))
    if k is None:
        return None
    return Oversampling(int(classes[k]), round(float(lined[k].mean() * sizes[k])), False)


def filled_by_class(values: Array, labels: Array) -> Filling | None:
    """Look for columns whose missing values were filled with their class's mean or median.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_features)
        Of more than 1,000 columns only a subset is looked at, so give clinical ones separately.
    labels : ndarray of shape (n_samples,)
        Class numbers.

    Returns
    -------
    Filling or None
        None unless two classes each have a pile of equal values at their own centre. One pile
        may be a filling that knew no class.
    """
    columns, block = _subset(values)
    members = {int(label): labels == label for label in np.unique(labels)}
    # Two piles in any one column then come by chance in one table of a million.
    limit = (1e-6 / max(len(columns), 1) / max(len(members), 1) ** 2) ** 0.5
    found = []
    for number, column in zip(columns.tolist(), block.T, strict=True):
        known, piles = np.isfinite(column), []
        if known.sum() == len(np.unique(column[known])):
            continue
        for label, member in members.items():
            chance, value, rows = _central_pile(column[known & member], column[known & ~member])
            if chance < limit:
                piles.append((rows, value, label))
        if len({value for _, value, _ in piles}) > 1:
            found.append((sum(rows for rows, _, _ in piles), number, max(piles)))
    if not found:
        return None
    found.sort(key=lambda each: -each[0])
    rows, value, label = found[0][2]
    return Filling(tuple(number for _, number, _ in found), label, value, rows)


def corrected_with_class(values: Array, labels: Array, batches: Array) -> Correction | None:
    """Look for a batch correction that was told the class, as by ComBat's `mod`.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_features)
    labels, batches : ndarray of shape (n_samples,)
        Class and batch numbers.

    Returns
    -------
    Correction or None
        None also where every batch has the same mix of classes. There, knowing the class makes
        no difference to a correction.
    """
    block = _subset(values)[1]
    labels, batches = numbered(labels), numbered(batches)
    if not block.size or not labels.max() or not 0 < batches.max() < _MOST_BATCHES:
        return None
    # Ranks show a correction that was made on another scale, such as logarithms.
    return _too_alike(block, labels, batches) or _too_alike(
        stats.rankdata(block, axis=0, nan_policy="omit"), labels, batches
    )


def _spaced(count: int, most: int) -> Array:
    """Return at most `most` evenly spaced positions."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _subset(values: Array) -> tuple[Array, FloatArray]:
    """Return the numbers and values of the columns to look at."""
    columns = _spaced(values.shape[1], _COLUMNS)
    block = np.asarray(values[:, columns], float)
    # Anything larger is no measurement, and its square would overflow.
    return columns, np.where(block > 1e100, np.nan, np.where(block < -1e100, -np.inf, block))


def _distinct_rows(rows: FloatArray) -> tuple[FloatArray, Array]:
    """Return the different rows in their order, and how often each occurs."""
    # As bytes, a missing value equals another.
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, repeats = np.unique(keys, return_index=True, return_counts=True)
    return rows[np.sort(first)], repeats[np.argsort(first)]


def _copied(rows: FloatArray, repeats: Array) -> Array:
    """Return a mask of the rows that repeat, though their values are too rare for that."""
    if repeats.max() == 1:
        return np.zeros(len(rows), bool)
    twins = np.full(len(rows), float(len(rows)))
    for column in rows.T:
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        twins *= counts[value] / len(rows)
    return np.asarray((repeats > 1) & (twins < 0.01))


def _piled(found: Array, tried: Array, comparable: Array) -> int | None:
    """Return the class with the largest share of made rows, if another has far fewer."""
    share = found / tried
    for k in np.argsort(-share, kind="stable"):
        # Fewer than these are slips of bookkeeping, and hardly move a score.
        if found[k] >= 5 and share[k] >= 0.1:
            chance = stats.hypergeom.sf(found[k] - 1, tried[k] + tried, found[k] + found, tried[k])
            if (comparable[k] & (chance < 0.01) & (4 * share < share[k])).any():
                return int(k)
    return None


def _rounding_steps(column: FloatArray, values: FloatArray) -> FloatArray:
    """Return the least gap in a column from each of its `values` up, and over at least a tenth.

    Significant digits round larger values more. In a column that spans orders of magnitude, their
    step would let any small values fit a line.
    """
    levels = np.unique(column)
    least = np.minimum.accumulate(np.diff(levels)[::-1])[::-1]
    return np.asarray(least[np.minimum(np.searchsorted(levels, values), len(least) * 9 // 10)])


def _on_lines(rows: FloatArray, steps: FloatArray) -> Array:
    """Say for some of the rows whether each lies between two others, up to rounding by `steps`."""
    probes = _spaced(len(rows), _PROBES)
    found, squares = np.zeros(len(probes), bool), np.square(rows).sum(axis=1)
    count = min(len(rows), _NEIGHBOURS + 1)
    for i, probe in enumerate(probes):
        nearest = np.argpartition(squares - 2 * (rows @ rows[probe]), count - 1)[:count]
        offsets = rows[nearest] - rows[probe]
        offsets = offsets[np.square(offsets).sum(axis=1) > 0]
        if len(offsets) < 2:
            continue
        # The other end of a neighbour's line is the neighbour most nearly opposite.
        directions = offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
        spans = offsets[(directions @ directions.T).argmin(axis=1)] - offsets
        # Rounding is up to a step. The rest is for the largest values, and for the position.
        slack = steps[probe] + 0.001 * np.abs(spans)
        weighted = spans / slack**2
        position = -(weighted * offsets).sum(axis=1) / ((weighted * spans).sum(axis=1) + 1e-300)
        way = np.minimum(position, 1 - position)[:, None] * np.abs(spans)
        # A later logarithm bends a line. The more columns must fit, the more bend is safe to allow.
        slack += 5e-4 * rows.shape[1] * np.maximum(way, 0)
        misses = np.abs(offsets + position[:, None] * spans) / slack
        # A column's fit is chance as far as the slack covers the way to the nearer end. The
        # sharpest column only sets the position, and the next may follow it, as BMI does weight.
        # It is chance too if every line nearly fits, as when all columns follow the amount of RNA.
        room = np.minimum(2 * way / slack, misses.max(axis=0))
        chances = np.sort(1 / np.maximum(room, 1), axis=1)[:, 2:]
        found[i] = ((misses <= 1).all(axis=1) & (chances.prod(axis=1) < 1e-3)).any()
    return found


def _central_pile(own: FloatArray, others: FloatArray) -> tuple[float, float, int]:
    """Return the chance, value and size of a class's pile at its mean or median."""
    levels, counts = np.unique(own, return_counts=True)
    if len(levels) < _MEASURED:
        return 1.0, np.nan, 0
    # A pile near either end is a limit of the assay, or a low count.
    second, top = 3 + np.argsort(counts[3:-3], kind="stable")[-2:]
    value, rows = float(levels[top]), int(counts[top])
    rest = own[own != value]
    # Measured values that equal the median went with the pile, which tilts the rest.
    is_median = abs(np.sign(rest - value).sum()) <= counts[second] + 0.1 * len(rest)
    is_mean = abs(rest.mean() - value) <= 0.1 * rest.std()
    elsewhere = (others == value).sum() * len(own) / max(len(others), 1)
    # Readings heap at round numbers, and at zero, but not at one value in one class alone.
    if rows <= 4 * max(counts[second], elsewhere) or not (is_median or is_mean):
        return 1.0, value, rows
    natural = max(counts[second] - 1, elsewhere)
    # Any row has as many twins by nature as the next commonest value has, and a few more.
    return float(stats.poisson.sf(rows - 2, natural + 1 / len(own))), value, rows


def _sums(block: FloatArray, codes: Array) -> FloatArray:
    """Return the sum of each level's rows."""
    ones = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    return np.asarray(ones @ block)


def _deviations(block: FloatArray, codes: Array) -> FloatArray:
    """Return the values less the mean of their level, and zero where there is no value."""
    known = np.isfinite(block)
    means = _sums(np.where(known, block, 0), codes) / np.maximum(_sums(1.0 * known, codes), 1)
    return np.where(known, block - means[codes], 0)


def _batch_contrasts(labels: Array, batches: Array) -> tuple[FloatArray, FloatArray]:
    """Return the orthonormal contrasts between batches given the class, and each row's leverage."""
    crossed = cross_table(batches, labels)
    mixes = crossed / crossed.sum(axis=0)
    spread, axes = np.linalg.eigh(np.diag(crossed.sum(axis=1)) - mixes @ crossed.T)
    contrasts = (axes[:, spread > 1e-6] / np.sqrt(spread[spread > 1e-6])).T
    leverages = [np.square(contrasts - (contrasts @ mix)[:, None]).sum(axis=0) for mix in mixes.T]
    return contrasts, np.array(leverages)[labels, batches]


def _too_alike(block: FloatArray, labels: Array, batches: Array) -> Correction | None:
    """Return the evidence if batches differ less than by chance, but only given the class."""
    contrasts, leverages = _batch_contrasts(labels, batches)
    within, overall = _deviations(block, labels), _deviations(block, np.zeros_like(labels))
    # Chance is reckoned from each row's own deviation, as a class or a batch may vary less.
    chance = leverages @ np.square(within)
    varies = chance > 1e-18 * np.square(np.where(np.isfinite(block), block, 0)).mean(axis=0)
    if not varies.any():
        return None
    within, overall = (part[:, varies] / np.sqrt(chance[varies]) for part in (within, overall))

    given = np.square(contrasts @ _sums(within, batches)).sum(axis=0)
    observed = float(np.median(given))
    expected = float(stats.chi2.median(len(contrasts))) / len(contrasts)
    # ComBat shrinks its estimates, and leaves up to about half of what chance gives.
    if observed > 0.6 * expected:
        return None
    # A correction without the label leaves the batches most alike when the class is ignored.
    # Within these margins the two kinds cannot be told apart, and differ little in their harm.
    alone = 1 / np.bincount(batches) @ np.square(_sums(overall, batches))
    excess = alone - 1.1 * given - 0.01 * expected
    if stats.wilcoxon(excess, alternative="greater", method="asymptotic").pvalue > 1e-3:
        return None

    # Correlated columns can be low all at once. Principal components are separate witnesses.
    # Any number of leading ones may tell, as what a correction leaves stands out in weak ones.
    unit = within / np.linalg.norm(within, axis=0)
    components, strengths, _ = np.linalg.svd(unit, full_matrices=False)
    components = components[:, strengths > 1e-6 * strengths[0]]
    witnesses = len(contrasts) * np.arange(1, components.shape[1] + 1)
    explained = np.square(contrasts @ _sums(components, batches)).sum(axis=0).cumsum()
    ratios = explained / np.maximum((leverages @ np.square(components)).cumsum(), 1e-300)
    if stats.chi2.cdf(ratios * witnesses, witnesses).min() > 1e-4:
        return None
    return Correction(observed, expected)
