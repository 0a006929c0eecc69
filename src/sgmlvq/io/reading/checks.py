"""Findings that can spoil a study: duplicate samples, and a column that gives the label away."""

import math

import numpy as np
import pandas as pd

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.names import counted, listed
from sgmlvq.table import Table

#: How often a table of noise may raise a warning.
_CHANCE = 1e-4
_MAX_CLASSES = 100


def find_warnings(table: Table) -> list[str]:
    """Return a sentence for each finding."""
    values = np.asarray(table.values, dtype=float)
    warnings = _duplicates(table, values)
    if table.labels is not None and (leaks := _leaks(table, values)):
        warnings.append(
            f"The label is given away by {listed(leaks)}, which alone tells the classes apart: if "
            "it follows from the label, leave it out with --drop."
        )
    return warnings


def _duplicates(table: Table, values: FloatArray) -> list[str]:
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
        return []
    if table.groups is not None:
        pairs = [(a, b) for a, b in pairs if table.groups[a] != table.groups[b]]
    shown = "; ".join(f"{table.samples[a]!r} and {table.samples[b]!r}" for a, b in pairs[:5])
    warning = (
        f"The table has {counted(len(pairs), 'duplicate sample')}, equal to another in every "
        f"feature ({shown}{'; and more' if len(pairs) > 5 else ''}): a copy in the training set "
        "flatters the score."
    )
    return [warning] if pairs else []


def _equal_by_chance(values: FloatArray) -> bool:
    """Whether so few different rows are possible that equal ones are to be expected."""
    expected = len(values) ** 2 / 2
    for column in values.T:
        counts = np.unique(column, return_counts=True)[1]
        expected *= float(counts @ (counts - 1)) / len(values) ** 2
        if expected < 0.05:
            return False
    return True


def _leaks(table: Table, values: FloatArray) -> list[str]:
    labels, classes = pd.factorize(np.array(table.labels, dtype=object))
    if not 2 <= len(classes) <= _MAX_CLASSES:
        return []
    needed = math.log(values.shape[1] / _CHANCE)
    # Classes that overlap in a few hundred rows overlap in all.
    step = len(values) // 256 + 1
    apart = _without_overlap(values[::step], labels[::step])
    apart = apart[_without_overlap(values[:, apart], labels)]
    found = {j for j in apart.tolist() if _order_surprise(values[:, j], labels) > needed}
    for j, name in enumerate(table.features):
        if name in table.levels and _level_surprise(values[:, j], labels) > needed:
            found.add(j)
    return [table.features[j] for j in sorted(found)]


def _without_overlap(values: FloatArray, labels: Array) -> Array:
    """Return the columns that give each class a range of its own."""
    parts = (values[labels == label] for label in np.unique(labels))
    ranges = np.array([(np.fmin.reduce(part), np.fmax.reduce(part)) for part in parts])
    lows, highs = np.sort(ranges[:, 0], axis=0), np.sort(ranges[:, 1], axis=0)
    return np.flatnonzero((lows[1:] > highs[:-1]).all(axis=0))


def _order_surprise(column: FloatArray, labels: Array) -> float:
    """Minus the log of the chance that the classes do not overlap."""
    sizes = np.bincount(labels[~np.isnan(column)]).tolist()
    orders = math.lgamma(len(sizes) + 1) + sum(math.lgamma(size + 1) for size in sizes)
    return math.lgamma(sum(sizes) + 1) - orders


def _level_surprise(column: FloatArray, labels: Array) -> float:
    """Minus the log of the chance that the levels nearly fix the class, or 0 if they do not."""
    known = ~np.isnan(column)
    if known.mean() < 0.5:
        return 0.0
    levels, width = column[known].astype(np.intp), labels.max() + 1
    counts = np.bincount(levels * width + labels[known], minlength=(levels.max() + 1) * width)
    counts = counts.reshape(-1, width)
    rows = int(counts.sum())
    wrong, guessing_wrong = rows - counts.max(axis=1).sum(), rows - counts.sum(axis=0).max()
    if wrong > 0.05 * guessing_wrong:
        return 0.0
    shares = counts.sum(axis=0) / rows
    return float(-(rows - len(counts) - 3 * wrong) * math.log(shares @ shares))
