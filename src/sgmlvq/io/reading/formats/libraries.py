"""What other libraries hold or read: Parquet, h5ad, SPSS, Stata, and tables in memory."""

import re
import warnings
from dataclasses import replace
from typing import Any

import pandas as pd

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.formats.labelled import read_spss, read_stata
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.formats.streams import InMemory
from sgmlvq.io.reading.grid import Grid, Reason, from_frame
from sgmlvq.names import fold, listed


def read_in_memory(table: InMemory, options: ReadOptions) -> Grid:
    """Return the cells of a DataFrame or an AnnData, as its file would give them."""
    name, data = str(table), table.data
    if all(hasattr(data, part) for part in ("obs", "var", "to_df")):
        return _from_anndata(name, data, data.X is not None, options)
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame or an AnnData, not {type(data).__name__}.")
    if data.columns.empty:
        raise InputError(f"{name} is empty.")
    limits.check_shape(name, *data.shape)
    return replace(from_frame(_spelt_as_in_csv(_with_index(data), options)), separator=",")


def _spelt_as_in_csv(frame: Any, options: ReadOptions) -> Any:
    """Spell dates and truth values as they are read from the frame's CSV file.

    There, only the first column and those with a role keep `True`. Elsewhere it becomes `TRUE`.
    """
    frame, roles = frame.copy(deep=False), set(map(fold, options.roles.values()))
    for j, (name, dtype) in enumerate(frame.dtypes.items()):
        if dtype.kind in "fiu":
            continue
        column = frame.iloc[:, j]
        kind = pd.api.types.infer_dtype(column.dropna().astype(object))
        if kind == "datetime" or (kind == "boolean" and (j == 0 or fold(str(name)) in roles)):
            frame.isetitem(j, column.astype(str).where(column.notna()))
    return frame


def _parquet(source: Source) -> Any:
    from pyarrow import parquet

    with parquet.ParquetFile(source.path) as file:
        limits.check_shape(source.name, file.metadata.num_rows, file.metadata.num_columns)
        return _with_index(file.read().to_pandas(integer_object_nulls=True))


def _with_index(frame: Any) -> Any:
    """Make a frame's index its first column, unless it only numbers the rows."""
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
        return _from_anndata(source.name, data, "X" in data.file, source.options)
    finally:
        data.file.close()


def _from_anndata(name: str, data: Any, has_matrix: bool, options: ReadOptions) -> Grid:
    limits.check_shape(name, *data.shape)
    if has_matrix:
        grid = from_frame((data.to_memory() if getattr(data, "isbacked", False) else data).to_df())
    else:
        grid = _only_layer(name, data)
    sheet = from_frame(data.obs.reset_index(names="sample name", allow_duplicates=True))
    sheet.aside = dict.fromkeys(range(1, len(sheet.names)), Reason.SHEET)
    grid.add_columns(sheet, first=True)
    grid.annotations = from_frame(data.var.reset_index(names="", allow_duplicates=True))
    grid.key = None if options.id else 0
    return grid


def _only_layer(name: str, data: Any) -> Grid:
    layers = list(data.layers)
    if len(layers) != 1:
        found = f"several layers ({listed(layers)})" if layers else "no layer"
        raise InputError(f"{name} has no matrix X, and {found}: save it with the values in X.")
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


def is_binary(source: Source) -> bool:
    """Whether a file begins as one of these formats does."""
    return any(re.match(start, source.start) for start, _, _ in _READERS)


def read_binary(source: Source) -> Any:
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
