"""Excel and OpenDocument workbooks."""

import re
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.cells import guess_mark, is_number, number_text
from sgmlvq.io.reading.grid import Grid, blank_grid
from sgmlvq.io.reading.header import Sought
from sgmlvq.io.reading.top import read_top
from sgmlvq.names import Index, fold, listed

_HEAD = 60
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def is_workbook(path: Path) -> bool:
    """Whether a file begins as a workbook does, whatever its name."""
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_workbook(path: Path, options: ReadOptions, sought: Sought) -> Grid:
    """Read the worksheet that was asked for, or else the one that holds the label."""
    try:
        _check_size(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        title, sheet = _choose(path, book, options, sought)
        rows = sheet.to_python(skip_empty_area=False)
    except (InputError, KeyboardInterrupt):
        raise
    # The parser is written in Rust, and its panics are no ordinary exceptions.
    except BaseException as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook: it is cut off, damaged, protected by a "
            "password, or another kind of archive."
        ) from error
    grid = _grid(path, rows, sought, options.decimal)
    if len(book.sheet_names) > 1:
        grid.notes.insert(0, f"Read the worksheet {title!r}; --worksheet chooses another.")
    return grid


def _check_size(path: Path) -> None:
    limits.check(path.name, path.stat().st_size, limits.MAX_WORKBOOK_BYTES, "bytes in a workbook")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        limits.check(path.name, size, limits.MAX_WORKBOOK_BYTES, "bytes in an unpacked workbook")
        limits.check_unpacked(path.name, size, path.stat().st_size)
        for name in archive.namelist():
            with archive.open(name) as part:
                extent = _EXTENT.search(part.read(4096))
            # The parser holds the whole rectangle, however few of its cells are filled.
            if extent:
                columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(extent[1])))
                cells = columns * int(extent[2])
                limits.check(path.name, cells, limits.MAX_WORKBOOK_CELLS, "cells in a worksheet")


def _choose(path: Path, book: Any, options: ReadOptions, sought: Sought) -> tuple[str, Any]:
    titles = book.sheet_names
    if options.worksheet is not None:
        titles = [titles[Index(titles, "worksheet").find(options.worksheet, "--worksheet")]]
    sheets = {title: book.get_sheet_by_name(title) for title in titles}
    if len(sheets) > 1:
        holding = [title for title in titles if _holds(sheets[title], options.label)]
        if options.samples is not None:
            # The worksheet with the label is then the sample sheet.
            titles = [title for title in titles if title not in holding] or titles
        elif holding:
            titles = holding
        if sought.features:
            most = {t: len(sought.features & _edges(sheets[t])) for t in titles}
            titles = [title for title in titles if most[title] == max(most.values())]
        if len(titles) > 1 and (sought.features or titles == holding):
            raise InputError(
                f"The worksheets {listed(titles)} of {path.name} could each be the table: choose "
                "one with --worksheet."
            )
    title = max(titles, key=lambda title: sheets[title].height * sheets[title].width)
    return title, sheets[title]


def _holds(sheet: Any, label: str | None) -> bool:
    """Whether the label heads a column or a row, rather than being mentioned in some notes."""
    if label is None or sheet.width < 2 or sheet.height < 2:
        return False
    rows = [list(map(_text, row)) for row in sheet.to_python(nrows=_HEAD)]
    rows = [row for row in rows if any(row)]
    if not rows:
        return False
    top = read_top(rows, Sought(roles=frozenset({fold(label)})))
    header = top.sheet.names if top.sheet else top.names
    # A legend lists the label in its first column too, but has no numbers beside it.
    numeric = any(is_number(cell) for row in rows for cell in row[1:20])
    return bool(Index([*header, *(row[0] for row in rows if numeric)]).matches(label))


def _edges(sheet: Any) -> set[str]:
    """Return the folded texts of the first rows and columns, where names stand."""
    rows = sheet.to_python()
    cells = (cell for i, row in enumerate(rows) for cell in (row if i < _HEAD else row[:3]))
    return {fold(cell) for cell in cells if isinstance(cell, str)}


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return number_text(cell)
    return str(cell).upper() if isinstance(cell, bool) else str(cell).strip()


def _grid(path: Path, rows: list[list[Any]], sought: Sought, decimal: str | None) -> Grid:
    filled = (i for i, row in enumerate(rows) if any(map(_text, row)))
    used = list(islice(filled, _HEAD))
    if not used:
        raise InputError(f"The worksheet of {path.name} is empty.")
    margin = min(next(j for j, cell in enumerate(rows[i]) if _text(cell)) for i in used)
    head = [list(map(_text, rows[i][margin:])) for i in used]
    names, first, notes, sheet = read_top(head, sought)
    start = used[first - 1] + 1 if first else used[0]
    grid = blank_grid(names, len(rows) - start)
    grid.lines += start
    grid.notes, grid.sheet = notes, sheet
    cells = np.array(rows, dtype=object)[start:, margin:]
    numeric = np.array([[type(cell) in (float, int) for cell in row] for row in cells], dtype=bool)
    numeric = numeric.reshape(cells.shape)
    grid.numbers[:] = np.where(numeric, cells, np.nan)
    which, distinct = pd.factorize(cells[~numeric])
    grid.codes[~numeric] = grid.store([_text(cell) for cell in distinct])[which]
    typed = np.where(numeric[:_HEAD], "", cells[:_HEAD])
    grid.decimal = decimal or guess_mark([list(map(_text, row)) for row in typed], ".")
    return grid
