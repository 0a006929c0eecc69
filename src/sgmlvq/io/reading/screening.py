"""What is not a marker: identifiers, row counters, dates, and a group that was not declared."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sgmlvq.io.reading.cells import ABSENT, DATE
from sgmlvq.io.reading.grid import FloatArray, Grid, Positions
from sgmlvq.names import names_identifier, words_of

MAX_LEVELS = 50
#: The rows that decide which columns deserve a closer look.
_GLANCE = 256
_DATE_NAME = re.compile(r"\b(date|datum|dob|timestamp|datetime)\b")
_EVENT_NAME = re.compile(r"\b(visit|collect(ed|ion)|sampl(ed|ing)|day|birth(day)?)\b")
_REMARK_NAME = re.compile(r"(remark|comment|note)s?")
_R_ROW_NAMES = re.compile(r"X(\.\d)?|\.\.\.\d")
#: A quick test that spares most of a wide table's names the full ones.
_MAYBE_NAMED = re.compile(
    r"id|no|nr|#|ind|row|order|name|num|code|acc|mrn|dat|dob|time|s[au][mb]|spe|pa[tr]|don|ani|mou"
    r"|cas|rec|seqn|vis|col|day|birth"
)


class Reason(Enum):
    """Why a column is set aside."""

    EMPTY = "having no values"
    IDENTIFIER = "an identifier"
    COUNTER = "a row counter"
    DATE = "a date"
    FREE_TEXT = "free text"
    UNNAMED = "a few cells without a header"
    FLAGGED = "a decoy, a contaminant or a tally of unassigned reads"
    SHEET = "part of the sample sheet"
    GROUP = "a likely group"


def screen_text(name: str, texts: Sequence[str]) -> Reason | None:
    """Say why a column of text is no category, if it is none."""
    distinct = set(texts) - ABSENT
    filled = len(texts) - sum(map(ABSENT.__contains__, texts))
    some = [text for text in texts[:_GLANCE] if text in distinct]
    if not distinct:
        return Reason.EMPTY
    if sum(DATE.fullmatch(text) is not None for text in some) > 0.7 * len(some):
        return Reason.DATE
    if names_identifier(name) or (len(distinct) == len(texts) > 3) or len(distinct) == filled > 9:
        return Reason.IDENTIFIER
    if len(distinct) > min(MAX_LEVELS, max(8, filled / 2)) or _REMARK_NAME.fullmatch(name.lower()):
        return Reason.FREE_TEXT
    return None


def whole_columns(values: FloatArray) -> NDArray[np.bool_]:
    """Return which columns begin with whole numbers only."""
    head = values[:_GLANCE]
    return np.asarray(~(np.floor(head) < head).any(axis=0))


def screen_numbers(grid: Grid, columns: Sequence[int]) -> dict[int, Reason]:
    """Find the numeric columns that hold no measurement."""
    values, whole = grid.numbers, whole_columns(grid.numbers)
    blank = np.asarray(np.isnan(values[:_GLANCE]).all(axis=0))
    found = dict.fromkeys(_counters(values, [j for j in columns if whole[j]]), Reason.COUNTER)
    calendar = whole & (values[0] > 19_000_000) & (values[0] < 21_000_000)
    for j in columns:
        name, column = grid.names[j], values[:, j]
        named = _MAYBE_NAMED.search(name.lower()) is not None
        if blank[j] and np.isnan(column).all():
            found[j] = Reason.EMPTY
        elif named and names_identifier(name) and (whole[j] or grid.codes[:, j].all()):
            found[j] = Reason.IDENTIFIER
        elif whole[j] and ((j == 0 and not name) or _numbers_rows(name, column)):
            found.setdefault(j, Reason.IDENTIFIER)
        elif j == 0 and grid.headless and whole[j] and _are_serials(column):
            found[j] = Reason.IDENTIFIER
        elif (named and _announces_days(name, column)) or (calendar[j] and _are_days(column)):
            found[j] = Reason.DATE
    return found


def _numbers_rows(name: str, column: FloatArray) -> bool:
    """Whether R has named a column of row names, which has gaps where rows were filtered out."""
    return (
        _R_ROW_NAMES.fullmatch(name) is not None
        and len(column) > 9
        and bool((np.diff(column) > 0).all())
    )


def _are_serials(column: FloatArray) -> bool:
    """Whether whole numbers are long and nearly all differ, as a register's numbers do."""
    return bool(column.min() >= 1000 and len(np.unique(column)) > max(9, 0.9 * len(column)))


def _announces_days(name: str, column: FloatArray) -> bool:
    """Whether a column's name and size are those of a spreadsheet's count of days since 1900."""
    words = words_of(name)
    if _DATE_NAME.search(words):
        return bool(np.nanmedian(column) > 10_000)
    recent = _EVENT_NAME.search(words) and 30_000 < np.nanmin(column) <= np.nanmax(column) < 55_000
    return bool(recent)


def _are_days(column: FloatArray) -> bool:
    """Whether numbers such as 20240131 are all dates."""
    days = column[~np.isnan(column)]
    if len(days) < 6 or not ((days > 19_000_000) & (days < 21_000_000)).all():
        return False
    month, day = days // 100 % 100, days % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _counters(values: FloatArray, columns: list[int]) -> list[int]:
    """Find the columns that count rows: up or down, with gaps, anew in each class, or shuffled."""
    rows = len(values)
    if rows < 12:
        # Few counts fall into step by chance, so only a column at the edge is suspect.
        edges = [j for j in columns if j in (0, 1, values.shape[1] - 1) and rows > 3]
        return [j for j in edges if (np.diff(values[:, j]) == 1).all()]
    with np.errstate(invalid="ignore", over="ignore"):
        head = values[:_GLANCE, columns]
        steps = np.diff(head, axis=0)
        up, down = (steps == 1).mean(axis=0), (steps == -1).mean(axis=0)
        ordered = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
        counting = np.maximum(up, down) >= np.where(ordered & (rows >= 20), 0.6, 0.85)
        differing = (np.diff(np.sort(head, axis=0), axis=0) > 0).all(axis=0)
        narrow = differing & (np.ptp(head, axis=0) < rows) & ~counting & (rows >= 20)
        shuffled = [
            columns[i]
            for i in np.flatnonzero(narrow)
            if (np.diff(np.sort(values[:, columns[i]])) == 1).all()
        ]
    # Where many columns hold each number once, they are ranks.
    return [columns[i] for i in np.flatnonzero(counting)] + (shuffled if len(shuffled) < 3 else [])


def is_group(keys: Sequence[str] | FloatArray, labels: Positions, tried: int) -> bool:
    """Whether a column sorts the rows into many small sets that each have one label.

    `labels` are class indices, negative where absent; `tried` columns had the chance to fit.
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
    # Each further row of a set shares its label with this chance.
    surprise = -(rows - count - 3 * mixed) * math.log(shares @ shares)
    return bool(small and mixed <= count / 20 and surprise > math.log(50 * tried))


def numeric_groups(grid: Grid, columns: Sequence[int], labels: Positions) -> list[int]:
    """Find undeclared groups among whole numbers, where a strong marker has pure sets too."""
    known = np.flatnonzero(labels >= 0)
    rows = known[:: len(known) // _GLANCE + 1]
    if not columns:
        return []
    head = grid.numbers[rows][:, columns]
    order = np.argsort(head, axis=0)
    ranked = np.take_along_axis(head, order, axis=0)
    same, classes = ranked[1:] == ranked[:-1], labels[rows][order]
    pure = (same & (classes[1:] != classes[:-1])).sum(axis=0) <= same.sum(axis=0) / 20
    if len(rows) == len(known):
        pure &= same.sum(axis=0) >= len(rows) / 3
    found = [
        columns[i]
        for i in np.flatnonzero(pure).tolist()
        if _unlike_a_marker(grid.numbers[known, columns[i]], labels[known])
        and is_group(grid.numbers[:, columns[i]], labels, 1000 * len(columns))
    ]
    # Many such columns are measurements in rows that were repeated.
    return found if len(found) < 3 else []


def _unlike_a_marker(column: FloatArray, labels: Positions) -> bool:
    """Whether the sets are equal in size, or stand together unsorted, or alternate in class."""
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
