"""GEO's series matrix: probes in rows, below a sample sheet whose lines begin with `!`."""

from sgmlvq.errors import InputError
from sgmlvq.io.reading.body import read_body
from sgmlvq.io.reading.grid import Grid, text_grid
from sgmlvq.io.reading.header import Sought
from sgmlvq.io.reading.rows import Dialect
from sgmlvq.io.reading.source import Source

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_DIALECT = Dialect("\t", comment="!")


def is_series_matrix(lines: list[str]) -> bool:
    """Whether a file's first lines are those of a series matrix."""
    return any(line.rstrip("\t\n") == _BEGIN for line in lines[:-1])


def read_series_matrix(source: Source, lines: list[str], sought: Sought) -> Grid:
    """Read the values, and give the grid the descriptions of the samples as its sheet."""
    top = 1 + next(i for i, line in enumerate(lines) if line.startswith(_BEGIN))
    names, *head = _DIALECT.reader(lines[top:])
    if _END not in source.end:
        raise InputError(f"{source.path.name} is cut off: it lacks the line {_END}.")
    grid = read_body(source, _DIALECT, names, top + 1, head, sought, ".")
    grid.notes = ["Read as a GEO series matrix, whose !Sample lines can serve as sample sheet."]
    described = _DIALECT.reader(line for line in lines[:top] if line.startswith("!Sample_"))
    grid.sheet = _sheet(grid.names, [row for row in described if len(row) == len(names)])
    return grid


def _sheet(header: list[str], described: list[list[str]]) -> Grid:
    samples = len(header) - 1
    columns = [(header[0], header[1:])]
    traits: dict[str, list[str]] = {}
    for name, *cells in described:
        if "characteristics" not in name or not all(":" in cell for cell in cells if cell):
            columns.append((name.removeprefix("!"), cells))
            continue
        # Where a sample lacks a trait its others move up a line, so only the key can be trusted.
        for sample, cell in enumerate(cells):
            if cell:
                key, _, value = cell.partition(":")
                traits.setdefault(key.strip(), [""] * samples)[sample] = value
    return text_grid([*columns, *traits.items()])
