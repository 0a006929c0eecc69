"""GEO's series matrix: probes in rows, below a sample sheet whose lines begin with `!`."""

from collections import Counter

from sgmlvq.io.reading.formats.rows import Dialect, read_rows
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, from_rows
from sgmlvq.names import tell_apart

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_DIALECT = Dialect("\t", comment="!")


def is_geo(source: Source) -> bool:
    """Whether a file's first lines are those of a series matrix."""
    return any(line.rstrip("\t\n") == _BEGIN for line in source.head[:-1])


def read_geo(source: Source) -> Grid:
    """Read the values, with the descriptions of the samples as their sample sheet."""
    top = 1 + next(i for i, line in enumerate(source.head) if line.startswith(_BEGIN))
    names = next(_DIALECT.reader(source.head[top:]))
    grid = read_rows(source, _DIALECT, names, top + 1, ".", _END)
    grid.notes = ["Read as a GEO series matrix, whose !Sample lines can serve as sample sheet."]
    described = _DIALECT.reader(line for line in source.head[:top] if line.startswith("!Sample_"))
    grid.sheet = _sheet(grid.names, [row for row in described if len(row) == len(names)])
    grid.sample_columns = range(1, len(names))
    return grid


def _sheet(header: list[str], described: list[list[str]]) -> Grid:
    columns = [(header[0], header[1:])]
    traits: dict[tuple[str, str, int], list[str]] = {}
    seen = Counter[tuple[str, str, int]]()
    for name, *cells in described:
        if "characteristics" not in name or not all(":" in cell for cell in cells if cell):
            columns.append((name.removeprefix("!"), cells))
            continue
        # Where a sample lacks a trait its others move up a line, so only the key can be trusted.
        for sample, cell in enumerate(cells):
            if cell:
                key, _, value = cell.partition(":")
                trait = key.strip(), name.rpartition("_")[2]
                seen[*trait, sample] += 1  # A trait that a sample has twice gets two columns.
                traits.setdefault((*trait, seen[*trait, sample]), [""] * len(cells))[sample] = value
    channels = Counter(key for key, _, turn in traits if turn == 1)
    for (key, channel, _), cells in traits.items():
        columns.append((f"{key} ({channel})" if channels[key] > 1 else key, cells))
    names, texts = zip(*columns, strict=True)
    return from_rows(tell_apart(names)[0], list(zip(*texts, strict=True)))
