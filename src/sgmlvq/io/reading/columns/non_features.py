"""Recognise columns that are not features: identifiers, row counters, dates and free text."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.io.reading.cells import ABSENT, COMPOUND, INEXACT, are_dates, is_number
from sgmlvq.io.reading.grid import Grid, Reason
from sgmlvq.names import listed, names_identifier, words_of

MAX_LEVELS = 50
#: The rows that decide which columns deserve a closer look.
FIRST_ROWS = 256
_DATE_NAME = re.compile(r"\b(date|datum|dob|timestamp|datetime)\b")
_EVENT_NAME = re.compile(r"\b(visit|collect(ed|ion)|sampl(ed|ing)|day|birth(day)?)\b")
_REMARK_NAME = re.compile(r"(remark|comment|note)s?")
_R_ROW_NAMES = re.compile(r"X(\.\d)?|\.\.\.\d")


def text_non_feature(name: str, texts: Sequence[str]) -> Reason | None:
    """Return why a column of text cannot be a category, or None if it can."""
    distinct = set(texts) - ABSENT
    filled = len(texts) - sum(map(ABSENT.__contains__, texts))
    some = [text for text in texts[:FIRST_ROWS] if text in distinct]
    if not distinct:
        return Reason.EMPTY
    if are_dates(name, some):
        return Reason.DATE
    if names_identifier(name) or (len(distinct) == len(texts) > 3) or len(distinct) == filled > 9:
        return Reason.IDENTIFIER
    if len(distinct) > min(MAX_LEVELS, max(8, filled / 2)) or _REMARK_NAME.fullmatch(name.lower()):
        return Reason.FREE_TEXT
    return None


def doubts(grid: Grid, aside: Mapping[int, Reason]) -> list[str]:
    """Warn of the columns that were set aside although they may hold measurements."""
    warnings = []
    for j, reason in aside.items():
        name = grid.names[j]
        guessed = reason in (Reason.COUNTER, Reason.IDENTIFIER, Reason.FREE_TEXT)
        if not guessed or not name or names_identifier(name) or _R_ROW_NAMES.fullmatch(name):
            continue
        texts = [text for text in grid.column(j, FIRST_ROWS) if text not in ABSENT]
        if reason is Reason.COUNTER:
            # A count of rows begins at 0 or 1. Sorted ages do not.
            doubtful = np.nanmin(grid.numbers[:, j]) > 1 and not grid.headless
            seen, remedy = "are whole numbers in order", "--keep makes it a feature"
        else:
            numeric = [t for t in texts if is_number(t) or COMPOUND.fullmatch(t)]
            doubtful = len(numeric) > max(2, len(texts) / 3) and not all(map(is_number, texts))
            texts = numeric
            seen = "look like numbers, but the column is not numeric as a whole"
            remedy = "give it one number in each cell, or say what its words mean with --recode"
        if doubtful:
            warnings.append(
                f"{name!r} was set aside as {reason.value}: values such as {listed(texts[:3])} "
                f"{seen}. If it is a measurement, {remedy}; if not, --drop silences this warning."
            )
    return warnings[:5]


def blocks(columns: Sequence[int]) -> Iterator[Array]:
    """Yield some thousand columns at a time, so that work on a wide table needs little memory."""
    for start in range(0, len(columns), 4096):
        yield np.array(columns[start : start + 4096])


def whole_columns(grid: Grid) -> Array:
    """Return which columns begin with whole numbers only."""
    heads = (grid.numbers[:FIRST_ROWS, block] for block in blocks(range(len(grid.names))))
    return np.concatenate([~(np.floor(head) < head).any(axis=0) for head in heads])


def numeric_non_features(grid: Grid, columns: Sequence[int]) -> dict[int, Reason]:
    """Find the numeric columns that hold no measurement."""
    values, whole, verbatim = grid.numbers, whole_columns(grid), grid.n_texts == len(grid)
    found = dict.fromkeys(_counters(values, [j for j in columns if whole[j]]), Reason.COUNTER)
    largest = np.fmax.reduce(values)
    empty = np.isnan(largest)
    calendar = whole & (values[0] > 19_000_000) & (values[0] < 21_000_000)
    for j in columns:
        name, column = grid.names[j], values[:, j]
        if empty[j]:
            found[j] = Reason.EMPTY
        elif ((whole[j] or verbatim[j]) and names_identifier(name)) or (
            largest[j] >= INEXACT and all(map(str.isdigit, set(grid.column(j)) - ABSENT))
        ):
            found[j] = Reason.IDENTIFIER
        elif whole[j] and ((j == 0 and not name) or _numbers_rows(name, column)):
            found.setdefault(j, Reason.IDENTIFIER)
        elif j == 0 and grid.headless and whole[j] and _are_serials(column):
            found[j] = Reason.IDENTIFIER
        elif largest[j] > 10_000 and (
            _announces_days(name, column) or (calendar[j] and _are_days(column))
        ):
            found[j] = Reason.DATE
    return found


def _numbers_rows(name: str, column: FloatArray) -> bool:
    """Whether a column holds R's row numbers, which have gaps where rows were filtered out."""
    return (
        _R_ROW_NAMES.fullmatch(name) is not None
        and len(column) > 9
        and bool((np.diff(column) > 0).all())
    )


def _are_serials(column: FloatArray) -> bool:
    """Whether whole numbers are long and nearly all differ, as record numbers do."""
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
        # A few counts can be consecutive by chance, so only the outer columns are suspect.
        edges = [j for j in columns if j in (0, 1, values.shape[1] - 1) and rows > 3]
        return [j for j in edges if (np.diff(values[:, j]) == 1).all()]
    counting, shuffled = [], []
    for block in blocks(columns):
        head = values[:FIRST_ROWS, block]
        head[np.isinf(head)] = np.nan
        steps = np.diff(head, axis=0)
        up, down = (steps == 1).mean(axis=0), (steps == -1).mean(axis=0)
        ordered = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
        in_step = np.maximum(up, down) >= np.where(ordered & (rows >= 20), 0.6, 0.85)
        differing = (np.diff(np.sort(head, axis=0), axis=0) > 0).all(axis=0)
        narrow = differing & (np.ptp(head, axis=0) < rows) & ~in_step & (rows >= 20)
        counting += block[in_step].tolist()
        shuffled += [
            j for j in block[narrow].tolist() if (np.diff(np.sort(values[:, j])) == 1).all()
        ]
    # Three or more columns that hold each number once are taken to be ranks.
    return counting + (shuffled if len(shuffled) < 3 else [])
