"""The steps from a file's cells to a row for each sample."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats.registry import load
from sgmlvq.io.reading.grid import Grid
from sgmlvq.io.reading.layouts.long import pivot
from sgmlvq.io.reading.layouts.non_samples import drop_non_samples
from sgmlvq.io.reading.layouts.orientation import orient
from sgmlvq.io.reading.layouts.sample_sheet import attach, find_link, join


def arrange(grid: Grid, options: ReadOptions, features: Collection[str] = ()) -> Grid:
    """Return a grid with a row for each sample, and the sample sheet's columns beside its own.

    `features` are the names that a model needs, if the table is read for one.
    """
    sheet = link = None
    grid = pivot(grid, options, features)
    if options.samples is not None:
        plain = replace(options, samples=None, worksheet=None, decimal=None)
        sheet = load(Path(options.samples), plain)
        link = find_link(grid, sheet, options)
    orient(grid, link, options, features)
    if grid.sheet is not None:
        attach(grid, grid.sheet)
    drop_non_samples(grid, None if sheet or grid.sheet else options.label)
    if not len(grid):
        raise InputError("The table holds no sample.")
    if sheet is not None and link is not None:
        join(grid, sheet, link, options)
    return grid
