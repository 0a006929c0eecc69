"""SPSS and Stata files, whose columns hold codes, and may have a label for each code."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, Reason, from_frame
from sgmlvq.names import listed

#: By column, the label of each code.
Labels = Mapping[str, Mapping[Any, str]]

_SPSS_EPOCH = np.datetime64("1582-10-14")
_SPSS_DATE = re.compile(r"[AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR")
_SPSS_TIME = re.compile(r"[DM]?TIME")
_STATA_7 = 110


def read_spss(source: Source) -> Grid:
    """Read an SPSS file. Its dates and times are set aside."""
    import pyreadstat

    _, header = pyreadstat.read_sav(str(source.path), metadataonly=True)
    # Some programs leave the number of rows out of the header.
    limits.check_shape(source.name, header.number_rows or 0, header.number_columns or 0)
    # Python's own types cannot hold all of SPSS's dates, nor a time of more than 24 hours.
    codes, header = pyreadstat.read_sav(str(source.path), disable_datetime_conversion=True)
    formats = header.original_variable_types
    dates = [name for name in codes if _SPSS_DATE.match(formats[name] or "")]
    times = [name for name in codes if _SPSS_TIME.match(formats[name] or "")]
    for name in dates:
        moments = _SPSS_EPOCH + codes[name].to_numpy(float).astype("timedelta64[s]")
        codes[name] = np.where(np.isnat(moments), "", np.datetime_as_string(moments, "auto"))
    grid = _with_labels(codes, header.variable_value_labels)
    grid.aside = {codes.columns.get_loc(name): Reason.DATE for name in dates + times}
    return grid


def read_stata(source: Source) -> Grid:
    """Read a Stata file."""
    if source.start[0] == _STATA_7 and pd.__version__.startswith("2."):
        raise InputError(
            f"{source.name} is in the format of Stata 7, which R's `foreign` writes by default, "
            "and which needs pandas 3: upgrade pandas, or use write.dta(..., version = 10)."
        )
    # A file that was unpacked from an archive need not be named for its contents.
    with pd.read_stata(source.path, iterator=True, compression=None) as file:
        # pandas does not tell the number of rows, so reading stops one row past the limit.
        columns = len(file.variable_labels())
        limits.check_shape(source.name, 1, columns)
        most = min(limits.MAX_ROWS, limits.most_cells() // max(columns, 1))
        codes = file.read(most + 1, convert_categoricals=False)
        sets = file.value_labels()
    limits.check_shape(source.name, *codes.shape)
    labels = _stata_labels(source, codes, sets) if sets else {}
    # Before format 118 a file does not say its encoding, and pandas reads it as Latin-1.
    if (encoding := source.options.encoding) and not re.search(rb"<release>1(?!17)", source.start):

        def decoded(cell: Any) -> Any:
            return cell.encode("latin-1").decode(encoding) if isinstance(cell, str) else cell

        codes = codes.apply(lambda cells: cells.map(decoded) if cells.dtype.kind == "O" else cells)
        codes = codes.rename(columns=decoded)
        labels = {decoded(n): {k: decoded(text) for k, text in labels[n].items()} for n in labels}
    return _with_labels(codes, labels)


def _stata_labels(source: Source, codes: Any, sets: Labels) -> Labels:
    """Return each column's labels. pandas tells which set a column has only by applying it."""
    # It refuses to apply a set in which a label repeats, so such a set is found by its name.
    labels = {
        name: own
        for name, own in sets.items()
        if name in codes and len(set(own.values())) < len(own)
    }
    others = [name for name in codes if name not in labels]
    try:
        applied = pd.read_stata(source.path, columns=others, compression=None)
    except ValueError as error:
        raise InputError(
            f"{source.name} gives one value label to several codes, in a set of labels that is "
            "not named after its column: give each code its own label, or export the file as CSV."
        ) from error
    for name in applied.select_dtypes("category"):
        pairs = zip(codes[name], applied[name], strict=True)
        labels[name] = {code: label for code, label in pairs if isinstance(label, str)}
    return labels


def _with_labels(codes: Any, labels: Labels) -> Grid:
    """Return a grid whose labelled cells hold both their code and their label.

    A column is a category if the labels cover all of its values, and otherwise holds the codes.
    """
    shown = codes.copy(deep=False)
    used = {}
    for name, own in labels.items():
        used[name] = {code: own[code] for code in codes[name].dropna().unique() if code in own}
        shown[name] = pd.Series([own.get(code, code) for code in codes[name]], dtype=object)
    grid = from_frame(shown)
    for name in filter(used.get, used):
        is_numeric = codes[name].dtype.kind in "fiu"
        if is_numeric:
            grid.numbers[:, codes.columns.get_loc(name)] = codes[name]
        if len(used[name]) == codes[name].nunique():
            grid.categorical.add(name)
        elif is_numeric:
            grid.partly_labelled.add(name)
    if partly := sorted(grid.partly_labelled):
        grid.notes.append(f"Only some values have a label, so the codes count in {listed(partly)}.")
    return grid
