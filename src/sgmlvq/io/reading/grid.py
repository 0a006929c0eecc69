"""The cells of a file under their header, whatever its format, before they mean anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from sgmlvq.io.reading.cells import number_text
from sgmlvq.names import tell_apart

FloatArray = NDArray[np.float64]
Positions = NDArray[np.intp]


@dataclass
class Grid:
    """Cells as two arrays, so that a table of numbers needs no Python object for each.

    Attributes
    ----------
    names : the header; names may be blank or repeat.
    numbers : each cell that is a plain number, else NaN.
    codes : where a cell's text is in `words`; 0 where it is empty or only a number.
    lines : where each row stands in the file, counted from 1.
    decimal : the decimal mark, if known.
    nominal : the columns that the file itself declares to be categories.
    turned : whether the rows are the file's columns.
    spread : whether each row was gathered from several of the file, and `lines` has the first.
    unfinished : whether the file's last line lacks its line end.
    flagged : the columns that the file itself marks as no true measurement.
    sheet : the descriptions of the samples, if the file has them apart from the values.
    """

    names: list[str]
    numbers: FloatArray
    codes: NDArray[np.int32]
    words: list[str]
    lines: Positions
    decimal: str | None = None
    nominal: frozenset[str] = frozenset()
    turned: bool = False
    spread: bool = False
    unfinished: bool = False
    flagged: frozenset[int] = frozenset()
    sheet: "Grid | None" = None
    notes: list[str] = field(default_factory=list)

    @property
    def headless(self) -> bool:
        """Whether the columns were numbered for want of a header."""
        return self.names[-1] == f"column {len(self.names)}"

    def column(self, column: int) -> list[str]:
        """Return the texts of a column."""
        return self._texts(self.numbers[:, column], self.codes[:, column])

    def row(self, row: int) -> list[str]:
        """Return the first texts of a row, which tell what kind of row it is."""
        return self._texts(self.numbers[row, :200], self.codes[row, :200])

    def _texts(self, numbers: FloatArray, codes: NDArray[np.int32]) -> list[str]:
        words = self.words
        if codes.all() and len(words) < 3 * len(codes):
            return list(np.fromiter(words, object, len(words))[codes].tolist())
        pairs = zip(codes.tolist(), numbers.tolist(), strict=True)
        return [words[code] if code else number_text(number) for code, number in pairs]

    def place(self, row: int, column: int) -> str:
        """Say where a cell stands in the file."""
        if self.turned:
            return f"row {self.names[column]!r}, column {self.lines[row]}"
        if self.spread:
            return f"{self.names[column]!r} of the sample that begins in row {self.lines[row]}"
        return f"row {self.lines[row]}, column {self.names[column]!r}"

    def without_rows(self, rows: Sequence[int] | Positions) -> "Grid":
        """Return the grid less some rows."""
        if not len(rows):
            return self
        return replace(
            self,
            numbers=np.delete(self.numbers, rows, axis=0),
            codes=np.delete(self.codes, rows, axis=0),
            lines=np.delete(self.lines, rows),
        )

    def store(self, texts: Sequence[str]) -> NDArray[np.int32]:
        """Add texts to `words`, and return their codes."""
        stripped = list(map(str.strip, texts))
        codes = np.arange(len(self.words), len(self.words) + len(texts), dtype=np.int32)
        self.words += stripped
        if not all(stripped):
            codes[~np.array(stripped, dtype=object).astype(bool)] = 0
        return codes


def blank_grid(names: Sequence[str], rows: int) -> Grid:
    """Return a grid to be filled, whose numbers are not yet set."""
    shape = (rows, len(names))
    stripped = [name.strip() for name in names]
    # Column by column, as pandas delivers them; the codes of plain numbers then stay untouched.
    numbers, codes = np.empty(shape, order="F"), np.zeros(shape, np.int32, order="F")
    return Grid(stripped, numbers, codes, [""], np.arange(1, rows + 1))


def text_grid(columns: Sequence[tuple[str, Sequence[str]]]) -> Grid:
    """Return a grid of these columns, each a name and its texts."""
    grid = blank_grid(tell_apart([name for name, _ in columns])[0], len(columns[0][1]))
    grid.numbers[:] = np.nan
    grid.codes[:] = np.transpose([grid.store(texts) for _, texts in columns])
    return grid
