"""The steps from a file's cells to a row for each sample."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats.registry import load
from sgmlvq.io.reading.formats.streams import origin_of
from sgmlvq.io.reading.grid import Grid
from sgmlvq.io.reading.layouts.links import find_link
from sgmlvq.io.reading.layouts.long import pivot
from sgmlvq.io.reading.layouts.non_samples import drop_non_samples
from sgmlvq.io.reading.layouts.orientation import orient
from sgmlvq.io.reading.layouts.sample_sheet import attach, join, rows_in_sheets
from sgmlvq.io.reading.layouts.vendors import describe_export, set_aside_by_name


def arrange(
    grid: Grid,
    options: ReadOptions,
    features: Mapping[str, Collection[str] | None] | None = None,
    trained: Mapping[str, Any] | None = None,
    sheet: Grid | None = None,
) -> Grid:
    """Return a grid with a row for each sample, and the sample sheets' columns beside its own.

    For prediction, `features` are those that the model needs, with their levels, and `trained`
    is what training learned about reading. A `sheet` stands in for those of --samples.
    """
    features = features or {}
    sheets = _load_sheets(grid, options, trained) if sheet is None else [sheet]
    grid = pivot(grid, options, features, trained)
    describe_export(grid, options)
    links = [find_link(grid, sheet, options) for sheet in sheets]
    if len({link.key is None for link in links}) > 1:
        raise InputError(
            "One sheet of --samples names the table's columns and another its rows: give only "
            "sheets of samples. Names for the features go with --annotations."
        )
    orient(grid, links, options, features)
    set_aside_by_name(grid)
    if grid.sheet is not None:
        attach(grid, grid.sheet)
    classes = {options.label: trained["classes"]} if trained and options.label else {}
    drop_non_samples(grid, options.label, {**features, **classes}, rows_in_sheets(grid, links))
    if not len(grid):
        raise InputError("The table holds no sample.")
    if links:
        join(grid, links, options)
    return grid


def _load_sheets(grid: Grid, options: ReadOptions, trained: Mapping[str, Any] | None) -> list[Grid]:
    """Read the sample sheets. --worksheet is theirs if the table is no workbook."""
    worksheet = options.worksheet if grid.worksheet is None else None
    plain = replace(options, samples=None, worksheet=worksheet, decimal=None)
    sheets = [load(origin_of(path), plain, trained=trained) for path in options.sheets]
    if worksheet is not None and all(sheet.worksheet is None for sheet in sheets):
        grid.warnings.append(f"Ignored --worksheet {worksheet!r}, since no file is a workbook.")
    return sheets
