"""Limits on size, checked before a table is held in memory."""

import psutil

from sgmlvq.errors import InputError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000_000
MAX_CELLS = 2_000_000_000
MAX_BYTES = 40_000_000_000
MAX_LINE_BYTES = 32_000_000
MAX_WORKBOOK_BYTES = 2_000_000_000
MAX_WORKBOOK_CELLS = 50_000_000
#: Even sparse tables shrink less than this; smaller contents may shrink as they like.
MAX_COMPRESSION = 500
ANY_COMPRESSION_BYTES = 200_000_000
#: The cells as read, their codes, and the values that are returned.
BYTES_PER_CELL = 20


def check(name: str, amount: int, limit: int, what: str) -> None:
    """Refuse a file that has more of something than its limit."""
    if amount > limit:
        raise InputError(f"{name} is too large: the limit is {limit:,} {what}.")


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    """Refuse contents that are too large, or that grow from their file as no real table does."""
    check(name, unpacked, MAX_BYTES, "bytes, after decompression too")
    if unpacked > ANY_COMPRESSION_BYTES:
        check(name, unpacked // packed, MAX_COMPRESSION, "times its compressed size")


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    check(name, rows, MAX_ROWS, "rows")
    check(name, columns, MAX_COLUMNS, "columns")
    check_cells(name, rows * columns)


def check_cells(name: str, cells: int) -> None:
    """Refuse more cells than the limit, or than can fit into this computer's memory."""
    check(name, cells, MAX_CELLS, "cells")
    fitting = psutil.virtual_memory().total // BYTES_PER_CELL
    check(name, cells, fitting, "cells with this computer's memory")
