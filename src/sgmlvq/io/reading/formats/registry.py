"""The list of input formats."""

import csv
from collections.abc import Collection
from pathlib import Path

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats import arff, delimited, geo, workbook
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.formats.streams import as_file, unzipped
from sgmlvq.io.reading.grid import Grid, from_frame
from sgmlvq.names import counted

#: Each has `recognises(source)`, and `read(source)`, which returns a DataFrame or a Grid. The
#: first that recognises a file reads it. Binary formats come before those that look at text.
FORMATS = (workbook, arff, geo, delimited)


def load(path: Path, options: ReadOptions, features: Collection[str] = ()) -> Grid:
    """Return a file's cells without its empty rows. `features` are names that it should hold."""
    grid = _read(Source(unzipped(as_file(path)), options, features))
    filled = ~np.isnan(np.fmax.reduce(grid.numbers, axis=1, initial=np.nan))
    filled[grid.codes.indices] = True
    if not filled.any():
        raise InputError(f"{path.name} has no rows below its header.")
    if not filled.all():
        grid.notes.append(f"Skipped {counted(int((~filled).sum()), 'row')} without any value.")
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
