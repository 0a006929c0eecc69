"""SomaScan's ADAT format: a row for each sample, below rows that describe the aptamers."""

from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats.rows import Dialect, read_rows
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, Reason, from_rows

_DIALECT = Dialect("\t", quote="\x1d")  # The format has no quoting.


def is_adat(source: Source) -> bool:
    """Whether the file begins with an ADAT header, perhaps after a checksum."""
    return any(line.startswith("^HEADER") for line in source.head[:3])


def read_adat(source: Source) -> Grid:
    """Read the aptamers as features, named by SeqId, and the other columns as sample sheet."""
    skip = source.find_line("^TABLE_BEGIN") + 1
    rows = list(_DIALECT.reader(source.lines(skip, 100)))
    first = rows[0].index("SeqId") if rows and "SeqId" in rows[0] else 0
    top = next((i for i, row in enumerate(rows) if any(row[:first])), 0)
    if not top:
        raise InputError(f"The ADAT file {source.name} is cut off or damaged: it has no SeqId row.")
    names = [*(rows[top] + [""] * first)[:first], "", *rows[0][first + 1 :]]
    grid = read_rows(source, _DIALECT, names, skip + top + 1, ".")
    grid.aside = dict.fromkeys(range(first), Reason.SHEET)
    described = [row[first:] for row in rows[:top] if len(row) == len(names)] or [["SeqId"]]
    titles, *cells = zip(*described, strict=True)
    grid.annotations = from_rows(titles, cells)
    if "SampleId" in names and not source.options.id:
        grid.key = names.index("SampleId")
    return grid
