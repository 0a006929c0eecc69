"""What a table's first rows are: titles, a header or none, and descriptions of the samples."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sgmlvq.io.reading.cells import ABSENT, is_number, read_cell
from sgmlvq.io.reading.grid import Grid, text_grid
from sgmlvq.io.reading.header import Row, Sought, find_header
from sgmlvq.names import counted, fold, listed

_COMPARED = 20


class Top(NamedTuple):
    """The columns' names, the position of the first row below them, and what stood above."""

    names: list[str]
    start: int
    notes: list[str]
    sheet: Grid | None = None


def read_top(rows: Sequence[Row], sought: Sought) -> Top:
    """Read a table's first rows, none of them empty."""
    if described := _below_descriptions(rows, sought):
        return described
    top = find_header(rows, sought)
    notes = _title_note(rows[:top])
    if not _is_sample(rows[top], rows[top + 1 :], sought):
        return Top(list(rows[top]), top + 1, notes)
    width = len(rows[top])
    notes.append(f"The table has no header row: its columns are 'column 1' to 'column {width}'.")
    return Top([f"column {j + 1}" for j in range(width)], top, notes)


def _title_note(rows: Sequence[Row]) -> list[str]:
    starts = [row[_indent(row)].strip() for row in rows]
    note = f"Skipped {counted(len(rows), 'row')} above the header: {listed(starts, 3)}."
    return [note] if rows else []


def _indent(row: Row) -> int:
    return next(j for j, cell in enumerate(row) if cell.strip())


def _below_descriptions(rows: Sequence[Row], sought: Sought) -> Top | None:
    """Find rows such as `,,Class,A,A,B,B` above the samples' names, as MS-DIAL writes them."""
    indents = [_indent(row) for row in rows[:20]]
    for i, indent in enumerate(indents):
        labels = [cell for cell in rows[i][indent + 1 :] if cell] if indent else []
        named = fold(rows[i][indent]) in {"class", *sought.roles}
        if not named or not 1 < len(set(labels)) <= len(labels) / 2:
            continue
        top = next((k for k in range(i, len(indents)) if indents[k] < indent), None)
        if top is None or sought.within(rows[top][1:]):
            return None
        names = list(rows[top])
        above = [k for k in range(top) if indents[k] == indent and len(rows[k]) == len(names)]
        if i in above and len(set(names[indent + 1 :])) > len(labels) / 2:
            columns = [(rows[k][indent], rows[k][indent + 1 :]) for k in above]
            notes = _title_note([rows[k] for k in range(top) if k not in above])
            notes.append(f"Read {counted(len(above), 'row')} above the header as sample sheet.")
            sheet = text_grid([("sample name", names[indent + 1 :]), *columns])
            return Top(names, top + 1, notes, sheet)
    return None


def _is_sample(first: Row, below: Sequence[Row], sought: Sought) -> bool:
    """Whether the supposed header is like the rows below it, so that the table has none."""
    if sought.features:
        if not sought.features.isdisjoint(map(fold, first)):
            return False
        # A model of a table without a header must read even a single new row.
        if all(re.fullmatch(r"column \d+", name) for name in sought.features):
            return any(map(is_number, first))
    if len(below) < 3 or first in below:
        return False
    # R's header lacks a field, and so stands above other columns than its own.
    if len(first) < len(below[0]):
        return False
    numbers: list[float] = []
    within, recurring, named = 0, 0, False
    for j, cell in enumerate(map(str.strip, first)):
        column = (row[j].strip() for row in below if j < len(row))
        if is_number(cell):
            if len(numbers) < _COMPARED:
                numbers.append(_size(cell))
                sizes = [_size(text) for text in column if is_number(text)]
                within += bool(sizes) and min(sizes) <= numbers[-1] <= max(sizes)
        elif cell in column:
            recurring += cell not in ABSENT
        elif j == 0:
            named = True
        elif cell not in ABSENT or not cell:
            return False
    steps = {(b > a) - (b < a) for a, b in pairwise(numbers)}
    # Positions and wavelengths are names, though they may lie among the values.
    axis = steps in ({1}, {-1}) and (
        len(numbers) > 7 or numbers[-1] - numbers[0] == len(numbers) - 1
    )
    if not numbers:
        return recurring > 2 and not named
    return within > len(numbers) / 2 and not axis and (recurring > 0 or not named)


def _size(cell: str) -> float:
    reading = read_cell(cell)
    return reading.point or reading.comma or 0.0
