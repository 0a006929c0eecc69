"""Numeric columns, with the words, limits and units that laboratories put among the numbers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.errors import InputError
from sgmlvq.io.reading.cells import ABSENT, WORD, Cell, Kind, proven_mark, read_cell
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import counted, listed

_MEANINGS = {
    Kind.WORD: "Read as missing, because they are not numbers",
    Kind.LOW: "Read as low, because they are below a limit that is not given",
    Kind.BELOW: "Read as half their limit (the limit itself if it is not positive)",
    Kind.ABOVE: "Read as their upper limit",
    Kind.INFINITE: "Read as missing, because they are infinite",
}
_AMBIGUOUS = (
    "could have a decimal mark or a thousands separator: settle it with --decimal '.' or "
    "--decimal ','"
)
_CONTRADICTS = "has, like much of its column, another decimal mark than --decimal says"
_SHOWN = 10


class Texts(NamedTuple):
    """The cells of a column that are not plain numbers. `which` leads from `rows` to the rest."""

    rows: Array
    which: Array
    texts: list[str]
    counts: Array


class NumberReader:
    """Fills in the numbers that a grid's texts stand for, and reports how it read them."""

    def __init__(self, grid: Grid, decimal: str | None) -> None:
        self._grid, self._strict, self._mark = grid, decimal is not None, grid.decimal
        self._read = cache(read_cell)
        self._found: dict[Kind, dict[int, Array]] = defaultdict(dict)
        self._remarks: dict[str, dict[int, str]] = defaultdict(dict)
        self._refusals: dict[int, str] = {}
        # Most columns of a wide table hold no other text than `NA`, and need no closer look.
        worded = ~np.fromiter(map(ABSENT.__contains__, grid.words), bool)[grid.codes.data]
        self._worded = np.zeros(len(grid.names), bool)
        self._worded[np.repeat(np.arange(len(grid.names)), grid.n_texts)[worded]] = True

    def convert(self, column: int, force: bool = False) -> bool:
        """Fill in a column's numbers. Return False if it is a column of text, unless `force`."""
        if not self._worded[column]:
            return True
        numbers, found = self._grid.numbers[:, column], self._texts(column)
        plain = numbers[~np.isnan(numbers)]
        if not force and len(found.texts) > 200 and len(found.rows) > len(plain):
            some = found.texts[:: len(found.texts) // 100]
            if all(self._read(text).kind is Kind.WORD for text in some):
                return False  # A long column of names need not be read in full.
        cells = [self._read(text) for text in found.texts]
        unit = _common_unit(cells, found.counts, len(plain))
        cells = [WORD if c.kind is Kind.NUMBER and c.unit not in ("", unit) else c for c in cells]
        if not force and not _is_numeric(cells, found.counts, plain):
            return False
        if self._strict:
            wrong = np.array([cell.mark not in (None, self._mark) for cell in cells], bool)
            if found.counts[wrong].sum() > (len(plain) + len(found.rows)) / 4:
                self._refuse(column, found, int(wrong.argmax()), _CONTRADICTS)
            else:
                cells = [WORD if is_wrong else c for c, is_wrong in zip(cells, wrong, strict=True)]
        mark = self._column_mark(column, found, cells, plain)
        values = np.array([cell.value(mark) for cell in cells], float)
        numbers[found.rows] = values[found.which]
        for kind in {cell.kind for cell in cells}.intersection(_MEANINGS):
            chosen = np.array([cell.kind is kind for cell in cells])
            self._found[kind][column] = found.rows[chosen[found.which]]
        if unit:
            self._remark("Read the numbers as written, without their units,", column, f": {unit}")
        return True

    def _texts(self, column: int) -> Texts:
        rows, codes = self._grid.texts(column)
        unread = np.isnan(self._grid.numbers[rows, column])
        which, texts = pd.factorize(self._grid.words[codes[unread]])
        return Texts(rows[unread], which, texts.tolist(), np.bincount(which))

    def _remark(self, remark: str, column: int, detail: str = "") -> None:
        self._remarks[remark][column] = self._grid.names[column] + detail

    def _refuse(self, column: int, found: Texts, text: int, cause: str) -> None:
        place = self._grid.place(found.rows[np.argmax(found.which == text)], column)
        self._refusals.setdefault(column, f"{found.texts[text]!r} in {place} {cause}.")

    def _column_mark(
        self, column: int, found: Texts, cells: Sequence[Cell], plain: FloatArray
    ) -> str | None:
        """Return a column's decimal mark: the one that its cells prove, or else the file's."""
        marks = {cell.mark for cell in cells} - {None}
        mark = proven_mark(cells) or self._mark
        if ambiguous := [i for i, cell in enumerate(cells) if cell.ambiguous]:
            if mark is None:
                mark = self._mark = proven_mark(map(self._read, self._grid.words))
            if self._mark and (plain % 1).any():
                marks.add(self._mark)
            if mark is None or len(marks) > 1:
                self._refuse(column, found, ambiguous[0], _AMBIGUOUS)
            separator = "." if mark == "," else ","
            if not marks and any(separator in text for text in found.texts):
                self._remark(f"Read numbers such as 1{separator}234 as thousands", column)
        if self._mark and marks - {self._mark}:
            self._remark("Read both points and commas as decimal marks", column)
        return mark

    def report(self, columns: Sequence[int], rows: Array) -> None:
        """Add notes on the cells that are used. Refuse if one of them is ambiguous."""
        grid, used = self._grid, set(columns)
        for column in sorted(used.intersection(self._refusals)):
            raise InputError(self._refusals[column])
        if self._mark == ",":
            grid.notes.append("The decimal mark is a comma.")
        for remark, names in self._remarks.items():
            if shown := [names[j] for j in names if j in used]:
                grid.notes.append(f"{remark} in {listed(shown)}.")
        chosen = np.isin(np.arange(len(grid)), rows)
        for kind, meaning in _MEANINGS.items():
            found = {j: at[chosen[at]] for j, at in self._found[kind].items() if j in used}
            if found := {j: at for j, at in found.items() if len(at)}:
                grid.notes.append(f"{meaning}: {self._places(found)}.")

    def _places(self, found: dict[int, Array]) -> str:
        grid, total, shown = self._grid, sum(map(len, found.values())), []
        for j in list(found)[:_SHOWN]:
            texts = grid.column(j)
            rows = found[j][: max(1, _SHOWN // len(found))]
            shown += [f"{listed([texts[row]])} in {grid.place(row, j)}" for row in rows]
        count = f"{counted(total, 'cell')} in {counted(len(found), 'column')}, such as "
        return (count if total > len(shown) else "") + "; ".join(shown)


def _common_unit(cells: Sequence[Cell], counts: Array, n_plain: int) -> str:
    """Return the unit that most numbers of a column carry, if other units are rare."""
    units: Counter[str] = Counter({"": n_plain})
    for cell, count in zip(cells, counts.tolist(), strict=True):
        if cell.kind is Kind.NUMBER:
            units[cell.unit] += count
    bare = units.pop("")
    unit, count = units.most_common(1)[0] if units else ("", 0)
    return unit if count >= max(bare, 0.8 * units.total()) else ""


def _is_numeric(cells: Sequence[Cell], counts: Array, plain: FloatArray) -> bool:
    """Whether a column holds measurements, perhaps with a few words or with one word many times."""
    kinds = {cell.kind for cell in cells}
    # Limits on both sides and no number are bands, such as <40, 40-60 and >60.
    if {Kind.BELOW, Kind.ABOVE} <= kinds and Kind.NUMBER not in kinds and not len(plain):
        return False
    words = [i for i, cell in enumerate(cells) if cell.kind is Kind.WORD]
    measured = [i for i, cell in enumerate(cells) if cell.kind not in (Kind.WORD, Kind.MISSING)]
    n_words, n_numbers = int(counts[words].sum()), int(counts[measured].sum()) + len(plain)
    if n_numbers >= 4 * n_words:
        return True
    if len(words) == 1 and ((plain % 1).any() or any(cells[i].mark for i in measured)):
        return True
    return (len(np.unique(plain)) + len(measured), n_numbers) > (len(words), n_words)
