"""Binary formats that their own libraries read: Parquet, AnnData's h5ad, SPSS and Stata."""

import re
import warnings
from typing import Any

import pandas as pd

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, Reason, from_frame


def _parquet(source: Source) -> Any:
    from pyarrow import parquet

    with parquet.ParquetFile(source.path) as file:
        limits.check_shape(source.name, file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    unnamed = frame.index.names == [None]
    if unnamed and frame.index.dtype.kind == "i":  # pandas' row numbers
        return frame
    return frame.reset_index(names="" if unnamed else None, allow_duplicates=True)


def _h5ad(source: Source) -> Grid:
    import anndata

    backed = anndata.read_h5ad(source.path, backed="r")
    try:
        limits.check_shape(source.name, *backed.shape)
        data = backed.to_memory()
    finally:
        backed.file.close()
    grid = from_frame(data.to_df())
    sheet = from_frame(data.obs.reset_index(names="sample name", allow_duplicates=True))
    sheet.aside = dict.fromkeys(range(1, len(sheet.names)), Reason.SHEET)
    grid.add_columns(sheet, first=True)
    grid.annotations = from_frame(data.var.reset_index(names="", allow_duplicates=True))
    grid.key = None if source.options.id else 0
    return grid


def _spss(source: Source) -> Any:
    import pyreadstat

    _, header = pyreadstat.read_sav(str(source.path), metadataonly=True)
    # Some programs leave the number of rows out of the header.
    limits.check_shape(source.name, header.number_rows or 0, header.number_columns or 0)
    return _labelled(pd.read_spss(source.path))


def _stata(source: Source) -> Any:
    # A file that was unpacked from an archive still has a name that ends in `.zip`.
    with pd.read_stata(source.path, iterator=True, compression=None) as file:
        # pandas does not tell the number of rows, so reading stops one row past the limit.
        columns = len(file.variable_labels())
        limits.check_shape(source.name, 1, columns)
        frame = file.read(min(limits.MAX_ROWS, limits.most_cells() // max(columns, 1)) + 1)
    limits.check_shape(source.name, *frame.shape)
    return _labelled(frame)


def _labelled(frame: Any) -> Any:
    """Undo the categorical type of columns in which only some values, such as 999, are labelled."""
    partly = [
        name
        for name, column in frame.select_dtypes("category").items()
        if not all(isinstance(level, str) for level in column.cat.categories)
    ]
    return frame.astype(dict.fromkeys(partly, object))


#: How a file begins, the name of its format, and its reader.
_READERS = (
    (rb"PAR1[\0-\x1f]", "Parquet", _parquet),
    (rb"\x89HDF", "h5ad", _h5ad),
    (rb"\$FL[23]", "SPSS", _spss),
    (rb"<stata_dta>|[f-s][\x01\x02]\x01\x00", "Stata", _stata),
)


def recognises(source: Source) -> bool:
    """Whether a file begins as one of these formats does."""
    return any(re.match(start, source.start) for start, _, _ in _READERS)


def read(source: Source) -> Any:
    """Return the file as a DataFrame, or as a grid if it has a sample sheet of its own."""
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
