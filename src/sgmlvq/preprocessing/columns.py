"""What the steps share: a table's measurements a block at a time, and entries by name."""

from collections.abc import Collection, Iterator, Mapping
from typing import TypeVar

import numpy as np

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.table import Table

T = TypeVar("T")
#: Cells handled at a time: enough to be quick, and few enough to stay in the processor's cache.
CELLS = 1 << 17
#: Values that differ by less than this share of their size differ only by rounding.
ROUNDING = 1e-12


def blocks(table: Table, columns: Array | None = None) -> Iterator[tuple[Array, FloatArray]]:
    """Yield the positions and a copy of the values of `columns`, by default all measurements."""
    columns = np.flatnonzero(table.n_levels == 0) if columns is None else columns
    width = max(64, CELLS // len(table.values))
    for first in range(0, len(columns), width):
        yield (part := columns[first : first + width]), table.block(None, part)


def present(table: Table, by_feature: Mapping[str, T]) -> tuple[Array, Array]:
    """Return the positions of those features that the table has, and their entries."""
    names = [name for name in by_feature if name in table.positions]
    return table.positions_of(names), np.array([by_feature[name] for name in names], float)


def only(by_feature: Mapping[str, T], features: Collection[str]) -> dict[str, T]:
    """Return the entries of `features`, in their own order."""
    return {name: entry for name, entry in by_feature.items() if name in features}


def are_counts(values: FloatArray) -> bool:
    """Return whether every value that was measured is a whole number."""
    return not (np.floor(values) < values).any()
