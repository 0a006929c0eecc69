"""Columns of numbers, with the words, limits and units that laboratories put among them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sgmlvq.errors import InputError
from sgmlvq.io.reading.cells import WORD, Kind, Reading, proven_mark, read_cell
from sgmlvq.io.reading.grid import FloatArray, Grid, Positions
from sgmlvq.names import counted, listed

_MEANINGS = {
    Kind.WORD: "Read as missing, being no number",
    Kind.LOW: "Read as low, being below a limit that is not given",
    Kind.BELOW: "Read as half their limit (the limit itself if it is not positive)",
    Kind.ABOVE: "Read as their upper limit",
    Kind.NUMBER: "Read as missing, being infinite",
}
_SHOWN = 10
#: Larger numbers stand for infinity, and their squares would overflow.
_BOUNDLESS = 1e150
_AMBIGUOUS = (
    "could have a decimal mark or a thousands separator: settle it with --decimal '.' or "
    "--decimal ','"
)
_CONTRADICTS = "has, like much of its column, another decimal mark than --decimal says"


class Measurements:
    """Turns a grid's columns into numbers, in place, and remembers what that took."""

    def __init__(self, grid: Grid, decimal: str | None) -> None:
        self._grid = grid
        self._strict = decimal is not None
        self._read = cache(read_cell)
        self._mark = grid.decimal
        self._found: dict[int, dict[Kind, Positions]] = defaultdict(dict)
        self._units: dict[int, str] = {}
        self._other_mark: set[int] = set()
        self._thousands: set[int] = set()
        self._doubts: dict[int, tuple[int, str]] = {}
        # From here on, minus infinity means "low", and so no cell may bring its own.
        infinite = (grid.numbers > _BOUNDLESS) | (grid.numbers < -_BOUNDLESS)
        for column in np.flatnonzero(infinite.any(axis=0)).tolist() if infinite.any() else ():
            self._found[column][Kind.NUMBER] = np.flatnonzero(infinite[:, column])
            grid.codes[infinite[:, column], column] = grid.store(["inf"])[0]
            grid.numbers[infinite[:, column], column] = np.nan

    def convert(self, column: int, force: bool = False) -> bool:
        """Fill in a column's numbers; or return False if it is text, unless by `force`."""
        grid = self._grid
        numbers, codes = grid.numbers[:, column], grid.codes[:, column]
        rows = np.flatnonzero((codes != 0) & np.isnan(numbers))
        if not len(rows):
            return True
        distinct, which, counts = np.unique(codes[rows], return_inverse=True, return_counts=True)
        if not force and len(distinct) > 200 and self._all_words(distinct, len(rows), numbers):
            return False
        readings = [self._read(grid.words[code]) for code in distinct.tolist()]
        plain = numbers[~np.isnan(numbers)]
        unit = _common_unit(readings, counts, len(plain))
        readings = [WORD if _has_other_unit(cell, unit) else cell for cell in readings]
        texts = [grid.words[code] for code in distinct.tolist()]
        if not force and not _is_numeric(texts, readings, counts, plain):
            return False
        if self._strict:
            overruled = np.array([cell.mark not in (None, self._mark) for cell in readings])
            if counts[overruled].sum() > (len(plain) + len(rows)) / 4:
                self._doubts[column] = (int(rows[np.argmax(overruled[which])]), _CONTRADICTS)
            else:
                readings = [WORD if overruled[i] else cell for i, cell in enumerate(readings)]
        values = self._values(column, readings, rows, which)
        for kind in _MEANINGS:
            marked = np.array([cell.kind is kind for cell in readings])
            if kind is Kind.NUMBER:
                marked &= np.abs(values) > _BOUNDLESS
                values[marked] = np.nan
            if marked.any():
                self._found[column][kind] = rows[marked[which]]
        if unit:
            self._units[column] = unit
        numbers[rows] = values[which]
        return True

    def _all_words(self, distinct: NDArray[np.int32], filled: int, numbers: FloatArray) -> bool:
        """Spare the reading of every name in a long column of them."""
        some = distinct[:: len(distinct) // 100].tolist()
        words = all(self._read(self._grid.words[code]).kind is Kind.WORD for code in some)
        return words and filled > int(np.count_nonzero(~np.isnan(numbers)))

    def _values(
        self, column: int, readings: Sequence[Reading], rows: Positions, which: Positions
    ) -> FloatArray:
        marks = {cell.mark for cell in readings} - {None}
        mark = proven_mark(readings) or self._mark
        ambiguous = [i for i, cell in enumerate(readings) if cell.ambiguous]
        if ambiguous and mark is None:
            mark = self._mark = proven_mark(map(self._read, self._grid.words))
        numbers = self._grid.numbers[:, column]
        if ambiguous and self._mark and (np.floor(numbers) < numbers).any():
            marks.add(self._mark)
        if ambiguous and (mark is None or len(marks) > 1):
            self._doubts[column] = (int(rows[np.argmax(which == ambiguous[0])]), _AMBIGUOUS)
        separator = "." if mark == "," else ","
        texts = (self._grid.words[self._grid.codes[row, column]] for row in rows)
        if ambiguous and not marks and any(separator in text for text in texts):
            self._thousands.add(column)
        if self._mark and marks - {self._mark}:
            self._other_mark.add(column)
        points = [
            cell.point is not None and (mark != "," or cell.comma is None) for cell in readings
        ]
        pairs = zip(readings, points, strict=True)
        return np.array([cell.point if point else cell.comma for cell, point in pairs], dtype=float)

    def report(self, columns: Sequence[int], rows: Positions) -> list[str]:
        """Return the notes on the cells that are used. Refuse if a used column is ambiguous."""
        grid = self._grid
        used = set(columns)
        for column, (row, doubt) in self._doubts.items():
            if column in used:
                text = grid.words[grid.codes[row, column]]
                raise InputError(f"{text!r} in {grid.place(row, column)} {doubt}.")
        notes = ["The decimal mark is a comma."] if self._mark == "," else []
        if mixed := [grid.names[j] for j in sorted(self._other_mark & used)]:
            notes.append(f"Read both points and commas as decimal marks in {listed(mixed)}.")
        if grouped := [grid.names[j] for j in sorted(self._thousands & used)]:
            example = "1.234" if self._mark == "," else "1,234"
            notes.append(f"Read numbers such as {example} as thousands in {listed(grouped)}.")
        if units := [f"{grid.names[j]}: {unit}" for j, unit in self._units.items() if j in used]:
            notes.append(f"Read the numbers as written, without their units, in {listed(units)}.")
        chosen = np.zeros(len(grid.lines), bool)
        chosen[rows] = True
        for kind, meaning in _MEANINGS.items():
            found = {j: at[kind] for j, at in self._found.items() if j in used and kind in at}
            found = {j: at[chosen[at]] for j, at in found.items() if chosen[at].any()}
            if found:
                notes.append(f"{meaning}: {self._cells(found)}.")
        return notes

    def _cells(self, found: dict[int, Positions]) -> str:
        grid = self._grid
        total = sum(map(len, found.values()))
        each = max(1, _SHOWN // len(found))
        cells = [(row, j) for j in list(found)[:_SHOWN] for row in found[j][:each]]
        shown = "; ".join(
            f"{listed([grid.words[grid.codes[row, j]]])} in {grid.place(row, j)}"
            for row, j in cells
        )
        if total == len(cells):
            return shown
        return f"{counted(total, 'cell')} in {counted(len(found), 'column')}, such as {shown}"


def _has_other_unit(cell: Reading, unit: str) -> bool:
    return cell.kind is Kind.NUMBER and cell.unit not in ("", unit)


def _common_unit(readings: Sequence[Reading], counts: Positions, plain: int) -> str:
    """Return the unit that most numbers of a column carry, if others are rare."""
    units: Counter[str] = Counter({"": plain})
    for cell, count in zip(readings, counts.tolist(), strict=True):
        if cell.kind is Kind.NUMBER:
            units[cell.unit] += count
    bare = units.pop("")
    unit, count = units.most_common(1)[0] if units else ("", 0)
    return unit if count >= max(bare, 0.8 * units.total()) else ""


def _is_numeric(
    texts: Sequence[str], readings: Sequence[Reading], counts: Positions, plain: FloatArray
) -> bool:
    """A few stray words, or one word many times, do not make a category of measurements."""
    kinds = {cell.kind for cell in readings}
    # Limits on both sides and no number are bands, such as <40, 40-60 and >60.
    if {Kind.BELOW, Kind.ABOVE} <= kinds and Kind.NUMBER not in kinds and not len(plain):
        return False
    words = [i for i, cell in enumerate(readings) if cell.kind is Kind.WORD]
    measured = [i for i, cell in enumerate(readings) if cell.kind not in (Kind.WORD, Kind.MISSING)]
    strays, numbers = int(counts[words].sum()), int(counts[measured].sum()) + len(plain)
    if numbers >= 4 * strays:
        return True
    fractions = (np.floor(plain) < plain).any() or any(readings[i].mark for i in measured)
    if fractions and len({texts[i] for i in words}) == 1:
        return True
    different = len(np.unique(plain)) + len({texts[i] for i in measured})
    return (different, numbers) > (len({texts[i] for i in words}), strays)
