"""Find the columns that could say which samples share a subject or a batch."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.io.reading.categories import unify
from sgmlvq.io.reading.cells import ABSENT
from sgmlvq.io.reading.columns.non_features import FIRST_ROWS, blocks, whole_columns
from sgmlvq.io.reading.columns.roles import Roles
from sgmlvq.io.reading.columns.types import pick
from sgmlvq.io.reading.grid import Grid, Reason
from sgmlvq.names import names_batch, names_patient, words_of
from sgmlvq.table import Table

#: What stands before the last number or letter of a name, as `_rep` does in `P0_rep1`.
_SUFFIX = re.compile(r"([-_. ][A-Za-z]*[-_. ]?(?=\d+$)|[-_. ](?=[A-Za-z]$)|(?i:rep)(?=\d+$))")
_SAMPLE = re.compile(r"id|(sample|specimen) ?(id|name|number|no|nr|code)?")
_ANATOMY = re.compile(
    r"\b(anatomic(al)?|body|tissue|organ|tumou?r|cancer|primary|lesion|biopsy|metasta\w+|infection"
    r"|injection|wound|disease|left|right|upper|lower|proximal|distal|colon|rect(um|al)|ile(um|al)"
    r"|ca?ecum|sigmoid|stomach|gut|stool|fa?eces|o?esophagus|liver|lung|breast|brain|bone|kidney"
    r"|pancreas|prostate|ovary|skin|oral|mouth|tongue|throat|nose|nasal|vagina|blood|node|trunk"
    r"|head|neck|arm|leg|extremity|knee|hip|cortex|muscle)\b"
)


def named_candidates(grid: Grid, columns: Sequence[int], texts: set[int]) -> dict[int, Reason]:
    """Find the columns whose names say that they hold subjects or batches."""
    whole, found = whole_columns(grid), {}
    for j in (j for j in columns if j in texts or whole[j]):
        name = grid.names[j]
        if names_batch(name):
            sizes = Counter(grid.column(j))
            if len(sizes) > len(grid) / 2:  # A run of its own for each sample is a name.
                found[j] = Reason.IDENTIFIER
            elif not _is_anatomical(name, sizes):
                found[j] = Reason.BATCH
        elif names_patient(name) or _SAMPLE.fullmatch(words_of(name)):
            levels = set(grid.column(j)) - ABSENT
            # Two plain levels, such as yes and no, answer a question and name nobody.
            if len(levels) > 2 or any(re.search(r"\D\d", level) for level in levels):
                found[j] = Reason.GROUP if len(levels) < len(grid) else Reason.IDENTIFIER
    return found


def _is_anatomical(name: str, sizes: Mapping[str, int]) -> bool:
    """Whether a `site` is a place in the body, by its header or by most of its cells."""
    in_body = sum(size for level, size in sizes.items() if _ANATOMY.search(words_of(level)))
    named = _ANATOMY.search(words_of(name).removesuffix("tissue source site"))
    return "site" in words_of(name) and bool(named or in_body > sum(sizes.values()) / 3)


def likely_groups(
    grid: Grid, roles: Roles, free: Sequence[int], texts: set[int], aside: Mapping[int, Reason]
) -> list[int]:
    """Return those of the `free` columns that hold subjects to judge by their values alone."""
    if "label" not in roles.texts:
        return []
    labels = _class_indices(roles)
    # Codes such as 309, 3411 and 50810A look like numbers with stray words.
    named = texts | {j for j in free[:20] if j not in texts and _has_codes(grid, j)}
    named |= {j for j in aside if aside[j] in (Reason.IDENTIFIER, Reason.SHEET)}
    tried = [j for j in free if j in named and aside.get(j) not in (Reason.DATE, Reason.UNITS)]
    found = [j for j in tried if _is_group(grid.column(j), labels, len(tried))]
    whole = whole_columns(grid)
    rest = [j for j in free if whole[j] and j not in named and j not in aside]
    return sorted(found + _numeric_groups(grid, rest, labels))


def _replicates(grid: Grid, roles: Roles, identifier: int) -> dict[str, list[str]]:
    """Return the subjects in sample names such as `P0_rep1`, under the pattern that finds them."""
    names = grid.column(identifier)
    suffixes = Counter(match[1] for name in names[:200] if (match := _SUFFIX.search(name)))
    for suffix, _ in suffixes.most_common(1):
        stems = [name.rpartition(suffix)[0] or name for name in names]
        replicates = "rep" in suffix.lower() and 5 < len(set(stems)) < len(stems)
        if replicates or ("label" in roles.texts and _is_group(stems, _class_indices(roles), 1)):
            return {f"(*){suffix}*": stems}
    return {}


def read_candidates(
    grid: Grid, roles: Roles, columns: Sequence[int], identifier: int | None, rows: Array
) -> Table | None:
    """Return these columns as categories, with any subjects that the sample names hold."""
    found = {grid.title(j): unify(grid.column(j))[0] for j in columns}
    if identifier is not None and "group" not in roles.texts and all(map(names_batch, found)):
        found |= _replicates(grid, roles, identifier)
    codes, levels = [], {}
    for name, texts in found.items():
        column = pd.Categorical([text or None for text in pick(texts, rows)])
        codes.append(np.where(column.codes < 0, np.nan, column.codes))
        levels[name] = tuple(column.categories)
    return Table(tuple(found), np.column_stack(codes), levels) if found else None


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
    # A few sets in each class are more likely subtypes than subjects.
    small = count >= 5 * np.count_nonzero(shares) and np.bincount(sets).max() <= rows / 4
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
