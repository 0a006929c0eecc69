"""Checks of the samples: duplicates and replicates, and columns that give the label away."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from sgmlvq.checks.finding import Finding
from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.names import counted, listed
from sgmlvq.table import Table

#: The accepted probability of a false leakage warning on pure noise.
_CHANCE = 1e-4
_MAX_CLASSES = 100


def near_copies(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Warn if most samples are far closer to one other sample than to their tenth neighbour."""
    values, told = table.values, any("--group" in warning for warning in table.warnings)
    if table.groups is not None or told or not 20 <= len(values) <= 2000:
        return
    some = values[:, :: values.shape[1] // 300 + 1]
    # Ranks keep a few large values from deciding the distances.
    ranks = pd.DataFrame(some).rank(pct=True).fillna(0.5).to_numpy()
    ranks = ranks[:, ranks.std(axis=0) > 0.25]
    if ranks.shape[1] < 10:
        return
    squares = (ranks**2).sum(axis=1)
    distances = np.partition(squares[:, None] + squares - 2 * ranks @ ranks.T, (1, 10), axis=1)
    close = (distances[:, 1] > 1e-9) & (distances[:, 1] < 0.1 * distances[:, 10])
    if close.mean() > 0.4:
        yield Finding(
            f"{close.sum():,} of {len(close):,} samples are near copies of another, as technical "
            "replicates are. Unless --group keeps them together, scores may be far too high."
        )


def duplicates(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Warn of samples that equal another one in every feature."""
    values = np.asarray(table.values, float)
    # A weighted sum of some columns finds the few rows that are worth comparing in full.
    some = values[:, :: values.shape[1] // 12 + 1].copy()
    some[~np.isfinite(some)] = 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        weights = np.sqrt(np.arange(some.shape[1]) + math.pi)
        sums = np.einsum("ij,j->i", some, weights)
    seen: dict[int, int] = {}
    pairs = []
    for row in np.flatnonzero(pd.Series(sums).duplicated(keep=False)).tolist():
        first = seen.setdefault(hash(values[row].tobytes()), row)
        if first != row and np.isfinite(values[row]).any():
            pairs.append((first, row))
    if not pairs or _equal_by_chance(values):
        return
    if table.groups is not None:
        pairs = [(a, b) for a, b in pairs if table.groups[a] != table.groups[b]]
    shown = "; ".join(f"{table.samples[a]!r} and {table.samples[b]!r}" for a, b in pairs[:5])
    if pairs:
        yield Finding(
            f"The table has {counted(len(pairs), 'duplicate sample')}, equal to another in every "
            f"feature ({shown}{'; and more' if len(pairs) > 5 else ''}): duplicates that are split "
            "between training and test sets inflate the scores. Remove them, or use --group."
        )


def _equal_by_chance(values: FloatArray) -> bool:
    """Whether so few different rows are possible that equal ones are to be expected."""
    expected = len(values) ** 2 / 2
    for column in values.T:
        counts = np.unique(column, return_counts=True)[1]
        expected *= float(counts @ (counts - 1)) / len(values) ** 2
        if expected < 0.05:
            return False
    return True


def leaks(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Warn of a feature that tells the classes apart by itself."""
    if table.labels is not None and (names := _leaks(table, np.asarray(table.values, float))):
        yield Finding(
            f"The label is given away by {listed(names)}, which alone tells the classes apart, or "
            "nearly: if it follows from the label, leave it out with --drop."
        )


def _leaks(table: Table, values: FloatArray) -> list[str]:
    labels, classes = pd.factorize(np.array(table.labels, dtype=object))
    if not 2 <= len(classes) <= _MAX_CLASSES:
        return []
    needed = math.log(values.shape[1] / _CHANCE)
    # Test a subsample first: classes that overlap in it also overlap in the whole table.
    step = len(values) // 256 + 1
    apart = _without_overlap(values[::step], labels[::step])
    apart = apart[_without_overlap(values[:, apart], labels)]
    found = {j for j in apart.tolist() if _order_surprise(values[:, j], labels) > needed}
    categories = {j for j, name in enumerate(table.features) if name in table.levels}
    for j in {*categories, *_like_labels(values, labels)}:
        levels = pd.factorize(values[:, j])[0]
        few = j in categories or levels.max() < len(classes)
        if few and _level_surprise(levels, labels) > needed:
            found.add(j)
    return [table.features[j] for j in sorted(found)]


def _like_labels(values: FloatArray, labels: Array) -> list[int]:
    """Return the columns whose values tend to be equal in random pairs of the same class only."""
    first, second = np.random.default_rng(0).integers(len(values), size=(2, 200))
    same, agreeing = labels[first] == labels[second], np.zeros(values.shape[1], np.int16)
    for a, b, alike in zip(first, second, same, strict=True):
        agreeing += (values[a] == values[b]) & alike
        agreeing -= (values[a] == values[b]) & ~alike
    return list(np.flatnonzero(agreeing > 0.5 * same.sum())[:1000].tolist())


def _without_overlap(values: FloatArray, labels: Array) -> Array:
    """Return the columns that give each class a range of its own."""
    parts = (values[labels == label] for label in np.unique(labels))
    ranges = np.array([(np.fmin.reduce(part), np.fmax.reduce(part)) for part in parts])
    lows, highs = np.sort(ranges[:, 0], axis=0), np.sort(ranges[:, 1], axis=0)
    return np.flatnonzero((lows[1:] > highs[:-1]).all(axis=0))


def _order_surprise(column: FloatArray, labels: Array) -> float:
    """Return -log p, where p is the probability that the classes do not overlap by chance."""
    sizes = np.bincount(labels[~np.isnan(column)]).tolist()
    orders = math.lgamma(len(sizes) + 1) + sum(math.lgamma(size + 1) for size in sizes)
    return math.lgamma(sum(sizes) + 1) - orders


def _level_surprise(column: Array, labels: Array) -> float:
    """Return about -log p for the levels predicting the class by chance, or 0 if they do not."""
    known = column >= 0
    if known.mean() < 0.5:
        return 0.0
    levels, width = column[known], labels.max() + 1
    counts = np.bincount(levels * width + labels[known], minlength=(levels.max() + 1) * width)
    counts = counts.reshape(-1, width)
    rows = int(counts.sum())
    wrong, guessing_wrong = rows - counts.max(axis=1).sum(), rows - counts.sum(axis=0).max()
    if wrong > max(0.05 * guessing_wrong, guessing_wrong >= 8):
        return 0.0
    shares = counts.sum(axis=0) / rows
    return float(-(rows - len(counts) - 3 * wrong) * math.log(shares @ shares))
