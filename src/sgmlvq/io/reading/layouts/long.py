"""Tables with a row for each measurement, as Olink's software and R's tidy tools write them."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from sgmlvq.config.reading import ReadOptions
from sgmlvq.core.state import Array
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.cells import is_number
from sgmlvq.io.reading.grid import Grid, GridBuilder
from sgmlvq.names import Index, listed, names_subject, split_lists, words_of

_FEATURE = re.compile(
    r"(assay|analyte|metabolite|compound|protein|gene|target|feature|variable|(bio)?marker"
    r"|parameter|olink)( name| id| symbol)?|name"
)
_VALUES = ("npx", "value", "concentration", "abundance", "intensity", "expression", "cq", "ct")
_MAX_COLUMNS = 40


def pivot(grid: Grid, options: ReadOptions, needed: Collection[str]) -> Grid:
    """Give each sample one row if the columns read `sample, assay, value`; else change nothing."""
    # A model that was trained on the rows as they are asks for their columns.
    if len(grid.names) > _MAX_COLUMNS or (needed and set(needed) <= set(grid.names)):
        return grid
    index, words = Index(grid.names), [words_of(name) for name in grid.names]
    asked = filter(None, [options.label, *split_lists(options.keep)])
    spared = {j for name in asked for j in index.matches(name)}
    free = [j for j in range(len(words)) if j not in spared]
    values = [j for name in _VALUES for j in free if words[j] == name]
    features = [j for j in free if _FEATURE.fullmatch(words[j])]
    features.sort(key=lambda j: words[j].endswith(" id"))
    samples = index.matches(options.id or "") if options.id else []
    samples += sorted(
        (j for j in free if names_subject(grid.names[j])), key=lambda j: "sample" not in words[j]
    )
    for value, feature, sample in product(values[:1], features, samples):
        if feature == sample or not any(map(is_number, grid.column(value, 200))):
            continue
        rows, columns = _numbered(grid, sample), _numbered(grid, feature)
        height, width = int(rows.max()) + 1, int(columns.max()) + 1
        crossed = width > 1 and len(rows) >= 1.5 * height and len(rows) > height * width / 4
        if crossed and len(np.unique(rows * width + columns)) == len(rows):
            constant = [j for j in range(len(words)) if j != value and _follows(grid, j, rows)]
            loose = [
                j for j in free if j not in (*constant, value) and not _follows(grid, j, columns)
            ]
            # A label that changes within a sample, or many other measurements, show that the
            # rows are samples after all.
            if spared.issubset(constant) and (len(loose) < width / 2 or words[value] == "npx"):
                return _widen(grid, rows, columns, feature, value, constant)
    return grid


def _numbered(grid: Grid, column: int) -> Array:
    """Number a column's different texts in the order in which they first appear."""
    return np.asarray(pd.factorize(np.array(grid.column(column), dtype=object))[0])


def _follows(grid: Grid, column: int, sets: Array) -> bool:
    """Whether a column is constant within each set of rows."""
    cells = _numbered(grid, column)
    return bool((cells == cells[np.unique(sets, return_index=True)[1]][sets]).all())


def _widen(
    grid: Grid, rows: Array, columns: Array, feature: int, value: int, constant: list[int]
) -> Grid:
    first = np.unique(rows, return_index=True)[1]
    names = list(dict.fromkeys(grid.column(feature)))
    limits.check_shape("The table", len(first), len(names))
    numbers, places = np.full(len(first) * len(names), np.nan), rows * len(names) + columns
    numbers[places] = grid.numbers[:, value]
    builder, (worded, codes) = GridBuilder(names), grid.texts(value)
    builder.add(numbers, places[worded], grid.words[codes])
    wide = replace(grid.part(constant), unfinished=False, pivoted=True)
    wide.keep_rows(first)
    wide.add_columns(builder.grid(first))
    grid.notes.append(
        f"Each row is one measurement: {grid.names[feature]!r} names the feature and "
        f"{grid.names[value]!r} its value; --keep {grid.names[value]!r} reads rows as samples."
    )
    if others := [n for j, n in enumerate(grid.names) if j not in (*constant, feature, value)]:
        grid.notes.append(f"Left out these columns, which vary within a sample: {listed(others)}.")
    return wide
