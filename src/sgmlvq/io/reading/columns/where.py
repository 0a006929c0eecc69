"""`--where`: choose samples by the value of a column."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sgmlvq.errors import InputError
from sgmlvq.io.reading.categories import find_levels
from sgmlvq.io.reading.grid import Grid, Reason
from sgmlvq.names import Index, listed


def choose_samples(grid: Grid, conditions: Sequence[str], lenient: bool) -> None:
    """Keep the rows that meet all conditions. Several values for one column are alternatives.

    A value that no sample has is an error, since it is probably mistyped. If `lenient`, as for
    a new cohort, such a value may still be excluded.
    """
    if not conditions:
        return
    index = Index(grid.names)
    values: dict[tuple[int, str], list[str]] = defaultdict(list)
    for condition in conditions:
        if not (match := re.fullmatch(r"(.+?)\s*(!=|==?)(.+)", condition)):
            raise InputError(f"--where takes COL=VALUE or COL!=VALUE, not {condition!r}.")
        values[index.find(match[1], "--where"), match[2][0]].append(match[3])
    chosen = np.ones(len(grid), bool)
    for (column, sign), given in values.items():
        texts, negated = grid.column(column), sign == "!"
        named = set(find_levels(sorted(set(texts)), given, "--where", lenient and negated))
        chosen &= np.array([text in named for text in texts]) != negated
        grid.aside.setdefault(column, Reason.WHERE)
    if not chosen.any():
        raise InputError(f"No sample meets --where {listed(conditions)}.")
    grid.leave_out(int((~chosen).sum()), "because of --where")
    grid.keep_rows(np.flatnonzero(chosen))
    grid.row_numbers = np.flatnonzero(chosen) + 1
