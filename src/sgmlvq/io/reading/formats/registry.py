"""The list of input formats."""

import csv
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats import (
    adat,
    arff,
    delimited,
    gct,
    geo,
    libraries,
    mwtab,
    unreadable,
    workbook,
)
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.formats.streams import InMemory, Origin, as_file, display_name, unzipped
from sgmlvq.io.reading.grid import Grid, from_frame

#: Each has `recognises(source)`, and `read(source)`, which returns a DataFrame or a Grid. The
#: first that recognises a file reads it. Binary formats come before those that look at text.
FORMATS = (workbook, libraries, unreadable, arff, gct, adat, mwtab, geo, delimited)


def load(
    path: Origin,
    options: ReadOptions,
    features: Collection[str] = (),
    trained: Mapping[str, Any] | None = None,
) -> Grid:
    """Return a table's cells without its empty rows.

    For prediction, `features` are the names that it should hold, and `trained` is what training
    learned about reading.
    """
    if isinstance(path, InMemory):
        grid = libraries.read_in_memory(path, options)
    else:
        file = as_file(path)
        table = unzipped(file)
        grid = _read(Source(table, options, features, trained))
        if table != file:
            grid.notes.insert(0, f"Read {table.name!r}, the one table in the archive.")
    filled = grid.filled
    if not filled.any():
        raise InputError(f"{display_name(path)} has no rows below its header.")
    if not filled.all():
        grid.empty_lines = grid.lines[~filled].tolist()
        grid.keep_rows(np.flatnonzero(filled))
    return grid


def _read(source: Source) -> Grid:
    try:
        found = next(each for each in FORMATS if each.recognises(source)).read(source)
    except UnicodeError:
        raise InputError(
            f"{source.name} is binary, cut off or in another encoding: save it as CSV, TSV or "
            "Excel, or name its encoding with --encoding."
        ) from None
    except csv.Error:
        raise InputError(
            f"{source.name} is not a well-formed table: it has a stray quotation mark or an "
            "overlong field."
        ) from None
    return found if isinstance(found, Grid) else from_frame(found)
