"""A file's header and cells before its columns have a type, and the limits on their number."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
import psutil
from scipy import sparse

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.errors import InputError
from sgmlvq.names import counted
from sgmlvq.read.cells import HUGE, INEXACT, cell_text

MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000_000
MAX_CELLS = 2_000_000_000
MAX_BYTES = 40_000_000_000
MAX_LINE_BYTES = 32_000_000
MAX_WORKBOOK_BYTES = 2_000_000_000
MAX_WORKBOOK_CELLS = 50_000_000
#: Even sparse tables compress less than this. Small contents may compress by any factor.
MAX_COMPRESSION = 500
ANY_COMPRESSION_BYTES = 200_000_000
#: The cells as read, the values that are returned, and the names.
BYTES_PER_CELL = 20


def check(name: str, amount: int, limit: int, what: str) -> None:
    """Refuse a file that has more of something than its limit."""
    if amount > limit:
        raise InputError(f"{name} is too large: the limit is {limit:,} {what}.")


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    """Refuse contents that are too large, or that expand more than any real table does."""
    check(name, unpacked, MAX_BYTES, "bytes, after decompression too")
    if unpacked > ANY_COMPRESSION_BYTES:
        check(name, unpacked // packed, MAX_COMPRESSION, "times its compressed size")


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    check(name, rows, MAX_ROWS, "rows")
    check(name, columns, MAX_COLUMNS, "columns")
    check_cells(name, rows * columns)


def most_cells() -> int:
    """Return the most cells that a table may have on this computer."""
    return min(MAX_CELLS, int(psutil.virtual_memory().total) // BYTES_PER_CELL)


def check_cells(name: str, cells: int) -> None:
    """Refuse more cells than the limit, or than can fit into this computer's memory."""
    check(name, cells, MAX_CELLS, "cells")
    check(name, cells, most_cells(), "cells with this computer's memory")


class Tally:
    """Checks a text file against the limits, block by block."""

    def __init__(self, name: str, file_size: int) -> None:
        self._name, self._file_size = name, file_size
        self._bytes = self._lines = self._open_line = self._cells = 0
        check_unpacked(name, file_size, file_size)

    def add(self, block: bytes, position: int) -> None:
        """Count a decompressed block, which ends at `position` in the file."""
        self._bytes += len(block)
        self._lines += block.count(b"\n") or block.count(b"\r")
        last = max(block.rfind(b"\n"), block.rfind(b"\r"))
        self._open_line = len(block) - last - 1 + (self._open_line if last < 0 else 0)
        check(self._name, self._open_line, MAX_LINE_BYTES, "bytes in a line")
        check(self._name, self._lines, MAX_ROWS, "rows")
        start = block[:16_384]
        self._cells += max(map(start.count, b",;\t")) * len(block) // len(start)
        if self._bytes > ANY_COMPRESSION_BYTES:
            check_unpacked(self._name, self._bytes, position)
            # Reading all of a huge file takes minutes, so its size is estimated from its start.
            # The estimate is lowered so that it refuses no table that is within the limits.
            check_cells(self._name, int(0.7 * self._cells * self._file_size / position))


Positions = Sequence[int] | Array


class Reason(Enum):
    """Why a column is set aside."""

    EMPTY = "having no values"
    IDENTIFIER = "an identifier"
    COUNTER = "a row counter"
    DATE = "a date"
    FREE_TEXT = "free text"
    UNNAMED = "a few cells without a header"
    DECOY = "a decoy, a contaminant or a total"
    CONTROL = "a control of the assay"
    CONTACT = "a person's contact details"
    SHEET = "part of the sample sheet"
    GROUP = "naming a subject"
    BATCH = "naming a batch"
    BOOKKEEPING = "metadata of the software that wrote the file"
    UNITS = "having several units"
    CONSTANT = "being the same in every row, as a setting is"
    INDEX = "the frame's index"
    WHERE = "the column by which --where chose the samples"


@dataclass
class Grid:
    """Numbers as a dense array and texts as a sparse one, so that a number takes eight bytes.

    The stages change a grid in place, so that a large table is never held more than twice.

    Attributes
    ----------
    names : the header. Names may be blank or repeat.
    numbers : each cell that is a plain number, and otherwise NaN.
    codes : the position of each cell's text in `words`, and 0 where it has none.
    lines : where each row stands in the file, counted from 1.
    decimal : the decimal mark, if it is known.
    separator : what separates the fields, if the file is text.
    categorical : the names of the columns that the file declares to be categories.
    partly_labelled : the names of the numeric columns in which only some codes have a label.
    worded : the names of the columns that a frame holds as text, even if they look like numbers.
    of_the_sample : the names of the columns of a long table that describe the sample.
    has_empty_wells : whether a long table that looks like cycles has rows without a value.
    worksheet : the worksheet or section that was read, if the file has such.
    aside : by position, the columns that the format or the layout rules out as features.
    sheet : the file's own sample sheet, with a row for each of `sample_columns`.
    sample_columns : the columns that the format declares to be samples, if features are in rows.
    annotations : after transposing, the columns that described the features.
    key : the column that names the samples, if the layout settles that.
    transposed : whether each row was a column of the file.
    pivoted : if each row was several rows of the file, the headers of their sample, feature
        and value.
    met : the conditions of --where that chose among those rows.
    empty_lines : the lines of the rows without any value, which were left out.
    row_numbers : after --where, each row's number among all samples.
    unfinished : whether the file's last line lacks its line end.
    listed_as : the name that a sample sheet has for each sample.
    left_out : the number of samples that were left out, by the reason.
    """

    names: list[str]
    numbers: FloatArray
    codes: Any
    words: Array
    lines: Array
    decimal: str | None = None
    separator: str = ""
    categorical: set[str] = field(default_factory=set)
    partly_labelled: set[str] = field(default_factory=set)
    worded: set[str] = field(default_factory=set)
    of_the_sample: set[str] = field(default_factory=set)
    has_empty_wells: bool = False
    worksheet: str | None = None
    aside: dict[int, Reason] = field(default_factory=dict)
    sheet: "Grid | None" = None
    sample_columns: Sequence[int] | None = None
    annotations: "Grid | None" = None
    key: int | None = None
    transposed: bool = False
    pivoted: tuple[str, ...] = ()
    met: tuple[str, ...] = ()
    empty_lines: Sequence[int] = ()
    row_numbers: Array | None = None
    unfinished: bool = False
    listed_as: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def headless(self) -> bool:
        """Whether the columns were numbered because the file has no header."""
        return self.names[-1] == f"column {len(self.names)}"

    @property
    def n_texts(self) -> Array:
        """The number of cells with text in each column."""
        return np.diff(np.asarray(self.codes.indptr))

    @property
    def filled(self) -> Array:
        """Whether each row has any value."""
        filled: Array = ~np.isnan(np.fmax.reduce(self.numbers, axis=1, initial=np.nan))
        filled[self.codes.indices] = True
        return filled

    def leave_out(self, count: int, reason: str, ending: str = ".") -> None:
        """Count and note samples that are left out."""
        self.left_out = self.left_out | {reason: count}
        self.notes.append(f"Left out {counted(count, 'sample')} {reason}{ending}")

    def title(self, column: int) -> str:
        """Return a column's name, or its number if the name is blank."""
        return self.names[column] or f"column {column + 1}"

    def texts(self, column: int) -> tuple[Array, Array]:
        """Return the rows of a column's cells with text, and their codes."""
        span = slice(*self.codes.indptr[column : column + 2])
        return self.codes.indices[span], self.codes.data[span]

    def column(self, column: int, most: int | None = None) -> list[str]:
        """Return a column's cells as text: all of them, or the first `most`."""
        rows, codes = self.texts(column)
        cells = np.full(len(self), "", object)
        cells[rows] = self.words[codes]
        cells, numbers = cells[:most], self.numbers[:most, column]
        if len(rows) < len(self):
            plain = cells == ""
            distinct, which = np.unique(numbers[plain], return_inverse=True)
            cells[plain] = np.array([*map(cell_text, distinct.tolist())], object)[which]
        return list(cells.tolist())

    def row(self, row: int) -> list[str]:
        """Return a row's first 200 cells as text, enough to tell whether it is a sample."""
        words = self.words[self.codes[[row], :200].toarray()[0]]
        numbers = self.numbers[row, :200].tolist()
        return [word or cell_text(number) for word, number in zip(words, numbers, strict=True)]

    def counts_rows(self, column: int) -> bool:
        """Whether a column counts up from 0 or 1."""
        numbers = self.numbers[:, column]
        return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())

    def place(self, row: int, column: int) -> str:
        """Say where a cell stands in the file."""
        if self.transposed:
            return f"row {self.names[column]!r}, column {self.lines[row]}"
        if self.pivoted:
            return f"{self.names[column]!r} of the sample that begins in row {self.lines[row]}"
        return f"row {self.lines[row]}, column {self.names[column]!r}"

    def part(self, columns: Positions) -> "Grid":
        """Return a copy of some columns."""
        names = [self.names[j] for j in columns]
        numbers, codes = self.numbers[:, columns], self.codes[:, columns]
        return replace(self, names=names, numbers=numbers, codes=codes, aside={}, key=None)

    def keep_rows(self, rows: Array) -> None:
        """Keep these rows, in this order. The position -1 gives an empty row."""
        if not np.array_equal(rows, np.arange(len(self))):
            self.numbers, self.lines = self.numbers[rows], self.lines[rows]
            self.numbers[rows < 0] = np.nan
            self.codes = self.codes[rows].multiply((rows >= 0)[:, None]).tocsc()
            self.codes.eliminate_zeros()

    def write(self, places: Array, number: float, text: str) -> None:
        """Put one number and one text into the cells at some flat positions."""
        at = np.divmod(places, len(self.names))
        self.numbers[at] = number
        mask = sparse.csc_array((np.ones(len(places), np.int32), at), self.numbers.shape)
        self.codes = (
            self.codes - self.codes.multiply(mask) + mask * (len(self.words) if text else 0)
        )
        self.words = np.append(self.words, np.array([text], object))

    def add_columns(self, other: "Grid", first: bool = False) -> None:
        """Add the columns of a grid that has the same rows, after this one's or `first`."""
        other = replace(other, codes=other.codes.copy())
        other.codes.data += len(self.words)
        left, right = (other, self) if first else (self, other)
        self.aside = left.aside | {len(left.names) + j: why for j, why in right.aside.items()}
        self.names = left.names + right.names
        self.numbers = np.hstack([left.numbers, right.numbers])
        self.codes = sparse.hstack([left.codes, right.codes], "csc")
        self.words = np.append(self.words, other.words)
        self.categorical |= other.categorical & set(other.names)
        self.worded |= other.worded & set(other.names)
        self.partly_labelled |= other.partly_labelled & set(other.names)


class GridBuilder:
    """Collects a grid's rows block by block."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = [name.strip() for name in names]
        # A bytearray grows without a second copy of its contents.
        self._numbers = bytearray()
        self._places, self._codes = [np.empty(0, np.int64)], [np.empty(0, np.int32)]
        self._words = [""]

    def add(self, numbers: FloatArray, places: Array, texts: Sequence[Any] | Array) -> None:
        """Add whole rows as a flat array of numbers, and the texts that stand at some places."""
        which, distinct = pd.factorize(np.asarray(texts, object))
        words = np.array([*map(str.strip, distinct.tolist())], object)
        filled = (words != "")[which]
        self._places.append(places[filled] + len(self._numbers) // 8)
        self._codes.append((which[filled] + len(self._words)).astype(np.int32))
        self._words += words.tolist()
        self._numbers += numbers.tobytes()

    def add_cells(self, cells: Array, mark: str, as_written: Positions) -> None:
        """Add rows of texts. Those in the columns `as_written` are kept beside their numbers."""
        numbers = _plain_numbers(cells, mark)
        is_text = ~(np.abs(numbers) < INEXACT)
        is_text[:, as_written] = True
        self.add(numbers, np.flatnonzero(is_text), cells[is_text])

    def add_frame(self, frame: Any, mark: str | None = None, as_written: Positions = ()) -> None:
        """Add a DataFrame's rows. Given a decimal mark, its texts may be plain numbers too."""
        kinds = np.array([dtype.kind for dtype in frame.dtypes], str)
        numbers, numeric = np.zeros(frame.shape), np.isin(kinds, list("fiu"))
        numbers[:, numeric] = frame.iloc[:, numeric].to_numpy(float, na_value=np.nan)
        # Long whole numbers may be identifiers, so they keep their digits as text.
        long = (kinds != "f") & (np.abs(numbers) >= INEXACT).any(axis=0)
        others = np.flatnonzero(~numeric | long)
        cells = frame.iloc[:, others].astype(object).to_numpy(object, copy=True)
        numbers[:, others], cells[pd.isna(cells)] = np.nan, ""
        for k, j in enumerate(others.tolist()):
            if pd.api.types.infer_dtype(cells[:, k]) != "string":
                plain = np.array([type(cell) in (float, int) for cell in cells[:, k]], bool)
                numbers[plain, j] = _plain_numbers(cells[plain, k].astype(str).astype(object), ".")
                cells[:, k] = [*map(cell_text, cells[:, k])]
            elif mark:
                numbers[:, j] = _plain_numbers(cells[:, k], mark)
        is_text = ~(np.abs(numbers[:, others]) < INEXACT) | np.isin(others, as_written)
        rows, columns = np.nonzero(is_text)
        huge = np.flatnonzero(np.abs(numbers) > HUGE)
        texts = np.append(cells[rows, columns], numbers.flat[huge].astype(str))
        numbers.flat[huge] = np.nan
        self.add(numbers, np.append(rows * frame.shape[1] + others[columns], huge), texts)

    def grid(self, lines: Array) -> Grid:
        """Return the grid, whose rows stand on these lines of the file."""
        shape = len(lines), len(self._names)
        rows, columns = np.divmod(np.concatenate(self._places), shape[1])
        places = rows.astype(np.int32), columns.astype(np.int32)
        codes = sparse.csc_array((np.concatenate(self._codes), places), shape)
        numbers = np.frombuffer(self._numbers).reshape(shape)
        return Grid(self._names, numbers, codes, np.array(self._words, object), lines)


def _plain_numbers(cells: Array, mark: str) -> FloatArray:
    """Return the number of each text that is plainly one, and NaN for the others."""
    which, texts = pd.factorize(cells.ravel())
    if len(texts) > 100 and not any(text[:1] in "+-.,0123456789" for text in texts[::7]):
        return np.full(cells.shape, np.nan)  # Trying every name of a long column is slow.
    if mark != ".":
        texts = np.array([text.replace(".", "x").replace(mark, ".") for text in texts], object)
    numbers = pd.to_numeric(texts, errors="coerce").astype(float)
    numbers[np.abs(numbers) > HUGE] = np.nan
    return np.asarray(numbers[which].reshape(cells.shape))


def from_frame(frame: Any) -> Grid:
    """Return the cells of a DataFrame. Its index is not used.

    A column of pandas' categorical type is a declared category, even if it holds numbers.
    """
    builder = GridBuilder([cell_text(name) for name in frame.columns])
    builder.add_frame(frame)
    grid = builder.grid(np.arange(len(frame)) + 1)
    declared = (isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes)
    grid.categorical = {name for name, is_so in zip(grid.names, declared, strict=True) if is_so}
    grid.decimal = "."
    return grid


def from_rows(names: Sequence[str], rows: Any) -> Grid:
    """Return the grid of some rows of texts or numbers. Its decimal mark is left open."""
    grid = from_frame(pd.DataFrame(rows, columns=list(names), dtype=object))
    grid.decimal = None
    return grid
