"""The rows of a text table: each checked for its length, then parsed by pandas in blocks."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pandas as pd

from sgmlvq.data.reading import limits
from sgmlvq.data.reading.cells import Kind, read_cell
from sgmlvq.data.reading.grid import Grid, blank_grid
from sgmlvq.data.reading.header import Sought
from sgmlvq.data.reading.names import counted, fold, listed, names_identifier
from sgmlvq.data.reading.source import Source
from sgmlvq.errors import InputError

_BLOCK_CELLS = 500_000
#: pandas pays for each column of each block, so blocks of wide tables must not be too low.
_BLOCK_ROWS = 256
#: Stands for the decimal mark while it is unknown, so that pandas leaves `1.234` as text.
_NO_MARK = "\x1e"
_COMMON_MISSING = ["", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "?"]
_SPOILED_AS_NUMBER = re.compile(r"0\d+|\d{16,}")


@dataclass(frozen=True)
class Dialect:
    """How fields and comments are written."""

    separator: str
    quote: str = '"'
    escape: str | None = None
    comment: str = "#"

    def reader(self, lines: Iterable[str]) -> Any:
        """Return a reader of the standard library for such lines."""
        return csv.reader(
            (line.strip() + "\n" for line in lines) if self.separator == " " else lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )

    def line(self, fields: Iterable[str]) -> str:
        """Write fields as one line that leaves no doubt."""
        quote = self.quote
        if self.escape:
            fields = (text.replace(self.escape, 2 * self.escape) for text in fields)
        return (
            self.separator.join(quote + f.replace(quote, 2 * quote) + quote for f in fields) + "\n"
        )


def read_body(
    source: Source,
    dialect: Dialect,
    names: Sequence[str],
    skip: int,
    head: Sequence[Sequence[str]],
    sought: Sought,
    decimal: str | None,
) -> Grid:
    """Read what follows the first `skip` lines. `head` holds the first of those rows."""
    limits.check_shape(source.path.name, source.lines - skip, len(names))
    grid = blank_grid(names, source.lines - skip)
    grid.decimal, grid.unfinished = decimal, source.unfinished
    mark = decimal or ("." if dialect.separator == "," else _NO_MARK)
    verbatim, wordy = _text_columns(grid.names, head, sought)
    done = 0
    with source.open() as file:
        rows = _Rows(source.path.name, file, dialect, grid.names, skip)
        checked = iter(rows)
        while block := list(islice(checked, max(_BLOCK_ROWS, _BLOCK_CELLS // len(names)))):
            frame = pd.read_csv(
                io.BytesIO("".join(block).encode()),
                sep=dialect.separator,
                quotechar=dialect.quote,
                escapechar=dialect.escape,
                skipinitialspace=True,
                skip_blank_lines=False,
                header=None,
                decimal=mark,
                keep_default_na=False,
                na_values=_COMMON_MISSING,
                converters=dict.fromkeys(verbatim, str),
                low_memory=False,
            )
            if frame.shape != (len(block), len(names)):
                raise csv.Error
            _fill(grid, slice(done, done + len(block)), frame, mark, verbatim, wordy)
            done += len(block)
    grid.numbers, grid.codes = grid.numbers[:done], grid.codes[:done]
    grid.lines = np.array(rows.lines, dtype=np.intp)
    if rows.remarks:
        count = counted(len(rows.remarks), "line")
        grid.notes.append(f"Skipped {count} of comment: {listed(rows.remarks, 3)}.")
    return grid


class _Rows:
    """The lines of a table, each with as many fields as its header: pandas would pad short ones."""

    def __init__(self, name: str, file: IO[str], dialect: Dialect, names: list[str], skip: int):
        self._name, self._dialect, self._width = name, dialect, len(names)
        self._least = max((i + 1 for i, name in enumerate(names) if name), default=1)
        self._numbered = islice(enumerate(file, 1), skip, None)
        self._after_gap = False
        self.lines: list[int] = []
        self.remarks: list[str] = []

    def __iter__(self) -> Iterator[str]:
        separator, quote, comment = (
            self._dialect.separator,
            self._dialect.quote,
            self._dialect.comment,
        )
        # Counting tells nothing where runs of spaces separate, or a line has no separator.
        expected = self._width - 1 if separator != " " and self._width > 1 else -1
        for number, line in self._numbered:
            if quote in line:
                parts = line.split(quote)
                plain = len(parts) % 2 == 1 and "".join(parts[::2]).count(separator) == expected
            else:
                plain = line.count(separator) == expected
            mended = line if plain and line[0] != comment else self._mend(number, line)
            if mended:
                self.lines.append(number)
                yield mended

    def _mend(self, number: int, line: str) -> str | None:
        """Return an odd line as a row, or None if it is no part of the table."""
        dialect = self._dialect
        if not line.strip(" \t\n\xa0\x1a" + dialect.separator):
            self._after_gap = True
            return None
        # `#12` and `#N/A` can begin a row.
        commented = line.startswith(("```", "%" if dialect.comment == "%" else "# ", "##"))
        if commented or (line[0] == dialect.comment and dialect.separator not in line):
            self.remarks.append(line.strip())
            return None
        row = self._split(number, line)
        after_gap, self._after_gap = self._after_gap, False
        if len(row) == 1 < self._least and (after_gap or line.count(" ") > 1):
            self.remarks.append(line.strip())
            return None
        if len(row) < self._least or any(map(str.strip, row[self._width :])):
            cause = "ragged" if len(row) > self._width else "ragged or cut off"
            raise InputError(
                f"Row {number} of {self._name} has {counted(len(row), 'field')} where the header "
                f"has {self._least}: the file is {cause}."
            )
        if len(row) == self._width - 1 and dialect.quote not in line and dialect.separator != " ":
            return line.rstrip("\n") + dialect.separator + "\n"
        return dialect.line(row[: self._width] + [""] * (self._width - len(row)))

    def _split(self, number: int, line: str) -> list[str]:
        def following() -> Iterator[str]:
            yield from (text for _, text in self._numbered)
            raise csv.Error

        try:
            row: list[str] = next(self._dialect.reader(chain([line], following())))
        except csv.Error:
            raise InputError(
                f"Row {number} of {self._name} opens a quotation mark that is never closed, or "
                "holds an overlong field: the file is cut off or damaged."
            ) from None
        return row


def _text_columns(
    names: Sequence[str], head: Sequence[Sequence[str]], sought: Sought
) -> tuple[set[int], set[int]]:
    """Return the columns whose text must be kept as written, and those that begin as text."""
    verbatim = {j for j, name in enumerate(names) if fold(name) in sought.roles}
    wordy = set()
    # Names and notes stand at a table's edges.
    for j in {*range(len(names))[:10], *range(len(names))[-10:], *verbatim}:
        cells = [row[j].strip() for row in head[:20] if j < len(row)]
        if all(read_cell(cell).kind is Kind.WORD for cell in cells):
            wordy.add(j)
        dotted = names_identifier(names[j]) and any("." in cell for cell in cells)
        if dotted or (j == 0 and j in wordy) or any(map(_SPOILED_AS_NUMBER.fullmatch, cells)):
            verbatim.add(j)
    return verbatim, wordy


def _fill(
    grid: Grid, rows: slice, frame: Any, mark: str, verbatim: set[int], wordy: set[int]
) -> None:
    """Copy a parsed block into the grid, and pick the numbers out of its text columns."""
    numeric = np.array([dtype.kind in "fiu" for dtype in frame.dtypes])
    texts = np.flatnonzero(~numeric).tolist()
    cells = frame.iloc[:, texts].to_numpy(dtype=object)
    grid.numbers[rows, numeric] = frame.iloc[:, numeric].to_numpy(dtype=float)
    kinds = [(j in verbatim, j in wordy) for j in texts]
    for kind in set(kinds):
        chosen = [i for i, other in enumerate(kinds) if other == kind]
        keep_text, is_wordy = kind
        which, distinct = pd.factorize(cells[:, chosen].ravel())
        # Empty cells have the position -1, and so take this last entry.
        words = np.array([*map(str, distinct), ""], dtype=object)
        numbers = np.full(len(words), np.nan) if is_wordy else _plain_numbers(words, mark)
        codes = np.zeros(len(words), np.int32)
        stored = np.isnan(numbers) | keep_text
        codes[stored] = grid.store(words[stored].tolist())
        columns = [texts[i] for i in chosen]
        grid.numbers[rows, columns] = numbers[which].reshape(len(cells), -1)
        grid.codes[rows, columns] = codes[which].reshape(len(cells), -1)


def _plain_numbers(words: Any, mark: str) -> Any:
    if mark != ".":
        swapped = "\0".join(words).replace(".", "x").replace(mark, ".")
        words = np.array(swapped.split("\0"), dtype=object)
    numbers = pd.to_numeric(words, errors="coerce").astype(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)
