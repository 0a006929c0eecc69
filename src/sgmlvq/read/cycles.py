"""The cycles of a PCR: which cells mean that nothing amplified, and which samples failed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.design.kinds import look_like_cycles
from sgmlvq.names import counted, names_clinical
from sgmlvq.options import ReadOptions
from sgmlvq.read.grid import Grid

#: No PCR runs this long, so a number from here on is a code, as Fluidigm's 999 is.
_CODE = 99
#: Most runs end at this cycle, which some programs write where nothing amplified.
_LAST = 40
#: Differences from a reference lie below this, and there 0 is a value like any other.
_RAW = 10


def _without_codes(values: FloatArray) -> FloatArray:
    return np.where((values > 0) & (values < _CODE), values, np.nan)


def _are_raw(values: FloatArray) -> bool:
    """Whether cycles are as the machine wrote them, and not yet less a reference."""
    known = values[np.isfinite(values) & (values != 0) & (values < _CODE)]
    return not len(known) or bool(np.median(known) > _RAW)


def holds_cycles(
    values: FloatArray, options: ReadOptions, trained: Mapping[str, Any] | None = None
) -> bool:
    """Whether values are raw cycles, by what training found, by --values, or by their looks.

    Looks decide only which cells are undetected. If there are any, the design stops to ask.
    """
    if trained is not None:
        return "beside_cycles" in trained
    if options.values == "auto":
        return (values >= _CODE).mean() < 0.5 and look_like_cycles(_without_codes(values))
    return options.values == "ct" and _are_raw(values)


def assays_among(grid: Grid, columns: Sequence[int]) -> list[int]:
    """Return those numeric columns of a table of cycles that are no ages, flags or the like."""
    return [
        j for j in columns if not names_clinical(grid.names[j]) and _are_raw(grid.numbers[:, j])
    ]


def is_undetected(values: FloatArray) -> Array:
    """Return a mask of the cycles that say that nothing amplified."""
    return np.asarray((values <= 0) | (values >= _CODE))


def settle(grid: Grid, assays: Sequence[int], others: Sequence[int] = ()) -> None:
    """Mark the undetected cells of some assays, and empty the samples in which nothing amplified.

    `others` are further assays of the file. They can show that a sample did not fail.
    """
    values = grid.numbers[:, assays]
    undetected = is_undetected(values)
    if coded := int((undetected & (values != -np.inf)).sum()):
        grid.notes.append(f"Read {counted(coded, 'cycle')} such as 0 or 999 as undetected.")
    values[undetected] = -np.inf
    every = np.hstack([values, grid.numbers[:, others]])
    # One assay alone cannot tell a failed sample from an absent target.
    failed = ~((every > 0) & (every < _LAST)).any(axis=1) & ((~np.isnan(every)).sum(axis=1) > 1)
    if failed.any():
        values[failed] = np.nan
        grid.notes.append(
            f"Nothing amplified in {counted(int(failed.sum()), 'sample')}, whose values therefore "
            "count as missing."
        )
    grid.numbers[:, assays] = values
