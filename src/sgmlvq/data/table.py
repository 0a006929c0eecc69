"""A table as it was understood: samples by features, with labels."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Table:
    """Measurements with their names.

    Attributes
    ----------
    samples : unique names, or the row numbers from 1 where the file names no sample.
    features : unique names, one for each column of `values`.
    values : samples by features. NaN is missing. Minus infinity is "below detection, limit
        unknown", which each training fold fills in. A category holds the index of its level.
    levels : for each category, its levels in sorted order.
    labels, groups, batches : one text a sample, where the table has them.
    notes : each decision that reading took.
    warnings : those findings that can spoil a study; a run repeats them in its verdict.
    """

    samples: tuple[str, ...]
    features: tuple[str, ...]
    values: NDArray[np.floating]
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    labels: tuple[str, ...] | None = None
    groups: tuple[str, ...] | None = None
    batches: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
