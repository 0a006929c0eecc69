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
    subjects = [j for j in free if names_subject(grid.names[j]) and j not in features]
    samples = index.matches(options.id) if options.id else []
    samples = samples + sorted(subjects, key=lambda j: "sample" not in words[j])
    doubt = []
    for value, feature, sample in product(values[:1], features, samples):
        if feature == sample or not any(map(is_number, grid.column(value, 200))):
            continue
        is_olink = words[value] == "npx"
        columns, names = pd.factorize(_feature_names(grid, feature, words, needed))
        named = _numbered(grid, sample)
        # A control that is run on each plate becomes a sample for each plate.
        plates = _numbered(grid, words.index("plate id") if "plate id" in words else sample)
        repeat = pd.Series(plates).groupby([named, columns]).rank(method="first").to_numpy(int) - 1
        rows = pd.factorize(named * len(grid) + repeat)[0]
        height, width = int(rows.max()) + 1, len(names)
        if width < 2 or len(rows) < 1.5 * height or len(rows) <= height * width / 4:
            continue
        constant = [j for j in range(len(words)) if j != value and _follows(grid, j, rows)]
        loose = [j for j in free if j not in (*constant, value) and not _follows(grid, j, columns)]
        # A label that changes within a sample, or many other measurements, show that the rows
        # are samples after all.
        if not spared.issubset(constant) or not (is_olink or len(loose) < width / 2):
            continue
        if not is_olink and (repeat > 0).mean() > 0.25:
            doubt = [
                f"The table seems to have a row for each measurement, but its pairs of "
                f"{grid.names[sample]!r} and {grid.names[feature]!r} repeat, so each row was read "
                "as a sample. Name a column that tells the samples apart with --id."
            ]
            continue
        grid.notes.append(
            f"Each row is one measurement: {grid.names[feature]!r} names the feature and "
            f"{grid.names[value]!r} its value; --keep {grid.names[value]!r} reads rows as samples."
        )
        if others := [n for j, n in enumerate(grid.names) if j not in (*constant, feature, value)]:
            grid.notes.append(
                f"Left out these columns, which vary within a sample: {listed(others)}."
            )
        limits.check_shape("The table", height, width)
        numbers, places = np.full(height * width, np.nan), rows * width + columns
        numbers[places] = grid.numbers[:, value]
        builder, (worded, codes) = GridBuilder(names.tolist()), grid.texts(value)
        builder.add(numbers, places[worded], grid.words[codes])
        wide = replace(grid.part(constant), unfinished=False, pivoted=words[value])
        wide.keep_rows(np.unique(rows, return_index=True)[1])
        wide.add_columns(builder.grid(wide.lines))
        wide.key = None if options.id or not repeat.any() else constant.index(sample)
        return wide
    grid.warnings += doubt
    return grid


def _feature_names(grid: Grid, feature: int, words: list[str], needed: Collection[str]) -> Array:
    """Return each row's feature. An assay that is in several of Olink's panels gets a suffix."""
    names = pd.Series(grid.column(feature), dtype=object)
    for title in ("panel", "olink id"):
        if title in words and "npx" in words:
            suffixes = pd.Series(grid.column(words.index(title)), dtype=object)
            full = names + " (" + suffixes + ")"
            several = suffixes.groupby(names).transform("nunique") > 1
            names = names.mask(several | full.isin(set(needed)), full)
    return np.asarray(names, object)


def _numbered(grid: Grid, column: int) -> Array:
    """Number a column's different texts in the order in which they first appear."""
    return np.asarray(pd.factorize(np.array(grid.column(column), dtype=object))[0])


def _follows(grid: Grid, column: int, sets: Array) -> bool:
    """Whether a column is constant within each set of rows."""
    cells = _numbered(grid, column)
    return bool((cells == cells[np.unique(sets, return_index=True)[1]][sets]).all())
