"""Named measurements, as every fit and every prediction takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sgmlvq.core.state import Array, Floats


@dataclass(frozen=True)
class Frame:
    """Samples by features.

    NaN is missing, and minus infinity is below the limit of detection. A category holds the index
    of its level in `levels`.
    """

    features: tuple[str, ...]
    values: Array
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each feature's column."""
        return {name: position for position, name in enumerate(self.features)}

    @cached_property
    def n_levels(self) -> Array:
        """Each feature's number of levels, and zero for a measurement."""
        counts = np.zeros(len(self.features), np.intp)
        for name, levels in self.levels.items():
            counts[self.positions[name]] = len(levels)
        return counts

    @cached_property
    def is_complete(self) -> bool:
        """Whether no value is missing or below detection."""
        return bool(np.isfinite(self.values.min()))

    def block(self, rows: Array | None, columns: Array) -> Floats:
        """Return a copy of some rows and columns, without reading any other."""
        if len(columns) and (columns[1:] - columns[:-1] == 1).all():
            chosen = self.values[:, columns[0] : columns[-1] + 1]
            return (
                np.array(chosen, np.float64)
                if rows is None
                else np.asarray(chosen[rows], np.float64)
            )
        chosen = self.values[:, columns] if rows is None else self.values[rows[:, None], columns]
        return np.asarray(chosen, np.float64)

    def coded_as(
        self, features: Sequence[str], levels: Mapping[str, tuple[str, ...]], rows: Array | None
    ) -> Floats:
        """Return `features`, with categories numbered by `levels`. Any other level is missing."""
        values = self.block(rows, np.array([self.positions[name] for name in features], np.intp))
        for column, name in enumerate(features) if levels else ():
            if name in levels:
                index = {level: code for code, level in enumerate(levels[name])}
                codes = np.array(
                    [*(index.get(level, np.nan) for level in self.levels[name]), np.nan]
                )
                values[:, column] = codes[np.nan_to_num(values[:, column], nan=-1).astype(np.intp)]
        return values
