"""The Broad Institute's GCT format, whose second line counts the rows and columns of each kind."""

import re

import numpy as np

from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats.rows import Dialect, read_rows
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, from_rows


def is_gct(source: Source) -> bool:
    """Whether the first line is a GCT version."""
    return re.fullmatch(r"#1\.[23][\s,]*", "".join(source.head[:1])) is not None


def read_gct(source: Source) -> Grid:
    """Read the values, with the rows of metadata as their sample sheet."""
    counts = [int(count) for count in re.findall(r"\d{1,7}", "".join(source.head[1:2]))]
    if len(counts) not in (2, 4):
        raise InputError(f"The second line of the GCT file {source.name} must give its size.")
    n_features, n_samples, n_annotations, n_metadata = [*counts, 1, 0][:4]
    dialect = Dialect("," if "," in source.head[1] else "\t")
    names, *metadata = list(dialect.reader(source.lines(2, 1 + n_metadata))) or [[]]
    grid = read_rows(source, dialect, names, 3 + n_metadata, ".")
    first = 1 + n_annotations
    found = int(grid.filled.sum()), len([name for name in names[first:] if name])
    if found != (n_features, n_samples):
        raise InputError(
            f"The GCT file {source.name} declares {n_features:,} features and {n_samples:,} "
            f"samples, but holds {found[0]:,} and {found[1]:,}: it is cut off or was edited."
        )
    grid.sample_columns = range(first, first + n_samples)
    # -666 is the format's code for a missing description, of a feature or of a sample.
    rows, columns = np.nonzero(grid.numbers[:, 1:first] == -666)
    grid.write(rows * len(names) + columns + 1, np.nan, "")
    if metadata:
        cells = [
            [re.sub(r"^-666$", "", cell) for cell in row] + [""] * len(names) for row in metadata
        ]
        samples = [[row[j] for row in cells] for j in grid.sample_columns]
        grid.sheet = from_rows([row[0] for row in cells], samples)
    return grid
