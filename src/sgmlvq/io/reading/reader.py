"""Read a user's table: all of it for training, or a model's panel for prediction."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.categories import encode, unify
from sgmlvq.io.reading.checks import find_warnings
from sgmlvq.io.reading.features import choose_features, naming_identifier
from sgmlvq.io.reading.grid import FloatArray, Grid, Positions
from sgmlvq.io.reading.load import load
from sgmlvq.io.reading.long import widen
from sgmlvq.io.reading.margins import drop_other_rows
from sgmlvq.io.reading.measurements import Measurements
from sgmlvq.io.reading.roles import (
    Roles,
    choose_rows,
    find_roles,
    merger_note,
    pick,
    refuse_gaps,
    sample_names,
)
from sgmlvq.io.reading.shape import naming_column, turn
from sgmlvq.io.reading.sheet import Joined, join
from sgmlvq.names import Index, listed, tell_apart
from sgmlvq.table import Table

_BLOCK_CELLS = 50_000


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read a table for training, and decide which of its columns are features.

    Raises `InputError` if the file is bad or ambiguous, or the options do not fit it.
    """
    joined = arrange(path, options)
    grid, options = joined.grid, joined.options
    roles = find_roles(grid, options)
    rows = choose_rows(grid, roles, options, unlabelled=False)
    refuse_gaps(grid, roles, rows)
    measurements = Measurements(grid, options.decimal)
    chosen = choose_features(joined, roles, measurements)
    if not chosen.columns:
        raise InputError(f"{path.name} has no feature left to use. {' '.join(grid.notes)}".strip())
    numeric = [j for j in chosen.columns if j not in chosen.categories]
    grid.notes += measurements.report(numeric, rows)
    every_name, repeated = _feature_names(grid)
    if repeated:
        grid.notes.append(f"Numbered the columns that share a name: {listed(repeated)}.")
    values = _take(grid, rows, chosen.columns)
    levels, mergers = {}, {}
    for position, column in enumerate(chosen.columns):
        if column in chosen.categories:
            name = every_name[column]
            texts, mergers[name] = unify(pick(grid.column(column), rows))
            levels[name] = tuple(sorted(set(texts) - {""}))
            values[:, position] = encode(texts, levels[name])[0]
    if levels:
        grid.notes.append(f"Read as categories, one feature each: {listed(levels)}.")
        grid.notes += _merger_notes(mergers)
    features = [every_name[j] for j in chosen.columns]
    table = _table(joined, roles, chosen.identifier, rows, features, values, levels)
    return replace(table, warnings=(*table.warnings, *chosen.warnings, *find_warnings(table)))


def read_panel(
    path: Path, options: ReadOptions, features: Mapping[str, tuple[str, ...] | None]
) -> Table:
    """Read exactly `features`, each as training did: as numbers (None), or with these levels.

    Other columns are ignored. Samples without a label are kept, with the label "".
    """
    joined = arrange(path, options, features)
    grid, options = joined.grid, joined.options
    columns = _panel_columns(path, grid, features)
    roles = find_roles(grid, options)
    rows = choose_rows(grid, roles, options, unlabelled=True)
    identifier = naming_identifier(joined, roles, ignored=columns, unique=False)
    measurements = Measurements(grid, options.decimal)
    numeric = [j for j, name in zip(columns, features, strict=True) if features[name] is None]
    for column in numeric:
        measurements.convert(column, force=True)
    grid.notes += measurements.report(numeric, rows)
    values = _take(grid, rows, columns)
    levels = {name: known for name, known in features.items() if known is not None}
    for position, name in enumerate(features):
        if name in levels:
            texts = pick(grid.column(columns[position]), rows)
            values[:, position], unseen = encode(texts, levels[name])
            if unseen:
                grid.notes.append(
                    f"Read as missing in {name!r}, since training never saw it: {listed(unseen)}."
                )
    return _table(joined, roles, identifier, rows, list(features), values, levels)


def arrange(path: Path, options: ReadOptions, features: Collection[str] = ()) -> Joined:
    """Return a file's cells with a row for each sample, and the sample sheet's beside them."""
    grid = load(path, options, features)
    # A model that was trained on the rows as they are asks for their columns.
    if not features or not set(features) <= set(grid.names):
        grid = widen(grid, options)
    sheet = grid.sheet
    if options.samples is not None:
        plain = replace(options, samples=None, worksheet=None, decimal=None)
        sheet = load(Path(options.samples), plain)
    if sheet is not None:
        joined = join(grid, sheet, options, features)
    else:
        naming = naming_column(grid, options.label, features)
        if naming is not None:
            grid, options = turn(grid, naming, options)
        named = grid.turned and options.id is None and grid.names[0] == "sample name"
        joined = Joined(drop_other_rows(grid, options.label), options, 0 if named else None)
    if not len(joined.grid.lines):
        raise InputError(f"{path.name} holds no sample.")
    return joined


def _feature_names(grid: Grid) -> tuple[list[str], list[str]]:
    return tell_apart([name or f"column {j + 1}" for j, name in enumerate(grid.names)])


def _panel_columns(path: Path, grid: Grid, features: Iterable[str]) -> list[int]:
    names, repeated = _feature_names(grid)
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
        grid.notes.append(f"Matched whatever their case, spaces and hyphens: {listed(loose)}.")
    return [columns[0] for columns in found.values()]


def _take(grid: Grid, rows: Positions, columns: Sequence[int]) -> FloatArray:
    values = np.empty((len(rows), len(columns)))
    wanted = np.array(columns, dtype=np.intp)
    whole = len(rows) == len(grid.lines)
    # Blocks that fit the processor's cache make the change from columns to rows cheap.
    step = max(64, _BLOCK_CELLS // len(grid.names))
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        block = grid.numbers[part if whole else rows[part]][:, wanted]
        # Turns minus zero into zero, which formats write differently.
        np.add(block, 0.0, out=values[part])
    return values


def _merger_notes(mergers: Mapping[str, Sequence[str]]) -> list[str]:
    names = [name for name in mergers if mergers[name]]
    notes = [note for name in names[:5] for note in merger_note(name, mergers[name])]
    return notes + ([f"Merged spellings in {listed(names[5:])} too."] if names[5:] else [])


def _table(
    joined: Joined,
    roles: Roles,
    identifier: int | None,
    rows: Positions,
    features: Sequence[str],
    values: FloatArray,
    levels: dict[str, tuple[str, ...]],
) -> Table:
    samples, warnings = sample_names(joined.grid, identifier, rows)
    if identifier == roles.columns.get("group"):
        warnings = []
    return Table(
        samples=tuple(samples),
        features=tuple(features),
        values=values,
        levels=levels,
        labels=roles.of("label", rows),
        groups=roles.of("group", rows),
        batches=roles.of("batch", rows),
        notes=tuple(joined.grid.notes),
        warnings=(*joined.warnings, *warnings),
    )
