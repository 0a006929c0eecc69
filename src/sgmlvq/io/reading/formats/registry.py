"""The list of input formats."""

import csv
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats.adat import is_adat, read_adat
from sgmlvq.io.reading.formats.arff import is_arff, read_arff
from sgmlvq.io.reading.formats.delimited import is_delimited, read_delimited
from sgmlvq.io.reading.formats.gct import is_gct, read_gct
from sgmlvq.io.reading.formats.geo import is_geo, read_geo
from sgmlvq.io.reading.formats.libraries import is_binary, read_binary, read_in_memory
from sgmlvq.io.reading.formats.mwtab import is_mwtab, read_mwtab
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.formats.streams import InMemory, Origin, as_file, display_name, unzipped
from sgmlvq.io.reading.formats.unreadable import is_unreadable, refuse_unreadable
from sgmlvq.io.reading.formats.workbook import is_workbook, read_workbook
from sgmlvq.io.reading.grid import Grid, from_frame

#: For each format, what recognises a `Source`, and what reads it as a DataFrame or a Grid. The
#: first that recognises a file reads it. Binary formats come before those that look at text.
FORMATS: tuple[tuple[Callable[[Source], bool], Callable[[Source], Any]], ...] = (
    (is_workbook, read_workbook),
    (is_binary, read_binary),
    (is_unreadable, refuse_unreadable),
    (is_arff, read_arff),
    (is_gct, read_gct),
    (is_adat, read_adat),
    (is_mwtab, read_mwtab),
    (is_geo, read_geo),
    (is_delimited, read_delimited),
)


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
        grid = read_in_memory(path, options)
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
        found = next(read for recognises, read in FORMATS if recognises(source))(source)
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
