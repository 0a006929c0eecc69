"""Warnings on a finished table: duplicates, suspect zeros, mixed codings and label leakage."""

import math

import numpy as np
import pandas as pd

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.io.reading.categories import level_key
from sgmlvq.names import counted, listed
from sgmlvq.table import Table

#: The accepted probability of a false leakage warning on pure noise.
_CHANCE = 1e-4
_MAX_CLASSES = 100
_YES, _NO = {"1", "yes", "y", "true", "ja"}, {"0", "no", "n", "false", "nein"}


def find_warnings(table: Table) -> list[str]:
    """Return a sentence for each finding."""
    values = np.asarray(table.values, dtype=float)
    warnings = [*_zeros(table, values), *_duplicates(table, values), *_mixed_codings(table)]
    if table.groups is None and not any("--group" in warning for warning in table.warnings):
        warnings += _near_copies(values)
    if table.labels is not None and (leaks := _leaks(table, values)):
        warnings.append(
            f"The label is given away by {listed(leaks)}, which alone tells the classes apart, or "
            "nearly: if it follows from the label, leave it out with --drop."
        )
    return warnings


def _mixed_codings(table: Table) -> list[str]:
    """Warn of binary columns and labels that are coded in two ways, such as yes/no and 1/0."""
    columns = {**table.levels, **(table.covariates.levels if table.covariates else {})}
    if table.labels:
        columns[table.reading["label"]] = tuple(sorted(set(table.labels)))
    warnings = []
    for name, levels in columns.items():
        keys = set(map(level_key, levels))
        # One more level, such as `unknown`, may stand beside them.
        if len(keys - _YES - _NO) <= 1 and max(len(keys & _YES), len(keys & _NO)) > 1:
            word = next(level for level in levels if level_key(level) in (_YES | _NO) - {"0", "1"})
            rule = f"{name}:{word}={int(level_key(word) in _YES)}"
            warnings.append(
                f"{name!r} seems to code yes and no in more than one way, and was read as "
                f"{len(levels)} separate levels ({listed(levels)}). Merge them with a rule for "
                f"each word, such as --recode {rule!r}."
            )
    return warnings[:5]


def _zeros(table: Table, values: FloatArray) -> list[str]:
    """Warn of zeros among intensities, by which MaxQuant and others mean "not quantified"."""
    step = values.shape[1] // 1000 + 1
    clinical = {*table.clinical, *table.levels}
    measured = [j for j in range(0, values.shape[1], step) if table.features[j] not in clinical]
    some = values[:1000, measured]
    zeros, others = some == 0, some[np.isfinite(some) & (some != 0)]
    if zeros.any(axis=0).sum() < 3 or not len(others) or others.min() < 100:
        return []
    return [
        f"About {zeros.mean():.0%} of the cells are 0 while the others are far larger, and they "
        "were read as true zeros. If 0 means not quantified, as in MaxQuant's output, use "
        "--recode '0=low' or --recode '0=missing'."
    ]


def _near_copies(values: FloatArray) -> list[str]:
    """Warn if most samples are far closer to one other sample than to their tenth neighbour."""
    if not 20 <= len(values) <= 2000:
        return []
    some = values[:, :: values.shape[1] // 300 + 1]
    # Ranks keep a few large values from deciding the distances.
    ranks = pd.DataFrame(some).rank(pct=True).fillna(0.5).to_numpy()
    ranks = ranks[:, ranks.std(axis=0) > 0.25]
    if ranks.shape[1] < 10:
        return []
    squares = (ranks**2).sum(axis=1)
    distances = np.partition(squares[:, None] + squares - 2 * ranks @ ranks.T, (1, 10), axis=1)
    close = (distances[:, 1] > 1e-9) & (distances[:, 1] < 0.1 * distances[:, 10])
    warning = (
        f"{close.sum():,} of {len(close):,} samples are near copies of another, as technical "
        "replicates are. Unless --group keeps them together, scores may be far too high."
    )
    return [warning] if close.mean() > 0.4 else []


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
        f"feature ({shown}{'; and more' if len(pairs) > 5 else ''}): duplicates that are split "
        "between training and test sets inflate the scores. Remove them, or use --group."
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
