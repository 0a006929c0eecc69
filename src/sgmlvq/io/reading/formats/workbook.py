"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineWorkbook

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.cells import cell_text, is_number
from sgmlvq.io.reading.formats.header import read_header
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, from_rows
from sgmlvq.names import Index, fold, listed

_HEAD = 60
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb'<c\b[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</c>)')


def is_workbook(source: Source) -> bool:
    """Whether a file begins as a workbook does."""
    return source.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(source: Source) -> Grid:
    """Read the worksheet that was asked for, or else the one that holds the label."""
    try:
        _check_size(source)
        with source.path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        title, sheet = _choose(source, book)
        rows = sheet.to_python(skip_empty_area=False)
    except (InputError, KeyboardInterrupt):
        raise
    # The parser is written in Rust, and its panics are no ordinary exceptions.
    except BaseException as error:
        raise InputError(
            f"{source.name} cannot be opened as a workbook: it is cut off, damaged, protected by a "
            "password, or another kind of archive."
        ) from error
    grid = _grid(source, rows)
    grid.worksheet = title
    if len(book.sheet_names) > 1:
        grid.notes.insert(0, f"Read the worksheet {title!r}; --worksheet chooses another.")
    return grid


def _check_size(source: Source) -> None:
    path = source.path
    limits.check(source.name, path.stat().st_size, limits.MAX_WORKBOOK_BYTES, "bytes in a workbook")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        limits.check(source.name, size, limits.MAX_WORKBOOK_BYTES, "bytes in an unpacked workbook")
        limits.check_unpacked(source.name, size, path.stat().st_size)
        for name in archive.namelist():
            with archive.open(name) as part:
                # The parser holds the whole rectangle, however few of its cells are filled.
                cells = _area(_EXTENT.findall(part.read(4096)))
                if cells > limits.MAX_WORKBOOK_CELLS:
                    # The declared extent also counts cells that are only formatted.
                    part.seek(0)
                    cells = _area(_filled_cells(part)) or cells
            limits.check(source.name, cells, limits.MAX_WORKBOOK_CELLS, "cells in a worksheet")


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


def _choose(source: Source, book: Any) -> tuple[str, Any]:
    titles, options = book.sheet_names, source.options
    if options.worksheet is not None:
        titles = [titles[Index(titles, "worksheet").find(options.worksheet, "--worksheet")]]
    sheets = {title: book.get_sheet_by_name(title) for title in titles}
    if len(sheets) > 1:
        holding = [title for title in titles if _holds_label(sheets[title], source)]
        if options.sheets:
            # The worksheet with the label is then the sample sheet.
            titles = [title for title in titles if title not in holding] or titles
        elif holding:
            titles = holding
        if source.features:
            most = {t: len(source.features & _edges(sheets[t])) for t in titles}
            titles = [title for title in titles if most[title] == max(most.values())]
        if len(titles) > 1 and (source.features or titles == holding):
            raise InputError(
                f"The worksheets {listed(titles)} of {source.name} could each be the table: choose "
                "one with --worksheet."
            )
    title = max(titles, key=lambda title: sheets[title].height * sheets[title].width)
    return title, sheets[title]


def _holds_label(sheet: Any, source: Source) -> bool:
    """Whether the label heads a column or a row, rather than being mentioned in some notes."""
    label = source.options.label
    if label is None or sheet.width < 2 or sheet.height < 2:
        return False
    rows = [list(map(cell_text, row)) for row in sheet.to_python(nrows=_HEAD)]
    rows = [row for row in rows if any(row)]
    if not rows:
        return False
    top = read_header(rows, source)
    header = top.sheet.names if top.sheet else top.names
    # A legend lists the label in its first column too, but has no numbers beside it.
    numeric = any(is_number(cell) for row in rows for cell in row[1:20])
    return bool(Index([*header, *(row[0] for row in rows if numeric)]).matches(label))


def _edges(sheet: Any) -> set[str]:
    """Return the folded texts of the first rows and columns, where names stand."""
    rows = sheet.to_python()
    cells = (cell for i, row in enumerate(rows) for cell in (row if i < _HEAD else row[:3]))
    return {fold(cell) for cell in cells if isinstance(cell, str)}


def _grid(source: Source, rows: list[list[Any]]) -> Grid:
    used = list(islice((i for i, row in enumerate(rows) if any(map(cell_text, row))), _HEAD))
    if not used:
        raise InputError(f"The worksheet of {source.name} is empty.")
    margin = min(next(j for j, cell in enumerate(rows[i]) if cell_text(cell)) for i in used)
    header = read_header([list(map(cell_text, rows[i][margin:])) for i in used], source)
    start = used[header.start - 1] + 1 if header.start else used[0]
    body = [row[margin:] for row in rows[start:]]
    grid = header.describe(from_rows(header.names, body))
    grid.lines += start
    # Only numbers that were typed as text show a decimal mark.
    typed = [[cell if isinstance(cell, str) else "" for cell in row] for row in body[:_HEAD]]
    grid.decimal = source.decimal_mark(typed, "")
    return grid
