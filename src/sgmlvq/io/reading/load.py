"""From a path to a grid of cells, in whichever format the file turns out to be."""

import csv
import gzip
import lzma
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.arff import is_arff, read_arff
from sgmlvq.io.reading.delimited import first_lines, read_delimited
from sgmlvq.io.reading.geo import is_series_matrix, read_series_matrix
from sgmlvq.io.reading.grid import Grid
from sgmlvq.io.reading.header import Sought
from sgmlvq.io.reading.source import survey
from sgmlvq.io.reading.workbook import is_workbook, read_workbook
from sgmlvq.names import counted, fold


def load(path: Path, options: ReadOptions, features: Iterable[str] = ()) -> Grid:
    """Return a file's cells without its empty rows. `features` are names that it should hold."""
    if options.decimal not in (None, ".", ","):
        raise InputError(f"--decimal is '.' or ',', not {options.decimal!r}.")
    if not path.is_file():
        raise InputError(
            f"{path} {'is not a regular file' if path.exists() else 'does not exist'}."
        )
    roles = (options.label, options.id, options.group, options.batch)
    sought = Sought(frozenset(fold(name) for name in roles if name), frozenset(map(fold, features)))
    read = read_workbook if is_workbook(path) else _read_text
    grid = read(path, options, sought)
    # Rows that begin and end with something need no further look.
    edges = [0, -1]
    doubtful = np.flatnonzero(_blank(grid, slice(None), edges).all(axis=1))
    empty = doubtful[_blank(grid, doubtful, slice(None)).all(axis=1)]
    if len(empty) == len(grid.lines):
        raise InputError(f"{path.name} has no rows below its header.")
    if len(empty):
        grid.notes.append(f"Skipped {counted(len(empty), 'row')} without any value.")
    return grid.without_rows(empty)


def _blank(grid: Grid, rows: Any, columns: Any) -> Any:
    return np.isnan(grid.numbers[rows, columns]) & (grid.codes[rows, columns] == 0)


def _read_text(path: Path, options: ReadOptions, sought: Sought) -> Grid:
    try:
        source = survey(path, options.encoding)
        lines = first_lines(source)
        if is_arff(lines):
            grid = read_arff(source, sought)
        elif is_series_matrix(lines):
            grid = read_series_matrix(source, lines, sought)
        else:
            grid = read_delimited(source, lines, sought, options.decimal)
    except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError):
        raise InputError(f"{path.name} is cut off or damaged: it does not decompress.") from None
    except (csv.Error, pd.errors.ParserError, pd.errors.EmptyDataError, OverflowError):
        raise InputError(
            f"{path.name} is not a well-formed table: it has a stray quotation mark or an "
            "overlong field."
        ) from None
    if source.encoding == "cp1252" and not options.encoding:
        grid.notes.append("The text was read as Windows-1252; --encoding names another encoding.")
    return grid
