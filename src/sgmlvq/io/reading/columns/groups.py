"""Find a column that says which samples belong together, although --group does not name it."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.io.reading.cells import ABSENT
from sgmlvq.io.reading.columns.batches import BATCH_NAME
from sgmlvq.io.reading.columns.non_features import FIRST_ROWS, blocks, whole_columns
from sgmlvq.io.reading.columns.roles import Roles
from sgmlvq.io.reading.grid import Grid, Reason
from sgmlvq.names import names_subject, words_of

#: What stands before the last number or letter of a name, as `_rep` does in `P0_rep1`.
_SUFFIX = re.compile(r"([-_. ][A-Za-z]*[-_. ]?(?=\d+$)|[-_. ](?=[A-Za-z]$)|(?i:rep)(?=\d+$))")
_NAMING = (Reason.IDENTIFIER, Reason.SHEET)


def likely_groups(
    grid: Grid, roles: Roles, free: Sequence[int], texts: set[int], aside: Mapping[int, Reason]
) -> list[int]:
    """Return those of the `free` columns that should have been --group, and warn of them."""
    if "label" not in roles.texts:
        return []
    labels = _class_indices(roles)
    # Codes such as 309, 3411 and 50810A look like numbers with stray words.
    named = texts | {j for j in free[:20] if j not in texts and _has_codes(grid, j)}
    named |= {j for j in aside if aside[j] in _NAMING}
    tried = [j for j in free if j in named and aside.get(j) not in (Reason.DATE, Reason.UNITS)]
    found = [j for j in tried if _is_group(grid.column(j), labels, len(tried))]
    whole = whole_columns(grid)
    rest = [j for j in free if whole[j] and j not in named and j not in aside]
    found = sorted(found + _numeric_groups(grid, rest, labels))
    grid.warnings += [
        f"{name!r} looks like a patient or animal ID, because it splits the samples into many "
        f"small sets with one label each, and was set aside. Without --group {name!r}, scores may "
        "be far too high; --keep makes it a feature."
        for name in map(grid.title, found[:5])
    ]
    return found


def other_signs_of_groups(
    grid: Grid, roles: Roles, aside: Mapping[int, Reason], identifier: int | None
) -> list[str]:
    """Warn of subjects that repeat, as in paired data, and of sample names such as `P0_rep1`."""
    warnings = []
    for j, reason in aside.items():
        name = grid.names[j]
        if (
            reason in _NAMING
            and j != identifier
            and names_subject(name)
            and not BATCH_NAME.fullmatch(words_of(name))
        ):
            texts = [text for text in grid.column(j) if text not in ABSENT]
            if 2 < len(set(texts)) < len(texts):
                warnings.append(
                    f"The identifier {name!r} has duplicate values: if its rows belong together, "
                    f"use --group {name!r}."
                )
    if (
        warnings
        or identifier is None
        or "label" not in roles.texts
        or Reason.GROUP in aside.values()
    ):
        return warnings[:5]
    names = grid.column(identifier)
    suffixes = Counter(match[1] for name in names[:200] if (match := _SUFFIX.search(name)))
    for suffix, _ in suffixes.most_common(1):
        stems = [name.rpartition(suffix)[0] or name for name in names]
        replicates = "rep" in suffix.lower() and 5 < len(set(stems)) < len(stems)
        if replicates or _is_group(stems, _class_indices(roles), 1):
            return [
                f"Sample names such as {names[0]!r} look like replicates of {len(set(stems)):,} "
                f"subjects. Unless they stay together, with --group '(*){suffix}*', scores may "
                "be far too high."
            ]
    return []


def _class_indices(roles: Roles) -> Array:
    """Return each row's class, or -1 if it has none."""
    labels, classes = pd.factorize(np.array(roles.texts["label"], dtype=object))
    return np.where((classes == "")[labels], -1, labels)


def _has_codes(grid: Grid, column: int) -> bool:
    rows, codes = grid.texts(column)
    unread = grid.words[codes[np.isnan(grid.numbers[rows, column])][:5000]]
    return any(map(str.isdigit, "".join(set(unread))))


def _is_group(keys: Sequence[str] | FloatArray, labels: Array, tried: int) -> bool:
    """Whether a column sorts the rows into many small sets that each have one label.

    `labels` are class indices, negative where absent; `tried` is the number of columns tested.
    """
    sets, distinct = pd.factorize(pd.Series(keys).mask(lambda cells: cells.isin(ABSENT)))
    known = (sets >= 0) & (labels >= 0)
    sets, labels = sets[known], labels[known]
    rows, count = len(sets), len(np.unique(sets))
    if rows < len(known) / 2 or rows == count or len(distinct) < 6:
        return False
    shares = np.bincount(labels) / rows
    small = count >= 2.5 * np.count_nonzero(shares) and np.bincount(sets).max() <= rows / 4
    mixed = len(np.unique(sets * len(shares) + labels)) - count
    # About -log p, where two random rows share a class with probability shares @ shares.
    surprise = -(rows - count - 3 * mixed) * math.log(shares @ shares)
    return bool(small and mixed <= count / 20 and surprise > math.log(50 * tried))


def _numeric_groups(grid: Grid, columns: Sequence[int], labels: Array) -> list[int]:
    """Find groups among columns of whole numbers, and tell them from strong markers."""
    known = np.flatnonzero(labels >= 0)
    rows = known[:: len(known) // FIRST_ROWS + 1]
    pure = []
    for block in blocks(columns):
        head = grid.numbers[np.ix_(rows, block)]
        order = np.argsort(head, axis=0)
        ranked, classes = np.take_along_axis(head, order, axis=0), labels[rows][order]
        same = ranked[1:] == ranked[:-1]
        mixed, ties = (same & (classes[1:] != classes[:-1])).sum(axis=0), same.sum(axis=0)
        enough = len(rows) / 3 if len(rows) == len(known) else 0
        pure += block[(mixed <= ties / 20) & (ties >= enough)].tolist()
    found = [
        j
        for j in pure
        if _unlike_a_marker(grid.numbers[known, j], labels[known])
        and _is_group(grid.numbers[:, j], labels, 1000 * len(columns))
    ]
    # Three or more such columns suggest measurements in duplicated rows, and not groups.
    return found if len(found) < 3 else []


def _unlike_a_marker(column: FloatArray, labels: Array) -> bool:
    """Whether tied values form sets of equal size, unsorted runs, or alternating classes."""
    _, first, sizes = np.unique(column, return_index=True, return_counts=True)
    if len(sizes) > len(column) / 1.5:
        return False
    size, count = Counter(sizes.tolist()).most_common(1)[0]
    together = np.count_nonzero(column[1:] != column[:-1]) < len(sizes)
    in_order = (column[1:] >= column[:-1]).all() or (column[1:] <= column[:-1]).all()
    changes = np.count_nonzero(np.diff(labels[first]))
    alternating = changes >= max(len(sizes) / 4, 2 * len(np.unique(labels)))
    equal = size > 1 and count >= 0.8 * len(sizes)
    return bool(equal or (together and not in_order) or alternating)
