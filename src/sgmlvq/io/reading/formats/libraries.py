"""Binary formats that their own libraries read: Parquet, AnnData's h5ad, SPSS and Stata."""

import re
import warnings
from typing import Any

import pandas as pd

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.formats.labelled import read_spss, read_stata
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, Reason, from_frame
from sgmlvq.names import listed


def _parquet(source: Source) -> Any:
    from pyarrow import parquet

    with parquet.ParquetFile(source.path) as file:
        limits.check_shape(source.name, file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas(integer_object_nulls=True)
    unnamed = frame.index.names == [None]
    if unnamed and frame.index.dtype.kind == "i" and _has_row_numbers(frame):
        return frame
    return frame.reset_index(names="" if unnamed else None, allow_duplicates=True)


def _has_row_numbers(frame: Any) -> bool:
    """Whether an index of whole numbers counts the rows, or stands beside their names."""
    first = frame.iloc[:, 0]
    named = len(frame) > 3 and pd.api.types.infer_dtype(first) == "string" and first.is_unique
    return bool(named or frame.index.equals(pd.RangeIndex(len(frame))))


def _h5ad(source: Source) -> Grid:
    import anndata

    data = anndata.read_h5ad(source.path, backed="r")
    try:
        limits.check_shape(source.name, *data.shape)
        if "X" in data.file:
            grid = from_frame(data.to_memory().to_df())
        else:
            grid = _only_layer(source, data)
    finally:
        data.file.close()
    sheet = from_frame(data.obs.reset_index(names="sample name", allow_duplicates=True))
    sheet.aside = dict.fromkeys(range(1, len(sheet.names)), Reason.SHEET)
    grid.add_columns(sheet, first=True)
    grid.annotations = from_frame(data.var.reset_index(names="", allow_duplicates=True))
    grid.key = None if source.options.id else 0
    return grid


def _only_layer(source: Source, data: Any) -> Grid:
    layers = list(data.layers)
    if len(layers) != 1:
        found = f"several layers ({listed(layers)})" if layers else "no layer"
        raise InputError(
            f"{source.name} has no matrix X, and {found}: save it with the values in X."
        )
    grid = from_frame(data.to_df(layers[0]))
    grid.notes.append(f"Read the layer {layers[0]!r}, since the file has no matrix X.")
    return grid


#: How a file begins, the name of its format, and its reader.
_READERS = (
    (rb"PAR1[\0-\x1f]", "Parquet", _parquet),
    (rb"\x89HDF", "h5ad", _h5ad),
    (rb"\$FL[23]", "SPSS", read_spss),
    (rb"<stata_dta>|[f-s][\x01\x02]\x01\x00", "Stata", read_stata),
)


def recognises(source: Source) -> bool:
    """Whether a file begins as one of these formats does."""
    return any(re.match(start, source.start) for start, _, _ in _READERS)


def read(source: Source) -> Any:
    """Return the file as a DataFrame, or as a grid if it says more than a DataFrame can."""
    kind, reader = next(each[1:] for each in _READERS if re.match(each[0], source.start))
    try:
        with warnings.catch_warnings(action="ignore"):
            return reader(source)
    except ImportError as error:
        raise InputError(
            f"Reading the {kind} file {source.name} needs the extra `formats`: "
            "pip install 'sgmlvq[formats]'."
        ) from error
    except InputError:
        raise
    except Exception as error:  # Each library has errors of its own.
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise InputError(f"{source.name} cannot be read as {kind}: {cause}.") from error
