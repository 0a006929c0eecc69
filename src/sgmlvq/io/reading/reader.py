"""Read a user's table: all of it for training, or a model's panel for prediction.

A file passes each stage once: its format, its layout, the roles and types of its columns, and
the checks of the finished table.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from sgmlvq.config.reading import ReadOptions
from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.io.reading.checks import find_warnings
from sgmlvq.io.reading.columns.features import choose_features, find_identifier
from sgmlvq.io.reading.columns.numbers import NumberReader
from sgmlvq.io.reading.columns.roles import (
    Roles,
    choose_rows,
    find_roles,
    refuse_gaps,
    sample_names,
)
from sgmlvq.io.reading.columns.types import learn_levels, to_table
from sgmlvq.io.reading.formats.registry import load
from sgmlvq.io.reading.grid import Grid
from sgmlvq.io.reading.layouts.arrange import arrange
from sgmlvq.names import Index, listed, tell_apart
from sgmlvq.table import Table


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read a table for training, and decide which of its columns are features.

    Raises `InputError` if the file is bad or ambiguous, or the options do not fit it.
    """
    return training_table(arrange(load(path, options), options), options)


def training_table(grid: Grid, options: ReadOptions) -> Table:
    """Return the table of a grid that has a row for each sample."""
    roles = find_roles(grid, options)
    rows = choose_rows(grid, roles, options, unlabelled=False)
    refuse_gaps(grid, roles, rows)
    numbers = NumberReader(grid, options.decimal)
    chosen = choose_features(grid, roles, numbers, options)
    if not chosen.columns:
        raise InputError(f"The table has no feature left to use. {' '.join(grid.notes)}".strip())
    numbers.report(chosen.columns, rows)
    names, repeated = _unique_names(grid)
    if repeated:
        grid.notes.append(f"Numbered the columns that share a name: {listed(repeated)}.")
    columns = {names[j]: j for j in chosen.columns}
    table = to_table(grid, rows, columns, learn_levels(grid, rows, columns, chosen.categories))
    table = _described(table, grid, roles, chosen.identifier, rows)
    del grid.numbers  # The checks need memory of their own.
    return replace(table, warnings=(*table.warnings, *find_warnings(table)))


def read_panel(
    path: Path, options: ReadOptions, features: Mapping[str, tuple[str, ...] | None]
) -> Table:
    """Read exactly `features`, each as training did: as numbers (None), or with these levels.

    Other columns are ignored. Samples without a label are kept, with the label "".
    """
    grid = arrange(load(path, options, features), options, features)
    columns = _panel_columns(path, grid, features)
    roles = find_roles(grid, options)
    rows = choose_rows(grid, roles, options, unlabelled=True)
    identifier = find_identifier(grid, roles, ignored=columns.values(), unique=False)
    levels = {name: known for name, known in features.items() if known is not None}
    numbers = NumberReader(grid, options.decimal)
    numbers.report(
        [j for n, j in columns.items() if n not in levels and numbers.convert(j, True)], rows
    )
    return _described(to_table(grid, rows, columns, levels), grid, roles, identifier, rows)


def _unique_names(grid: Grid) -> tuple[list[str], list[str]]:
    return tell_apart([grid.title(j) for j in range(len(grid.names))])


def _panel_columns(path: Path, grid: Grid, features: Iterable[str]) -> dict[str, int]:
    names, repeated = _unique_names(grid)
    index = Index(names)
    exact = set(features) & set(names)
    # A column that is exactly one feature cannot stand in for another, such as `ca` for `CA`.
    found = {
        name: [j for j in index.matches(name) if name in exact or names[j] not in exact]
        for name in features
    }
    twice = [name for name in found if len(found[name]) > 1]
    twice += [name for name in found if not found[name] and Index(repeated).matches(name)]
    if twice:
        raise InputError(f"{path.name} has more than one column for {listed(twice)}: keep one.")
    if absent := [name for name in found if not found[name]]:
        raise InputError(f"{path.name} lacks features that the model needs: {listed(absent, 50)}.")
    if loose := [f"{names[found[name][0]]} as {name}" for name in found if name not in exact]:
        grid.notes.append(f"Matched these, ignoring case, spaces and hyphens: {listed(loose)}.")
    return {name: columns[0] for name, columns in found.items()}


def _described(
    table: Table, grid: Grid, roles: Roles, identifier: int | None, rows: Array
) -> Table:
    """Add what is known about each sample, and the reader's notes and warnings."""
    samples = sample_names(grid, roles, identifier, rows)
    return replace(
        table,
        samples=samples,
        labels=roles.of("label", rows),
        groups=roles.of("group", rows),
        batches=roles.of("batch", rows),
        notes=tuple(grid.notes),
        warnings=tuple(grid.warnings),
    )
