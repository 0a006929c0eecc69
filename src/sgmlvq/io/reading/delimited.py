"""The layout of a CSV or TSV file: its separator, its header and its decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.body import read_body
from sgmlvq.io.reading.cells import guess_mark, is_number
from sgmlvq.io.reading.grid import Grid
from sgmlvq.io.reading.header import Sought
from sgmlvq.io.reading.rows import Dialect
from sgmlvq.io.reading.source import Source
from sgmlvq.io.reading.top import read_top

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_NO_SEPARATOR = "\x1f"


def first_lines(source: Source) -> list[str]:
    """Return enough lines to see the layout: any comments, and then some dozens."""
    lines: list[str] = []
    size = content = 0
    with source.open() as file:
        for line in islice(file, 20_000):
            lines.append(line)
            if line.strip(" \t\n,;") and not line.startswith(("#", "%", "!")):
                size += len(line)
                content += len(line) > 1000 or size < 200_000
                if content >= 120 or (size > 200_000 and content >= 5):
                    break
    return lines


def read_delimited(source: Source, lines: list[str], sought: Sought, decimal: str | None) -> Grid:
    """Read a text table, given its first lines."""
    name = source.path.name
    declared = re.fullmatch(r'"?sep=([\t -~])"?[,;\t]*\n?', lines[0] if lines else "", re.I)
    if declared:
        lines = ["\n", *lines[1:]]
    widest = max((line.count(mark) for line in lines for mark in ",;\t"), default=0)
    limits.check(name, widest, limits.MAX_COLUMNS, "columns")
    dialect = Dialect(declared[1] if declared else _separator(lines))
    records = list(_records(lines, dialect))
    if not records:
        raise InputError(f"{name} is empty.")
    rows = [row for _, row in records]
    names, start, notes, sheet = read_top(rows, sought)
    body = rows[start:]
    skip = records[start - 1][0] if start else records[0][0] - 1
    if dialect.separator in _SEPARATORS and dialect.separator != ",":
        notes.append(f"Fields are separated by {_SEPARATORS[dialect.separator]}.")
    if _lacks_corner(names, body):
        names = ["", *names]
        notes.append("The header is one field short, as R writes it: the first column names rows.")
    whole = [row for row in body if len(row) >= len(names) - 1]
    mark = decimal or guess_mark(whole, "," if dialect.separator == ";" else ".")
    grid = read_body(source, dialect, names, skip, whole, sought, mark)
    grid.notes[:0], grid.sheet = notes, sheet
    return grid


def _records(lines: list[str], dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not empty, each with the number of its last line."""
    # A quotation mark in a comment opens no field.
    reader = dialect.reader(line.replace('"', "") if line[0] == "#" else line for line in lines)
    for row in reader:
        if any(map(str.strip, row)):
            yield reader.line_num, row


def _separator(lines: list[str]) -> str:
    """Choose the separator under which most lines have the same number of fields."""
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines[:-3] if not line.startswith("#")] + lines[-3:]
    if len(lines) > 1 and "," not in lines[0] and all(is_number(line) for line in lines[1:]):
        # One column, perhaps with decimal commas.
        return "\t"
    agreeing: dict[str, int] = {}
    for separator in _SEPARATORS:
        if separator == " " and max(agreeing.values(), default=0) > max(1, len(lines) / 2):
            break
        agreeing[separator] = _agreeing(lines, separator)
    if agreeing.get(" ", 0) < max(2, 0.7 * len(lines)):
        agreeing.pop(" ", None)
    best = max(agreeing, key=agreeing.__getitem__)
    return best if agreeing[best] else _NO_SEPARATOR


def _agreeing(lines: list[str], separator: str) -> int:
    if not any(separator in line for line in lines):
        return 0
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
