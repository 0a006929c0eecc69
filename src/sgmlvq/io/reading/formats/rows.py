"""Read the rows of a text table into a grid, and check that each has the header's width."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from fastnumbers import try_array

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.cells import HUGE, Kind, read_cell
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, GridBuilder
from sgmlvq.names import counted, fold, listed, names_identifier

_BLOCK_CELLS = 20_000
_CHANGED_AS_NUMBER = re.compile(r"0\d+|\d{16,}")
# MaxQuant lists thousands of identifiers in one field.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    """How fields and comments are written."""

    separator: str
    quote: str = '"'
    escape: str | None = None
    comment: str = "#"

    def reader(self, lines: Iterable[str]) -> Any:
        """Return the `csv` module's reader of such lines."""
        return csv.reader(
            (line.strip() + "\n" for line in lines) if self.separator == " " else lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )

    def is_comment(self, line: str) -> bool:
        """Whether a line is a comment. `#12` and `#N/A` can also begin a row."""
        marks = ("```", "%" if self.comment == "%" else "# ", "##")
        return line.startswith(marks) or (line[0] == self.comment and self.separator not in line)


def read_rows(
    source: Source,
    dialect: Dialect,
    names: Sequence[str],
    skip: int,
    decimal: str | None,
    end: str = "",
) -> Grid:
    """Read what follows the first `skip` lines, as the columns `names`.

    If the format closes its table with a line, `end` is that line.
    """
    if not names:
        raise InputError(f"{source.name} is cut off or damaged: its header is empty.")
    limits.check(source.name, len(names), limits.MAX_COLUMNS, "columns")
    as_written = _columns_of_names(source, dialect, names, skip)
    builder, rows, lines = GridBuilder(names), _Rows(source, dialect, names, skip, end), list[int]()
    for cells in rows.blocks(lines):
        limits.check_cells(source.name, len(lines) * len(names))
        plain = cells
        if decimal == "," or (decimal is None and dialect.separator != ","):
            # A number with a point is left as text until the column's decimal mark is decided.
            joined = "\0".join(cells).replace(".", "x")
            plain = (joined.replace(",", ".") if decimal else joined).split("\0")
        numbers = try_array(plain, on_fail=np.nan)
        is_text = ~(np.abs(numbers) <= HUGE)
        numbers[is_text] = np.nan
        is_text.reshape(-1, len(names))[:, as_written] = True
        places = np.flatnonzero(is_text)
        builder.add(numbers, places, [cells[place] for place in places.tolist()])
    grid = builder.grid(np.array(lines, np.intp))
    grid.decimal, grid.unfinished = decimal, not rows.last_line.endswith("\n")
    if source.encoding == "cp1252" and not source.options.encoding:
        grid.notes.append("The text was read as Windows-1252; --encoding names another encoding.")
    if rows.comments:
        count = counted(len(rows.comments), "line")
        grid.notes.append(f"Skipped {count} of comment: {listed(rows.comments, 3)}.")
    return grid


def _columns_of_names(
    source: Source, dialect: Dialect, names: Sequence[str], skip: int
) -> list[int]:
    """Find the columns in which a number may be a name, such as `007`, and keeps its text."""
    found = {j for j, name in enumerate(names) if fold(name) in source.roles}
    head = [row for row in dialect.reader(source.head[skip : skip + 20]) if row]
    every = range(len(names))
    for j in {*every[:10], *every[-10:]}:
        cells = [row[j].strip() for row in head if j < len(row)]
        # With features in rows, `200.10` below `Label` is a name.
        naming = j == 0 and any(read_cell(cell).kind is Kind.WORD for cell in cells)
        dotted = names_identifier(names[j]) and any("." in cell for cell in cells)
        if dotted or naming or any(map(_CHANGED_AS_NUMBER.fullmatch, cells)):
            found.add(j)
    return sorted(found)


class _Rows:
    """Splits the lines of a table, and keeps its comments apart."""

    def __init__(
        self, source: Source, dialect: Dialect, names: Sequence[str], skip: int, end: str
    ) -> None:
        self._source, self._dialect, self._skip, self._width = source, dialect, skip, len(names)
        # Blank names at the header's end need no fields below them.
        self._least = max((j + 1 for j, name in enumerate(names) if name.strip()), default=1)
        self._end, self._at_end, self._last_blank = end, False, -1
        self.comments: list[str] = []
        self.last_line = "\n"

    def blocks(self, lines: list[int]) -> Iterator[list[str]]:
        """Yield the cells of some rows at a time, and add each row's line number to `lines`."""
        cells: list[str] = []
        reader, width, first = self._dialect.reader(self._lines()), self._width, self._skip + 1
        number = first
        for row in reader:
            if self._at_end:
                raise InputError(
                    f"Row {number} of {self._source.name} opens a quotation mark that is never "
                    "closed: the file is cut off or damaged."
                )
            if len(row) == width or (row := self._fitted(row, number)):
                cells += row
                lines.append(number)
                if len(cells) >= _BLOCK_CELLS:
                    yield cells
                    cells = []
            number = first + reader.line_num
        yield from [cells] if cells else []

    def _lines(self) -> Iterator[str]:
        starts, line = self._dialect.comment + "`\x1a", "\n"
        with self._source.open() as file:
            for line in islice(file, self._skip, None):
                if "\0" in line:
                    raise UnicodeError
                if self._end and line.startswith(self._end):
                    break
                if line[0] in starts and (line[0] == "\x1a" or self._dialect.is_comment(line)):
                    self.comments.append(line.strip())
                    yield "\n"
                else:
                    yield line
        if not line.startswith(self._end):
            raise InputError(f"{self._source.name} is cut off: it lacks the line {self._end}.")
        self._at_end, self.last_line = True, line

    def _fitted(self, row: list[str], number: int) -> list[str]:
        """Pad or trim a row of another width. Return nothing if it is no part of the table."""
        if not any(map(str.strip, row)):
            self._last_blank = number
        elif len(row) == 1 < self._least and (
            self._last_blank == number - 1 or row[0].count(" ") > 1
        ):
            self.comments.append(row[0].strip())
            self._last_blank += self._last_blank == number - 1
        elif len(row) < self._least or any(map(str.strip, row[self._width :])):
            cause = "ragged" if len(row) > self._width else "ragged or cut off"
            raise InputError(
                f"Row {number} of {self._source.name} has {counted(len(row), 'field')} where the "
                f"header has {self._least}: the file is {cause}, or has a stray quotation mark."
            )
        else:
            return row[: self._width] + [""] * (self._width - len(row))
        return []
