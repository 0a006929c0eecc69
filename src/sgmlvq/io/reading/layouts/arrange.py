"""The steps from a file's cells to a row for each sample."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats.registry import load
from sgmlvq.io.reading.grid import Grid
from sgmlvq.io.reading.layouts.long import pivot
from sgmlvq.io.reading.layouts.non_samples import drop_non_samples
from sgmlvq.io.reading.layouts.orientation import orient
from sgmlvq.io.reading.layouts.sample_sheet import attach, find_link, join, rows_in_sheet
from sgmlvq.io.reading.layouts.vendors import describe_export


def arrange(
    grid: Grid,
    options: ReadOptions,
    features: Mapping[str, Collection[str] | None] | None = None,
    trained: Mapping[str, Any] | None = None,
) -> Grid:
    """Return a grid with a row for each sample, and the sample sheet's columns beside its own.

    For prediction, `features` are those that the model needs, with their levels, and `trained`
    is what training learned about reading.
    """
    features, sheet, link = features or {}, None, None
    grid = pivot(grid, options, features)
    describe_export(grid, options)
    if options.samples is not None:
        plain = replace(options, samples=None, worksheet=None, decimal=None)
        sheet = load(Path(options.samples), plain, trained=trained)
        link = find_link(grid, sheet, options)
    orient(grid, link, options, features)
    if grid.sheet is not None:
        attach(grid, grid.sheet)
    classes = {options.label: trained["classes"]} if trained and options.label else {}
    in_sheet = rows_in_sheet(grid, sheet, link) if sheet and link else set()
    drop_non_samples(grid, options.label, {**features, **classes}, in_sheet)
    if not len(grid):
        raise InputError("The table holds no sample.")
    if sheet and link:
        join(grid, sheet, link, options)
    return grid
