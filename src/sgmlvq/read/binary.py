"""What other libraries read or hold: workbooks, SPSS, Stata, Parquet, h5ad and frames."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook

from sgmlvq.errors import InputError
from sgmlvq.names import counted, fold, listed
from sgmlvq.options import ReadOptions
from sgmlvq.read.cells import cell_text, is_number
from sgmlvq.read.grid import (
    MAX_ROWS,
    MAX_WORKBOOK_BYTES,
    MAX_WORKBOOK_CELLS,
    Grid,
    Reason,
    check,
    check_shape,
    check_unpacked,
    from_frame,
    from_rows,
    most_cells,
)
from sgmlvq.read.sections import Contents, choose, chosen_note
from sgmlvq.read.source import InMemory, Source
from sgmlvq.read.text import read_header

_HEAD = 100
_HIDDEN = re.compile(rb'<row\b[^>]*\bhidden="(?:1|true)"')
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb'<c\b[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</c>)')


def is_workbook(source: Source) -> bool:
    """Whether a file begins as a workbook does."""
    return source.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(source: Source) -> Grid:
    """Read the worksheet that was asked for, or else the one with the named columns."""
    try:
        _check_size(source)
        with source.path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        titles, sheet_of = book.sheet_names, cache(book.get_sheet_by_name)
        title = choose(source, titles, lambda title: _contents(source, sheet_of(title)))
        sheet, hidden = sheet_of(title), _hidden_rows(source, title)
        rows = sheet.to_python(skip_empty_area=False)
    except (InputError, KeyboardInterrupt):
        raise
    # The parser is written in Rust, and its panics are no ordinary exceptions.
    except BaseException as error:
        raise InputError(
            f"{source.name} cannot be opened as a workbook: it is cut off, damaged, protected by a "
            "password, or another kind of archive."
        ) from error
    grid = _grid(source, rows, sheet.merged_cell_ranges or ())
    grid.worksheet = title
    grid.notes[:0] = chosen_note(title, titles, "worksheet")
    if hidden:
        grid.notes.append(
            f"The worksheet hides {counted(hidden, 'row')}, which were read like the others. To "
            "leave samples out, delete their rows or use --where."
        )
    return grid


def _check_size(source: Source) -> None:
    path = source.path
    check(source.name, path.stat().st_size, MAX_WORKBOOK_BYTES, "bytes in a workbook")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        check(source.name, size, MAX_WORKBOOK_BYTES, "bytes in an unpacked workbook")
        check_unpacked(source.name, size, path.stat().st_size)
        for name in archive.namelist():
            with archive.open(name) as part:
                # The parser holds the whole rectangle, however few of its cells are filled.
                cells = _area(_EXTENT.findall(part.read(4096)))
                if cells > MAX_WORKBOOK_CELLS:
                    # The declared extent also counts cells that are only formatted.
                    part.seek(0)
                    cells = _area(_filled_cells(part)) or cells
            check(source.name, cells, MAX_WORKBOOK_CELLS, "cells in a worksheet")


def _filled_cells(part: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yield the column and row of each cell of a worksheet that has content."""
    block = b""
    while more := part.read(1 << 20):
        block = block[-1000:] + more
        yield from _FILLED.findall(block)


def _area(cells: Iterable[tuple[bytes, bytes]]) -> int:
    """Return the size of the rectangle from A1 that holds these cells."""
    width = height = 0
    for letters, row in cells:
        width = max(width, sum((c - 64) * 26**i for i, c in enumerate(reversed(letters))))
        height = max(height, int(row))
    return width * height


def _contents(source: Source, sheet: Any) -> Contents:
    """Return the names that head a worksheet's columns or rows, and not those in its notes."""
    rows = sheet.to_python()
    head = [row for row in (list(map(cell_text, row)) for row in rows[:_HEAD]) if any(row)]
    if not head or sheet.width < 2 or sheet.height < 2:
        return Contents([], 0)
    top = read_header(head, source)
    names = [*top.names, *(top.sheet.names if top.sheet else ())]
    # A legend lists the label in its first column too, but has no numbers beside it.
    if any(is_number(cell) for row in head for cell in row[1:20]):
        names += [cell for row in rows for cell in row[: 3 if source.features else 1]]
    return Contents([name for name in names if isinstance(name, str)], sheet.height * sheet.width)


def _hidden_rows(source: Source, title: str) -> int:
    """Count the rows that an .xlsx worksheet hides. Its parser does not tell."""
    if not zipfile.is_zipfile(source.path):
        return 0
    with zipfile.ZipFile(source.path) as archive, suppress(KeyError, StopIteration):
        book, links = (
            ElementTree.fromstring(archive.read(f"xl/{name}"))
            for name in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == title)
        link = next(each for each in links if each.get("Id") in sheet.attrib.values())
        part = archive.read("xl/" + link.attrib["Target"].removeprefix("/xl/"))
        return len(_HIDDEN.findall(part))
    return 0


def _grid(source: Source, rows: list[list[Any]], merged: Iterable[Any]) -> Grid:
    used = list(islice((i for i, row in enumerate(rows) if any(map(cell_text, row))), _HEAD))
    if not used:
        raise InputError(f"The worksheet of {source.name} is empty.")
    margin = min(next(j for j, cell in enumerate(rows[i]) if cell_text(cell)) for i in used)
    header = read_header([list(map(cell_text, rows[i][margin:])) for i in used], source)
    start = used[header.start - 1] + 1 if header.start else used[0]
    # Of cells that were merged downwards, only the first holds the value that all of them show.
    for (top, left), (bottom, right) in merged:
        if top >= start and left == right and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    body = [row[margin:] for row in rows[start:]]
    grid = header.describe(from_rows(header.names, body))
    grid.lines += start
    # Only numbers that were typed as text show a decimal mark.
    typed = [[cell if isinstance(cell, str) else "" for cell in row] for row in body[:_HEAD]]
    grid.decimal = source.decimal_mark(typed, "")
    return grid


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
    check_shape(source.name, header.number_rows or 0, header.number_columns or 0)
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
        check_shape(source.name, 1, columns)
        most = min(MAX_ROWS, most_cells() // max(columns, 1))
        codes = file.read(most + 1, convert_categoricals=False)
        sets = file.value_labels()
    check_shape(source.name, *codes.shape)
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


def read_in_memory(table: InMemory, options: ReadOptions) -> Grid:
    """Return the cells of a DataFrame or an AnnData, as its file would give them."""
    name, data = str(table), table.data
    if all(hasattr(data, part) for part in ("obs", "var", "to_df")):
        return _from_anndata(name, data, data.X is not None, options)
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame or an AnnData, not {type(data).__name__}.")
    if data.columns.empty:
        raise InputError(f"{name} is empty.")
    check_shape(name, *data.shape)
    frame = _with_index(data)
    grid = replace(from_frame(_spelt_as_in_csv(frame, options)), separator=",")
    worded = (j for j, dtype in enumerate(frame.dtypes) if dtype.kind not in "fiub")
    grid.worded = {grid.names[j] for j in worded if _holds_strings(frame.iloc[:, j])}
    return _with_index_aside(grid, frame.shape[1] - data.shape[1])


def _holds_strings(column: Any) -> bool:
    return bool(pd.api.types.infer_dtype(column.dropna().astype(object)) == "string")


def _with_index_aside(grid: Grid, levels: int) -> Grid:
    """Keep the first columns, which were a frame's index, from being features."""
    grid.aside = dict.fromkeys(range(levels), Reason.INDEX)
    return grid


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
        check_shape(source.name, file.metadata.num_rows, file.metadata.num_columns)
        data = file.read().to_pandas(integer_object_nulls=True)
    frame = _with_index(data)
    return _with_index_aside(from_frame(frame), frame.shape[1] - data.shape[1])


def _with_index(frame: Any) -> Any:
    """Make a frame's index its first column, unless it only numbers the rows."""
    # Grouping leaves its key in the index, beside the column of that name.
    if repeated := [name for name in frame.index.names if name is not None and name in frame]:
        frame = frame.reset_index(
            repeated if frame.index.nlevels > len(repeated) else None, drop=True
        )
    unnamed = frame.index.names == [None]
    if unnamed and frame.index.dtype.kind == "i" and _has_row_numbers(frame):
        return frame
    # Copying joins the columns' blocks, without which pandas warns of a fragmented frame.
    return frame.copy().reset_index(names="" if unnamed else None, allow_duplicates=True)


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
    check_shape(name, *data.shape)
    if has_matrix:
        grid = from_frame((data.to_memory() if getattr(data, "isbacked", False) else data).to_df())
        others = [
            *(["raw"] if getattr(data, "raw", None) is not None else []),
            *filter(None, data.layers),
        ]
        if others:
            grid.notes.append(f"Read the matrix X, and not {listed(others)}.")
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
            "run pip install '.[formats]' in a clone of sgmlvq."
        ) from error
    except InputError:
        raise
    except Exception as error:  # Each library has errors of its own.
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise InputError(f"{source.name} cannot be read as {kind}: {cause}.") from error
