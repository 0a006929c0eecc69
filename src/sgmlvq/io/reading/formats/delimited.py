"""CSV and TSV files: their separator, their header and their decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.cells import is_number
from sgmlvq.io.reading.formats.header import read_header
from sgmlvq.io.reading.formats.rows import Dialect, read_rows
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_NO_SEPARATOR = "\x1f"


def is_delimited(source: Source) -> bool:
    """Accept any file, since this format is tried last."""
    return True


def read_delimited(source: Source) -> Grid:
    """Read a text table."""
    lines = source.head
    declared = re.fullmatch(r'"?sep=([\t !#-~])"?[,;\t]*\n?', lines[0] if lines else "", re.I)
    if declared:
        lines = ["\n", *lines[1:]]
    widest = max((line.count(mark) for line in lines for mark in ",;\t"), default=0)
    limits.check(source.name, widest, limits.MAX_COLUMNS, "columns")
    dialect = Dialect(declared[1] if declared else _separator(lines))
    records = list(_records(lines, dialect))
    if not records:
        raise InputError(f"{source.name} is empty.")
    header = read_header([row for _, row in records], source)
    names, body = header.names, [row for _, row in records[header.start :]]
    skip = records[header.start - 1][0] if header.start else records[0][0] - 1
    if dialect.separator in _SEPARATORS and dialect.separator != ",":
        header.notes.append(f"Fields are separated by {_SEPARATORS[dialect.separator]}.")
    if _lacks_corner(names, body):
        names = ["", *names]
        header.notes.append(
            "The header is one field short, as R writes it: the first column names the rows."
        )
    body = [row for row in body if len(row) >= len(names) - 1]
    mark = source.decimal_mark(body, dialect.separator)
    del records, body  # In a wide table even these few rows take much memory.
    return header.describe(read_rows(source, dialect, names, skip, mark))


def _records(lines: list[str], dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not empty, each with the number of its last line."""
    # A quotation mark in a comment opens no field.
    reader = dialect.reader(line.replace('"', "") if line[0] == "#" else line for line in lines)
    for row in reader:
        if any(map(str.strip, row)):
            yield reader.line_num, row


def _separator(lines: list[str]) -> str:
    """Choose the separator under which most lines have the same number of fields.

    `csv.Sniffer` is misled by titles above the header and by decimal commas.
    """
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines[:-3] if not line.startswith("#")] + lines[-3:]
    if len(lines) > 1 and "," not in lines[0] and all(is_number(line) for line in lines[1:]):
        return "\t"  # There is one column, perhaps with decimal commas.
    agreeing = {separator: _agreeing(lines, separator) for separator in "\t;,|"}
    unclear = max(agreeing.values()) <= max(1, len(lines) / 2)
    if unclear and (count := _agreeing(lines, " ")) >= max(2, 0.7 * len(lines)):
        agreeing[" "] = count
    best = max(agreeing, key=agreeing.__getitem__)
    return best if agreeing[best] else _NO_SEPARATOR


def _agreeing(lines: list[str], separator: str) -> int:
    try:
        widths = Counter(len(row) for _, row in _records(lines, Dialect(separator)))
    except csv.Error:
        return 0
    return max((count for width, count in widths.items() if width > 1), default=0)


def _lacks_corner(names: list[str], body: list[list[str]]) -> bool:
    """Whether rows have one field more than the header, and begin with a name of their own."""
    longer = [row for row in body if len(row) == len(names) + 1]
    return (
        len(longer) > len(body) / 2
        and any(row[-1].strip() for row in longer)
        and len({row[0] for row in longer}) == len(longer)
    )
