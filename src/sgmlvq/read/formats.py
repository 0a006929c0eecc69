"""The list of input formats, with advice on those that cannot be read."""

import csv
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NoReturn

import numpy as np

from sgmlvq.errors import InputError
from sgmlvq.options import ReadOptions
from sgmlvq.read.binary import is_binary, is_workbook, read_binary, read_in_memory, read_workbook
from sgmlvq.read.exports import (
    is_adat,
    is_arff,
    is_gct,
    is_geo,
    is_mwtab,
    read_adat,
    read_arff,
    read_gct,
    read_geo,
    read_mwtab,
)
from sgmlvq.read.grid import Grid, from_frame
from sgmlvq.read.source import InMemory, Origin, Source, as_file, display_name, unzipped
from sgmlvq.read.text import is_delimited, read_delimited

_EXPORT = "export a table with a column for each sample, and give the labels with --samples"
#: A pattern that the file's start matches, what the file then is, and what to do.
_KNOWN = (
    (
        r"\^(DATABASE|SERIES|DATASET|PLATFORM|SAMPLE) ?=",
        "in GEO's SOFT format",
        "download the study's series matrix file instead",
    ),
    (r"(COM\t.*\n)*MTD\tmzTab", "an mzTab file", _EXPORT),
    (r"##fileformat=VCF", "a VCF file", _EXPORT),
    (r"%%MatrixMarket", "a Matrix Market file", "save it as h5ad, or " + _EXPORT),
    (r'\s*(\[\s*)?\{\s*"', "a JSON file", "save it as CSV, or download its text form"),
    (r"\s*<(\?xml|!(?i:doctype)|html)", "an XML or HTML file", "save it as CSV or Excel"),
)
#: The same for formats that are not text.
_BINARY = (
    (
        rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]|A\n[23]\n\d{6}\n\d{6}\n",
        "an R data file",
        "load it in R, and save the table with write.csv()",
    ),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB", "a SAS file", "export it as CSV"),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", "save the table with writetable()"),
    (rb"ARROW1\0|FEA1\0", "a Feather file", "save it as Parquet or CSV"),
    (rb"\x93NUMPY|\x80[\x02-\x05]", "a file of Python objects", "save the table as CSV"),
    (rb"SQLite format 3\0", "an SQLite database", "export the table as CSV"),
    (rb"%PDF-", "a PDF file", "save the table as CSV or Excel"),
    (
        rb"(?s:.{257})ustar[\0 ]|7z\xbc\xaf|Rar!\x1a",
        "a tar, 7z or RAR archive",
        "unpack it, and give the file that you mean",
    ),
    (
        rb"PAR1[\0-\x1f]|\x89HDF|\$FL[23]|<stata_dta>|PK\x03\x04|\xd0\xcf\x11\xe0",
        "a binary file that was compressed",
        "decompress it first",
    ),
)


def _find(source: Source) -> list[tuple[str, str]]:
    for signature, kind, remedy in _BINARY:
        if re.match(signature, source.decompressed_start):
            return [(kind, remedy)]
    start = "".join(line[:20_000] for line in source.head[:10])
    return [(kind, remedy) for pattern, kind, remedy in _KNOWN if re.match(pattern, start)]


def is_unreadable(source: Source) -> bool:
    """Whether the file is in one of these formats."""
    return bool(_find(source))


def refuse_unreadable(source: Source) -> NoReturn:
    """Refuse the file, and say what to do."""
    kind, remedy = _find(source)[0]
    raise InputError(f"{source.name} is {kind}, which cannot be read: {remedy}.")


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
    is_alone: bool = False,
) -> Grid:
    """Return a table's cells without its empty rows.

    For prediction, `features` are the names that it should hold, and `trained` is what training
    learned about reading. If it `is_alone`, it must have the columns that the options name.
    """
    if isinstance(path, InMemory):
        grid = read_in_memory(path, options)
    else:
        file = as_file(path)
        table = unzipped(file)
        try:
            grid = _read(Source(table, options, features, trained, is_alone))
        finally:
            if table != file:  # It was unpacked, and holds patients' data.
                table.unlink()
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
