"""Read the rows of a text table into a grid.

pandas pads a short row silently, and would read a cut-off file as if it were whole. So the width
of each row is checked first.
"""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.cells import INEXACT, Kind, read_cell
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, GridBuilder
from sgmlvq.names import counted, fold, listed, names_identifier

#: pandas has an overhead for each column of each block, so the `csv` module splits wider tables.
_WIDE = 10_000
_BLOCK_CELLS = 1_000_000
_MISSING = ["", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "?"]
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
    nominal: Collection[str] = (),
) -> Grid:
    """Read what follows the first `skip` lines, as the columns `names`.

    If the format closes its table with a line, `end` is that line. The `nominal` columns are
    declared categories.
    """
    if not names:
        raise InputError(f"{source.name} is cut off or damaged: its header is empty.")
    limits.check(source.name, len(names), limits.MAX_COLUMNS, "columns")
    declared = {j for j, name in enumerate(names) if name.strip() in nominal}
    as_written = sorted(declared | _columns_of_names(source, dialect, names, skip))
    builder, records = GridBuilder(names), _Records(source, dialect, names, skip, end)
    # Until the decimal mark is known, a number with a point or a comma is left as text.
    mark = decimal or ("." if dialect.separator == "," else "\x1e")
    stream = iter(records)
    height = _BLOCK_CELLS * (4 if 1000 < len(names) <= _WIDE else 1) // len(names) + 1
    while block := list(islice(stream, height)):
        limits.check_cells(source.name, len(records.lines) * len(names))
        if len(names) > _WIDE:
            for row in dialect.reader(block):
                cells = (row + [""] * (len(names) - len(row)))[: len(names)]
                builder.add_cells(np.array([cells], object), mark, as_written)
        else:
            builder.add_frame(
                _parse(block, dialect, len(names), mark, as_written), mark, as_written
            )
    grid = builder.grid(np.array(records.lines, np.intp))
    grid.decimal, grid.unfinished = decimal, not records.last_line.endswith("\n")
    grid.separator, grid.categorical = dialect.separator, set(nominal)
    if source.encoding == "cp1252" and not source.options.encoding:
        grid.notes.append("The text was read as Windows-1252; --encoding names another encoding.")
    if records.comments:
        count = counted(len(records.comments), "line")
        grid.notes.append(f"Skipped {count} of comment: {listed(records.comments, 3)}.")
    return grid


def _parse(block: list[str], dialect: Dialect, width: int, mark: str, texts: list[int]) -> Any:
    header = dialect.separator.join(map(str, range(width))) + "\n"
    try:
        frame = pd.read_csv(
            io.BytesIO("".join([header, *block]).encode()),
            sep=dialect.separator,
            quotechar=dialect.quote,
            escapechar=dialect.escape,
            skipinitialspace=True,
            skip_blank_lines=False,
            index_col=False,
            usecols=range(width),
            decimal=mark,
            keep_default_na=False,
            na_values={str(j): _MISSING for j in range(width) if j not in texts},
            dtype={str(j): object for j in texts},
            low_memory=False,
        )
    except (ValueError, OverflowError) as error:
        raise csv.Error from error
    if len(frame) != len(block):
        raise csv.Error
    # pandas makes floats of whole numbers that have a gap among them, and so rounds long ones.
    floats = frame.select_dtypes(float)
    sizes = np.abs(floats.to_numpy())
    if long := floats.columns[((sizes >= INEXACT) & (sizes < np.inf)).any(axis=0)].tolist():
        return _parse(block, dialect, width, mark, [*texts, *map(int, long)])
    return frame


def _columns_of_names(
    source: Source, dialect: Dialect, names: Sequence[str], skip: int
) -> set[int]:
    """Find the columns in which a number may be a name, such as `007`, and keeps its text."""
    found = {j for j, name in enumerate(names) if fold(name) in source.roles}
    head = list(dialect.reader(source.lines(skip, min(20, 2 + 200_000 // len(names)))))
    every = range(len(names))
    for j in {*every[:10], *every[-10:]}:
        cells = [row[j].strip() for row in head if j < len(row)]
        # With features in rows, `200.10` below `Label` is a name.
        naming = j == 0 and any(read_cell(cell).kind is Kind.WORD for cell in cells)
        dotted = names_identifier(names[j]) and any("." in cell for cell in cells)
        if (
            dotted
            or naming
            or (j == 0 and set(cells) & set(_MISSING))
            or any(map(_CHANGED_AS_NUMBER.fullmatch, cells))
        ):
            found.add(j)
    return found


def _unquoted_count(line: str, dialect: Dialect) -> int:
    """Count the separators outside quotation marks, or return -1 if a quotation stays open."""
    parts = line.split(dialect.quote)
    return "".join(parts[::2]).count(dialect.separator) if len(parts) % 2 else -1


class _Records:
    """Yields the text of each row that fits the header, and keeps the comments apart."""

    def __init__(
        self, source: Source, dialect: Dialect, names: Sequence[str], skip: int, end: str
    ) -> None:
        self._source, self._dialect, self._skip, self._end = source, dialect, skip, end
        # Blank names at the header's end need no fields below them.
        self._least = max((j + 1 for j, name in enumerate(names) if name.strip()), default=1)
        self._width, self._last_blank = len(names), -1
        self.lines: list[int] = []
        self.comments: list[str] = []
        self.last_line = ""

    def __iter__(self) -> Iterator[str]:
        dialect, end, line = self._dialect, self._end, "\n"
        separator, quote, marks = dialect.separator, dialect.quote, dialect.comment + "`\x1a"
        with self._source.open() as file:
            numbered = islice(enumerate(file, 1), self._skip, None)
            for number, line in numbered:
                if "\0" in line:
                    raise UnicodeError
                if end and line.startswith(end):
                    break
                count = _unquoted_count(line, dialect) if quote in line else line.count(separator)
                if line[0] in marks and (line[0] == "\x1a" or dialect.is_comment(line)):
                    self.comments.append(line.strip())
                elif count == self._width - 1 and separator != " ":
                    self.lines.append(number)
                    yield line
                elif text := self._checked(number, chain([(number, line)], numbered)):
                    self.lines.append(number)
                    yield text.strip() + "\n" if separator == " " else text
        if not line.startswith(end):
            raise InputError(f"{self._source.name} is cut off: it lacks the line {end}.")
        self.last_line = line

    def _checked(self, number: int, lines: Iterator[tuple[int, str]]) -> str:
        """Return the text of an unusual row, or nothing if it is not part of the table."""
        taken, place = [], f"Row {number} of {self._source.name}"

        def taking() -> Iterator[str]:  # A quoted field can go on in the following lines.
            for _, line in lines:
                taken.append(line)
                yield line
            raise InputError(f"{place} opens a quotation mark that is never closed.")

        row = next(self._dialect.reader(taking()))
        after_blank = self._last_blank == number - 1
        if not any(map(str.strip, row)):
            self._last_blank = number
        elif len(row) == 1 < self._least and (after_blank or row[0].count(" ") > 1):
            self.comments.append(row[0].strip())
            self._last_blank += after_blank
        elif len(row) < self._least or any(map(str.strip, row[self._width :])):
            cause = "ragged" if len(row) > self._width else "ragged or cut off"
            raise InputError(
                f"{place} has {counted(len(row), 'field')} where the header has {self._least}: "
                f"the file is {cause}."
            )
        else:
            return "".join(taken)
        return ""
