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
#: Even sparse tables compress less than this. Small contents may compress by any factor.
MAX_COMPRESSION = 500
ANY_COMPRESSION_BYTES = 200_000_000
#: The cells as read, the values that are returned, and the names.
BYTES_PER_CELL = 20


def check(name: str, amount: int, limit: int, what: str) -> None:
    """Refuse a file that has more of something than its limit."""
    if amount > limit:
        raise InputError(f"{name} is too large: the limit is {limit:,} {what}.")


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    """Refuse contents that are too large, or that expand more than any real table does."""
    check(name, unpacked, MAX_BYTES, "bytes, after decompression too")
    if unpacked > ANY_COMPRESSION_BYTES:
        check(name, unpacked // packed, MAX_COMPRESSION, "times its compressed size")


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    check(name, rows, MAX_ROWS, "rows")
    check(name, columns, MAX_COLUMNS, "columns")
    check_cells(name, rows * columns)


def most_cells() -> int:
    """Return the most cells that a table may have on this computer."""
    return min(MAX_CELLS, int(psutil.virtual_memory().total) // BYTES_PER_CELL)


def check_cells(name: str, cells: int) -> None:
    """Refuse more cells than the limit, or than can fit into this computer's memory."""
    check(name, cells, MAX_CELLS, "cells")
    check(name, cells, most_cells(), "cells with this computer's memory")


class Tally:
    """Checks a text file against the limits, block by block."""

    def __init__(self, name: str, file_size: int) -> None:
        self._name, self._file_size = name, file_size
        self._bytes = self._lines = self._open_line = self._cells = 0
        check_unpacked(name, file_size, file_size)

    def add(self, block: bytes, position: int) -> None:
        """Count a decompressed block, which ends at `position` in the file."""
        self._bytes += len(block)
        self._lines += block.count(b"\n") or block.count(b"\r")
        last = max(block.rfind(b"\n"), block.rfind(b"\r"))
        self._open_line = len(block) - last - 1 + (self._open_line if last < 0 else 0)
        check(self._name, self._open_line, MAX_LINE_BYTES, "bytes in a line")
        check(self._name, self._lines, MAX_ROWS, "rows")
        start = block[:16_384]
        self._cells += max(map(start.count, b",;\t")) * len(block) // len(start)
        if self._bytes > ANY_COMPRESSION_BYTES:
            check_unpacked(self._name, self._bytes, position)
            # Reading all of a huge file takes minutes, so its size is estimated from its start.
            # The estimate is lowered so that it refuses no table that is within the limits.
            check_cells(self._name, int(0.7 * self._cells * self._file_size / position))
