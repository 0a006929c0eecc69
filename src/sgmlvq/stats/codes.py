"""Number the classes, groups or batches of samples, and count or average by those numbers."""

from typing import Any

import numpy as np

from sgmlvq.core.state import Array, FloatArray


def numbered(values: tuple[str, ...] | Array | None) -> Any:
    """Encode values as integers from zero, in sorted order. None stays None."""
    return None if values is None else np.unique(values, return_inverse=True)[1]


def crossed(first: Array, second: tuple[str, ...] | Array | None) -> Array:
    """Number each combination of two codes that occurs. Without a second, number the first."""
    if second is None:
        return np.asarray(numbered(first))
    others = numbered(second)
    return np.asarray(numbered(numbered(first) * (others.max() + 1) + others))


def cross_table(first: Array, second: Array) -> Array:
    """Return how many samples have each pair of values."""
    rows, columns = numbered(first), numbered(second)
    counts = np.zeros((rows.max() + 1, columns.max() + 1), np.intp)
    np.add.at(counts, (rows, columns), 1)
    return counts


def means_by(
    values: FloatArray, members: Array, infinite: bool = False
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and the number of the values, for each of the numbered `members`.

    Missing values are ignored, and so are those below detection unless `infinite` is true.
    """
    order = np.argsort(members, kind="stable")
    starts, ordered = np.flatnonzero(np.diff(members[order], prepend=-1)), values[order]
    known = ~np.isnan(ordered) if infinite else np.isfinite(ordered)
    counts = np.add.reduceat(known, starts, dtype=float)
    with np.errstate(invalid="ignore"):
        return np.add.reduceat(np.where(known, ordered, 0), starts) / counts, counts
