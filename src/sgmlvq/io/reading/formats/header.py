"""Find the header among a table's first rows, below any titles or descriptions of samples."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sgmlvq.io.reading.cells import ABSENT, is_number, read_cell
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, from_rows
from sgmlvq.names import counted, fold, listed

Row = Sequence[str]
_COMPARED = 20


class Header(NamedTuple):
    """The columns' names, the position of the first row below them, and what stood above."""

    names: list[str]
    start: int
    notes: list[str]
    sheet: Grid | None = None
    sample_columns: Sequence[int] | None = None

    def describe(self, grid: Grid) -> Grid:
        """Add what stood above the header to the grid of the rows below it."""
        grid.notes[:0], grid.sheet = self.notes, self.sheet
        grid.sample_columns = self.sample_columns
        return grid


def read_header(rows: Sequence[Row], source: Source) -> Header:
    """Read a table's first rows, none of which is empty."""
    if described := _below_descriptions(rows, source):
        return described
    top = _find_header(rows, source)
    notes = _title_note(rows[:top])
    if not _is_sample(rows[top], rows[top + 1 :], source):
        return Header(list(rows[top]), top + 1, notes)
    width = len(rows[top])
    notes.append(f"The table has no header row: its columns are 'column 1' to 'column {width}'.")
    return Header([f"column {j + 1}" for j in range(width)], top, notes)


def _title_note(rows: Sequence[Row]) -> list[str]:
    starts = [row[_indent(row)].strip() for row in rows]
    note = f"Skipped {counted(len(rows), 'row')} above the header: {listed(starts, 3)}."
    return [note] if rows else []


def _indent(row: Row) -> int:
    return next(j for j, cell in enumerate(row) if cell.strip())


def _below_descriptions(rows: Sequence[Row], source: Source) -> Header | None:
    """Find rows such as `,,Class,A,A,B,B` above the samples' names, as MS-DIAL writes them."""
    indents = [_indent(row) for row in rows[:20]]
    for i, indent in enumerate(indents):
        labels = [cell for cell in rows[i][indent + 1 :] if cell not in ABSENT] if indent else []
        named = fold(rows[i][indent]) in {"class", *source.roles}
        ms_dial = any(row[indent : indent + 1] == ["File type"] for row in rows[i + 1 : i + 2])
        if not named or not (ms_dial or 1 < len(set(labels)) <= len(labels) / 2):
            continue
        top = next((k for k in range(i, len(indents)) if indents[k] < indent), None)
        if top is None or source.expects_any(rows[top][1:]):
            return None
        names = list(rows[top])
        above = [k for k in range(top) if indents[k] == indent and len(rows[k]) == len(names)]
        if i in above and (ms_dial or len(set(names[indent + 1 :])) > len(labels) / 2):
            titles, *cells = zip(*(rows[k][indent:] for k in above), strict=True)
            # MS-DIAL ends with the average and the standard deviation of each class.
            samples = {
                j: described
                for j, described in enumerate(cells, indent + 1)
                if names[j] and described[-1] not in ("Average", "Stdev")
            }
            notes = _title_note([rows[k] for k in range(top) if k not in above])
            notes.append(f"Read {counted(len(above), 'row')} above the header as sample sheet.")
            sheet = from_rows(titles, list(samples.values()))
            return Header(names, top + 1, notes, sheet, list(samples))
    return None


def _find_header(rows: Sequence[Row], source: Source) -> int:
    """Return the header's position among some rows, none of them empty, below any titles."""
    # The first 300 columns are enough to find the header.
    seen = [[cell.strip() for cell in row[:300]] for row in rows]
    filled = [sum(map(bool, row)) for row in seen]
    width = max(filled[len(filled) // 2 :])
    # A blank cell above the row names counts as a name.
    full = [i for i, row in enumerate(seen) if filled[i] > width / 2 or _corner(row, width)]
    full = [i for i in full if not _is_comment(seen, i, source)] or full
    for i in full:
        if _distinct(seen[i]) > filled[i] / 2 and source.expects_any(rows[i][1:]):
            # With features in rows, an expected name stands beside numbers or labels, further down.
            gain = _distinct(seen[i]) - _distinct(seen[full[0]])
            labels = gain < 0 and filled[i] == filled[full[0]] > _distinct(seen[i]) + 1
            if gain > 0 or not (labels or any(map(is_number, seen[i]))):
                return i
            break
        if fold(seen[i][0]) in source.roles:
            break
    best = full[0]
    # R's header is one field short. Above rows of words alone, nothing else shows that it is one.
    below = rows[best + 1 :]
    if {len(row) for row in below} == {len(rows[best]) + 1} and not any(map(is_number, seen[-1])):
        return best
    for i in full[1:]:
        # A row of group names or export details has fewer names than the header below it.
        if fold(seen[best][0]) in source.roles or any(map(is_number, seen[i])):
            break
        if _distinct(seen[i]) > _distinct(seen[best]):
            best = i
    return best


def _corner(row: Row, width: int) -> bool:
    return len(row) == width == 2 and not row[0]


def _distinct(row: Row) -> int:
    return len({row[0], *filter(None, row)})


def _is_comment(rows: Sequence[Row], i: int, source: Source) -> bool:
    """Tell a comment such as `# made by a, b, c` from a header such as `#OTU ID`."""
    if not rows[i][0].startswith("#") or i + 1 == len(rows):
        return False
    below = rows[i + 1]
    names = _distinct(below) >= sum(map(bool, below)) and not any(map(is_number, below))
    return names and not source.expects_any(rows[i][1:])


def _is_sample(first: Row, below: Sequence[Row], source: Source) -> bool:
    """Whether the supposed header is like the rows below it, so that the table has none."""
    if source.features:
        if not source.features.isdisjoint(map(fold, first)):
            return False
        # A model of a table without a header must read even a single new row.
        if all(re.fullmatch(r"column \d+", name) for name in source.features):
            return any(map(is_number, first))
    if len(below) < 3 or first in below:
        return False
    # A row that is one field short is R's header.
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
    # A steady series, such as wavelengths, is a header even within the range of the values.
    axis = steps in ({1}, {-1}) and (
        len(numbers) > 7 or numbers[-1] - numbers[0] == len(numbers) - 1
    )
    if not numbers:
        return recurring > 2 and not named
    return within > len(numbers) / 2 and not axis and (recurring > 0 or not named)


def _size(cell: str) -> float:
    reading = read_cell(cell)
    return reading.point or reading.comma or 0.0
