"""Parse the rows of a text table into a grid, block by block, with pandas."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sgmlvq.io.reading import limits
from sgmlvq.io.reading.cells import Kind, read_cell
from sgmlvq.io.reading.grid import FloatArray, Grid, Positions, blank_grid
from sgmlvq.io.reading.header import Sought
from sgmlvq.io.reading.rows import Blocks, Dialect
from sgmlvq.io.reading.source import Source
from sgmlvq.names import counted, fold, listed, names_identifier

#: Stands for the decimal mark while it is unknown, so that pandas leaves `1.234` as text.
_NO_MARK = "\x1e"
_COMMON_MISSING = ["NA", "NaN", "nan", "N/A", "n/a", "#N/A", "?"]
_SPOILED_AS_NUMBER = re.compile(r"0\d+|\d{16,}")
_FEW = 50
_WIDE = 100


class _Texts(NamedTuple):
    """What the first rows tell of a table's text."""

    #: The columns whose cells must be kept as written.
    verbatim: set[int]
    #: The columns that begin with words only.
    wordy: set[int]
    #: Words such as `<LOD`, which stand among numbers.
    limits: list[str]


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
    texts = _text_columns(grid.names, head, sought)
    # pandas pays for `dtype` with each column of the table, and for a converter with each row.
    as_written: dict[str, Any] = {"dtype": dict.fromkeys(texts.verbatim, object)}
    if len(names) > _WIDE:
        as_written = {"converters": dict.fromkeys(texts.verbatim, str)}
    done = 0
    with source.open() as file:
        blocks = Blocks(source.path.name, file, dialect, grid.names, skip)
        for data, lines, ends in blocks:
            # One word makes pandas keep a whole column as text, which is slow. So it skips the
            # usual ones wherever they can be found again.
            hidden = [] if ends is None else _COMMON_MISSING + texts.limits
            frame = pd.read_csv(
                io.BytesIO(data),
                sep=dialect.separator,
                quotechar=dialect.quote,
                escapechar=dialect.escape,
                skipinitialspace=b" " in data,
                skip_blank_lines=False,
                header=None,
                decimal=mark,
                keep_default_na=False,
                na_values=["", *hidden],
                low_memory=False,
                **as_written,
            )
            if frame.shape != (len(lines), len(names)):
                raise csv.Error
            rows = slice(done, done + len(lines))
            _fill(grid, rows, frame, mark, texts)
            if ends is not None:
                _restore(grid, rows, data, ends, texts, dialect.quote)
            grid.lines[rows] = lines
            done += len(lines)
    grid.numbers, grid.codes, grid.lines = grid.numbers[:done], grid.codes[:done], grid.lines[:done]
    if blocks.remarks:
        count = counted(len(blocks.remarks), "line")
        grid.notes.append(f"Skipped {count} of comment: {listed(blocks.remarks, 3)}.")
    return grid


def _text_columns(names: Sequence[str], head: Sequence[Sequence[str]], sought: Sought) -> _Texts:
    named = {j for j, name in enumerate(names) if fold(name) in sought.roles}
    seen = {cell for row in head for cell in row[:300] if cell[:1] == "<" or cell.isalpha()}
    bounds = [cell for cell in seen if read_cell(cell).kind in (Kind.LOW, Kind.BELOW)]
    texts = _Texts(named, set(), bounds)
    every = range(len(names))
    # Names and notes stand at a table's edges.
    for j in {*every[:10], *every[-10:], *texts.verbatim}:
        cells = [row[j].strip() for row in head[:20] if j < len(row)]
        wordy = all(read_cell(cell).kind is Kind.WORD for cell in cells)
        if wordy:
            texts.wordy.add(j)
        # With features in rows, `200.10` below `Label` is a name.
        naming = j == 0 and any(read_cell(cell).kind is Kind.WORD for cell in cells)
        dotted = names_identifier(names[j]) and any("." in cell for cell in cells)
        if dotted or naming or any(map(_SPOILED_AS_NUMBER.fullmatch, cells)):
            texts.verbatim.add(j)
    return texts


def _copy_numbers(numbers: FloatArray, frame: Any) -> dict[int, Any]:
    """Copy a parsed block's numeric columns, and return the cells of the others."""
    numeric = np.array([dtype.kind in "fiu" for dtype in frame.dtypes])
    others = np.flatnonzero(~numeric).tolist()
    if len(numeric) <= _WIDE:
        for j in np.flatnonzero(numeric).tolist():
            numbers[:, j] = frame[j].to_numpy()
        return {j: frame[j].to_numpy(dtype=object) for j in others}
    cells = frame.iloc[:, others].astype(object).to_numpy().T
    # Selecting thousands of columns costs as much as parsing them; replacing a few does not.
    if len(others) < _FEW:
        for j in others:
            frame.isetitem(j, np.zeros(len(frame)))
        numbers[:] = frame.to_numpy(dtype=float)
    else:
        numbers[:, numeric] = frame.iloc[:, numeric].to_numpy(dtype=float)
    return dict(zip(others, cells, strict=True))


def _fill(grid: Grid, rows: slice, frame: Any, mark: str, texts: _Texts) -> None:
    """Copy a parsed block into the grid, and pick the numbers out of its text columns."""
    for j, column in _copy_numbers(grid.numbers[rows], frame).items():
        if j in texts.wordy and _are_names(column):
            grid.numbers[rows, j], grid.codes[rows, j] = np.nan, grid.store(column.tolist())
            continue
        numbers = np.full(len(column), np.nan)
        if j not in texts.wordy and j not in texts.verbatim:
            numbers = _plain_numbers(column, mark)
        stored = np.isnan(numbers)
        # Empty cells get the position -1, and so take the last entry.
        which, distinct = pd.factorize(column[stored])
        distinct = np.append(distinct, "")
        if j in texts.verbatim and j not in texts.wordy:
            numbers = _plain_numbers(distinct, mark)[which]
        grid.numbers[rows, j] = numbers
        grid.codes[rows, j][stored] = grid.store(list(map(str, distinct.tolist())))[which]


def _are_names(cells: Any) -> bool:
    """Whether cells are texts that seem all to differ, so that to look for repeats is wasted."""
    some = cells[:100].tolist()
    return len(set(some)) == len(some) and pd.api.types.infer_dtype(cells, skipna=False) == "string"


def _restore(
    grid: Grid, rows: slice, data: bytes, ends: Positions, texts: _Texts, quote: str
) -> None:
    """Put back the skipped words that matter: limits, and `NA` where it may be a name."""
    codes = grid.codes[rows]
    # The first column tells a sample whose every value is NA from an empty row.
    columns = np.arange(len(grid.names)) if texts.limits else np.array([*{0, *texts.verbatim}])
    blank = np.isnan(grid.numbers[rows][:, columns]) & (codes[:, columns] == 0)
    down, across = np.nonzero(blank)
    fields = down * len(grid.names) + columns[across]
    starts = np.where(fields > 0, ends[fields - 1] + 1, 0)
    written = ends[fields] > starts
    spans = zip(starts[written].tolist(), ends[fields[written]].tolist(), strict=True)
    which, distinct = pd.factorize(np.array([data[a:b] for a, b in spans], dtype=object))
    stored = grid.store([text.decode().strip().strip(quote) for text in distinct])
    codes[down[written], columns[across[written]]] = stored[which]


def _plain_numbers(cells: Any, mark: str) -> FloatArray:
    # pandas makes booleans of a column of TRUE and FALSE, and they are no numbers.
    if mark != "." or pd.api.types.infer_dtype(cells) != "string":
        text = "\0".join(map(str, cells))
        text = text if mark == "." else text.replace(".", "x").replace(mark, ".")
        cells = np.array(text.split("\0"), dtype=object)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)
