"""Read numbers for prediction, so that no value depends on the other samples in the file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sgmlvq.core.state import FloatArray
from sgmlvq.io.reading.cells import Cell, unit_key
from sgmlvq.io.reading.columns.numbers import AMBIGUOUS, CONTRADICTS, Column, NumberReader
from sgmlvq.io.reading.grid import Grid


class NewNumberReader(NumberReader):
    """Reads a cell by its own text, its own row, --decimal and what training learned."""

    def __init__(
        self, grid: Grid, decimal: str | None, trained: Mapping[str, Any], names: Mapping[int, str]
    ) -> None:
        super().__init__(grid, decimal)
        self._trained, self._names, self._by_row = trained, names, grid.codes.tocsr()
        self._plain = grid.numbers[:, list(names)]

    def _in_one_unit(self, column: Column, cells: list[Cell]) -> list[Cell]:
        name = self._names[column.position]
        unit = self._trained["units"].get(name, "")
        # Where training's cells had no unit, its header may have, as `CRP (mg/L)` has.
        allowed = {"", unit} if unit else {"", *unit_key(name).translate(_SPACED).split()}
        for i, cell in enumerate(cells):
            if unit_key(cell.unit) not in map(unit_key, allowed):
                cause = f"training had {unit!r}: convert it" if unit else _NO_UNIT
                first = int(np.argmax(column.which == i))
                self._refuse(column, first, f"has the unit {cell.unit!r}, but {cause}")
        return cells

    def _values(self, column: Column, cells: list[Cell]) -> FloatArray:
        values = np.array([cell.value(self._mark) for cell in cells], float)[column.which]
        for k, (row, i) in enumerate(zip(column.rows.tolist(), column.which.tolist(), strict=True)):
            cell = cells[i]
            if self._mark and cell.mark not in (None, self._mark):
                if self._strict:
                    self._refuse(column, k, CONTRADICTS)
                elif self._has_plain_fraction(row, least=1):
                    self._refuse(column, k, _MIXED)
            elif cell.ambiguous and not self._strict:
                if mark := self._mark_of(column.texts[i], row):
                    values[k] = cell.value(mark)
                else:
                    self._refuse(column, k, AMBIGUOUS)
        return np.asarray(values)

    def _has_plain_fraction(self, row: int, least: float = 0) -> bool:
        """Whether the row has a number that was parsed with the expected decimal mark."""
        numbers = np.abs(self._plain[row][np.isfinite(self._plain[row])])
        return bool(self._grid.separator and (numbers[numbers >= least] % 1).any())

    def _mark_of(self, text: str, row: int) -> str | None:
        """Return the decimal mark of a text such as `1,234`, if its row or training settles it."""
        codes = self._by_row.data[slice(*self._by_row.indptr[row : row + 2])]
        marks = {self._read(word).mark for word in self._grid.words[codes[:500]]}
        marks = (marks | {self._mark} if self._has_plain_fraction(row) else marks) - {None}
        if marks:
            return marks.pop() if len(marks) == 1 else None
        if self._mark and self._mark in text:
            return self._mark
        mark: str | None = self._trained["decimal"]
        alike = mark and self._trained["separator"] == self._grid.separator
        return mark if alike and (str(mark) in text or self._trained["thousands"]) else None


_SPACED = str.maketrans("()[],_", "      ")
_NO_UNIT = "training had none: convert it to the unit of training, and write only the number"
_MIXED = (
    "has a different decimal mark from the rest of its row: use one mark, and name it with "
    "--decimal"
)
