"""From one grid to a table: all of it for training, or a model's panel for prediction.

A file passes each stage once: its format, its layout, the roles and types of its columns, and
the checks of the finished table.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.core.state import Array
from sgmlvq.errors import AbsentColumnsError, InputError
from sgmlvq.io.reading.annotations import read_annotations
from sgmlvq.io.reading.cells import NOT_RECORDED
from sgmlvq.io.reading.columns.candidates import read_candidates
from sgmlvq.io.reading.columns.features import choose_features
from sgmlvq.io.reading.columns.identifiers import add_groups_from_names, find_identifier
from sgmlvq.io.reading.columns.new_numbers import NewNumberReader
from sgmlvq.io.reading.columns.numbers import NumberReader
from sgmlvq.io.reading.columns.recoding import recode
from sgmlvq.io.reading.columns.roles import (
    Roles,
    choose_rows,
    find_roles,
    forget_unused_words,
    refuse_gaps,
    refuse_split_rows,
    sample_names,
)
from sgmlvq.io.reading.columns.subgroups import read_subgroups
from sgmlvq.io.reading.columns.types import find_categories, learn_levels, to_table
from sgmlvq.io.reading.columns.where import choose_samples
from sgmlvq.io.reading.formats.streams import Origin, display_name
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import Index, counted, flag, listed, tell_apart
from sgmlvq.table import Decision, Table


def training_table(
    path: Origin,
    grid: Grid,
    options: ReadOptions,
    required: Sequence[str] = (),
    references: Sequence[str] = (),
) -> Table:
    """Decide which columns of a grid, which has a row for each sample, are features.

    A column of the sample sheet that is `required` becomes a feature, and so does a control among
    the `references`. Raises `InputError` if the file is bad or ambiguous, or the options do not
    fit it.
    """
    rules = recode(grid, options)
    choose_samples(grid, options.where, lenient=False)
    add_groups_from_names(grid, options)
    roles = find_roles(grid, options)
    rows = choose_rows(grid, roles, options, unlabelled=False)
    refuse_gaps(grid, roles, rows)
    forget_unused_words(grid, roles, rows)
    numbers = NumberReader(grid, options.decimal)
    chosen = choose_features(grid, roles, numbers, options, required, references)
    if not chosen.columns:
        raise InputError(f"The table has no feature left to use. {' '.join(grid.notes)}".strip())
    refuse_split_rows(grid, roles, rows, chosen.columns)
    categories = chosen.categories | find_categories(grid, numbers, roles.covariates)
    numbers.report(chosen.columns + roles.covariates, rows)
    names = _unique_names(grid)[0]
    _warn_of_twins(grid, names, chosen.columns + roles.covariates)
    if marks := sorted(NOT_RECORDED.intersection(grid.words).difference(options.classes)):
        grid.notes.append(f"Read as missing: {listed(marks)}.")

    def table_of(positions: list[int]) -> Table:
        columns = {names[j]: j for j in positions}
        return to_table(grid, rows, columns, learn_levels(grid, rows, columns, categories))

    table = table_of(chosen.columns)
    table = replace(
        table,
        covariates=table_of(roles.covariates) if roles.covariates else None,
        clinical=tuple(names[j] for j in chosen.clinical),
        assayed=tuple(names[j] for j in _to_scale(grid, chosen.columns, options)),
        annotations=read_annotations(path, grid, table.features, options),
        candidates=read_candidates(grid, roles, chosen.candidates, chosen.identifier, rows),
        design=tuple(_no_measurement(names[j]) for j in chosen.numbered if grid.names[j]),
        reading={
            **numbers.learned(names, chosen.columns),
            "recode": rules,
            **({"long": list(grid.pivoted)} if grid.pivoted else {}),
            "label": grid.names[roles.columns["label"]] if options.label else None,
            "batch": options.roles.get("batch"),
            "paired": options.paired,
            "classes": sorted(set(roles.of("label", rows) or ())),
        },
    )
    table = _described(table, grid, roles, chosen.identifier, rows, options)
    del grid.numbers  # Free the memory before the checks allocate theirs.
    return table


def _no_measurement(name: str) -> Decision:
    reason = f"{name!r} was set aside, because it is an identifier and not a measurement."
    return Decision(setting="drop", value=name, reason=reason, flags=[flag("keep", name)])


def _to_scale(grid: Grid, columns: list[int], options: ReadOptions) -> list[int]:
    if not options.scale:
        return []
    index = Index([grid.title(j) for j in columns], "feature")
    return [columns[k] for k in sorted(set(index.find_all(options.scale, "--scale")))]


def panel_table(
    path: Origin,
    grid: Grid,
    options: ReadOptions,
    features: Mapping[str, tuple[str, ...] | None],
    reading: Mapping[str, Any] | None,
) -> Table:
    """Return exactly `features`, as `read_cohort` describes, from a grid with a row a sample."""
    columns = _panel_columns(display_name(path), grid, features)
    # Value labels that happen to cover these few samples do not make a number a category.
    grid.categorical -= {grid.names[j] for name, j in columns.items() if features[name] is None}
    recode(grid, options, reading)
    identifier = find_identifier(grid, options, columns.values(), training=False)
    if identifier is None:
        _restore_empty_rows(grid)
    choose_samples(grid, options.where, lenient=True)
    options = _with_inferred(grid, options, (reading or {}).get("inferred", {}))
    add_groups_from_names(grid, options)
    roles = find_roles(grid, options)
    rows = choose_rows(grid, roles, options, unlabelled=True)
    levels = {name: known for name, known in features.items() if known is not None}
    numeric = {j: name for name, j in columns.items() if name not in levels}
    numbers = (
        NewNumberReader(grid, options.decimal, reading, numeric)
        if reading
        else NumberReader(grid, options.decimal)
    )
    for column in numeric:
        numbers.convert(column, force=True)
    numbers.report(list(numeric), rows)
    return _described(to_table(grid, rows, columns, levels), grid, roles, identifier, rows, options)


def _with_inferred(grid: Grid, options: ReadOptions, inferred: Mapping[str, Any]) -> ReadOptions:
    """Score new samples by the groups and batches that training found, if the table has them."""
    index = Index(grid.names)
    for role, name in inferred.items() if options.label else ():
        found = index.matches(name)
        if getattr(options, role) is None and len(found) == 1 and all(grid.column(found[0])):
            options = replace(options, **{role: name})
    return options


def _restore_empty_rows(grid: Grid) -> None:
    """Put back the empty rows between samples, so that samples keep their row numbers."""
    if not grid.pivoted and not grid.transposed:
        empty = [line for line in grid.empty_lines if line < grid.lines[-1]]
        grid.keep_rows(np.insert(np.arange(len(grid)), np.searchsorted(grid.lines, empty), -1))
        grid.empty_lines = grid.empty_lines[len(empty) :]


def _unique_names(grid: Grid) -> tuple[list[str], list[str]]:
    return tell_apart([grid.title(j) for j in range(len(grid.names))])


def _warn_of_twins(grid: Grid, unique: Sequence[str], used: Iterable[int]) -> None:
    """Warn if a column that is used can be told from another only by its position."""
    if twins := dict.fromkeys(grid.title(j) for j in used if unique[j] != grid.title(j)):
        first = next(iter(twins))
        grid.warnings.append(
            f"A name is ambiguous, since several columns share it: {listed(twins)}. They are told "
            f"apart only by their order, as '{first} (1)' and so on, so predictions are wrong if "
            "that order differs between the training table and a new one. Give each its own name."
        )


def _panel_columns(file: str, grid: Grid, features: Iterable[str]) -> dict[str, int]:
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
    # R writes `CD4+` and `CD4-` as `CD4.` and `CD4..1`, which does not show which is which.
    inexact = {name: names[found[name][0]] for name in found if found[name] and name not in exact}
    twice += [name for name, own in inexact.items() if f"{own}.1" in names and own[-1] == "."]
    claims = Counter(inexact.values())
    for column in (own for own in claims if claims[own] > 1):
        rivals = listed(name for name in inexact if inexact[name] == column)
        raise InputError(f"The column {column!r} of {file} could be {rivals}: give its exact name.")
    if twice:
        raise InputError(f"{file} has more than one column for {listed(twice)}: keep one.")
    if absent := [name for name in found if not found[name]]:
        raise AbsentColumnsError(
            f"{file} lacks features that the model needs: {listed(absent, 50)}.", absent
        )
    if loose := [f"{names[found[name][0]]} as {name}" for name in found if name not in exact]:
        grid.notes.append(f"Matched columns, ignoring case, spaces and hyphens: {listed(loose)}.")
    columns = {name: positions[0] for name, positions in found.items()}
    _warn_of_twins(grid, names, columns.values())
    return columns


def _described(
    table: Table,
    grid: Grid,
    roles: Roles,
    identifier: int | None,
    rows: Array,
    options: ReadOptions,
) -> Table:
    """Add what is known about each sample, and the reader's notes and warnings."""
    if grid.empty_lines:
        grid.notes.append(f"Skipped {counted(len(grid.empty_lines), 'row')} without any value.")
    samples = sample_names(grid, roles, identifier, rows)
    return replace(
        table,
        samples=samples,
        labels=roles.of("label", rows),
        groups=roles.of("group", rows),
        batches=roles.of("batch", rows),
        folds=roles.of("fold-column", rows),
        covariates=table.covariates and replace(table.covariates, samples=samples),
        paired=options.paired is not None,
        subgroups=read_subgroups(grid, rows, samples, options),
        left_out=grid.left_out,
        notes=tuple(grid.notes),
        warnings=tuple(grid.warnings),
    )
