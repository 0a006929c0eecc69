"""`--where`: choose samples by the value of a column."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.io.reading.categories import find_levels, unify
from sgmlvq.io.reading.grid import Grid, Reason
from sgmlvq.names import Index, listed, split_lists


def choose_samples(grid: Grid, conditions: Sequence[str], lenient: bool) -> None:
    """Keep the rows that meet all conditions. Several values for one column are alternatives.

    A value that no sample has is an error, since it is probably mistyped. If `lenient`, as for
    a new cohort, such a value may still be excluded. An unknown value meets no condition.
    """
    if conditions := [condition for condition in conditions if condition not in grid.met]:
        chosen, known = meeting(grid, conditions, lenient)
        ending = "." if known.all() else f", {(~known).sum():,} of them for want of a value."
        grid.leave_out(int((~chosen).sum()), "because of --where", ending)
        grid.keep_rows(np.flatnonzero(chosen))
        grid.row_numbers = np.flatnonzero(chosen) + 1


def column_of(condition: str) -> str:
    """Return the name of the column that a condition is about."""
    return re.split("!?=", condition)[0].strip()


def meeting(grid: Grid, conditions: Sequence[str], lenient: bool) -> tuple[Array, Array]:
    """Return which rows meet the conditions, and which have a value in all of their columns."""
    index = Index(grid.names)
    values: dict[tuple[int, str], list[str]] = defaultdict(list)
    for condition in conditions:
        if not (match := re.fullmatch(r"(.+?)\s*(!=|==?)(.+)", condition)):
            raise InputError(f"--where takes COL=VALUE or COL!=VALUE, not {condition!r}.")
        values[index.find(match[1], "--where"), match[2][0]].append(match[3])
    chosen, known = np.ones((2, len(grid)), bool)
    for (column, sign), given in values.items():
        texts, negated = grid.column(column), sign == "!"
        named = set(find_levels(sorted(set(texts)), given, "--where", lenient and negated))
        chosen &= np.array([text in named for text in texts]) != negated
        # `NA` is a value like any other where it is asked for by name.
        spared = () if negated else split_lists(given)
        known &= np.array(unify(texts, spared, grid.names[column] in grid.categorical)[0]) != ""
        grid.aside.setdefault(column, Reason.WHERE)
    chosen &= known
    if not chosen.any():
        raise InputError(f"No sample meets --where {listed(conditions)}.")
    return chosen, known
