"""Decide for each column whether it is a feature, and say why if it is not."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.cells import ABSENT, DATE, is_number
from sgmlvq.io.reading.columns.groups import likely_groups, repeated_subjects
from sgmlvq.io.reading.columns.non_features import numeric_non_features, text_non_feature
from sgmlvq.io.reading.columns.numbers import NumberReader
from sgmlvq.io.reading.columns.roles import Roles
from sgmlvq.io.reading.columns.types import find_categories
from sgmlvq.io.reading.grid import Grid, Reason
from sgmlvq.names import Index, listed, names_subject, split_lists, words_of

_BATCH_NAMES = {"batch", "plate", "run", "lot", "site", "centre", "center", "cohort"}


class Features(NamedTuple):
    """The positions of the features, the columns of text, the sample names and clinical values."""

    columns: list[int]
    categories: set[int]
    identifier: int | None
    clinical: list[int]


def choose_features(
    grid: Grid, roles: Roles, numbers: NumberReader, options: ReadOptions, required: Sequence[str]
) -> Features:
    """Sort the columns that have no role into features and those that are set aside."""
    dropped, kept = _dropped_and_kept(grid, roles, options)
    sheet = [j for j, reason in grid.aside.items() if reason is Reason.SHEET]
    index = Index([grid.names[j] for j in sheet])
    kept |= {sheet[k] for name in split_lists(required) for k in index.matches(name)}
    identifier = find_identifier(grid, roles, ignored={*dropped, *kept, *roles.covariates})
    taken = {*roles.columns.values(), *roles.covariates, *dropped, identifier}
    free = [j for j in range(len(grid.names)) if j not in taken]
    texts = find_categories(grid, numbers, free)
    aside = numeric_non_features(grid, [j for j in free if j not in texts])
    aside |= {j: why for j in texts if (why := text_non_feature(grid.names[j], grid.column(j)))}
    aside |= {j: Reason.UNNAMED for j in free if j not in aside and _is_marginal(grid, j)}
    aside |= {j: reason for j, reason in grid.aside.items() if j not in taken}
    if "group" not in roles.texts:
        groups = likely_groups(grid, roles, [j for j in free if j not in kept], texts, aside)
        aside |= dict.fromkeys(groups, Reason.GROUP)
    if identifier is not None and identifier not in roles.columns.values():
        aside[identifier] = Reason.IDENTIFIER
    aside = {j: aside[j] for j in sorted(aside) if j not in kept}
    columns = [j for j in free if j not in aside]
    if dropped:
        grid.notes.append(f"Dropped as asked: {listed(map(grid.title, sorted(dropped)))}.")
    for reason in Reason:
        if names := [grid.title(j) for j in aside if aside[j] is reason]:
            grid.notes.append(
                f"Set aside as {reason.value}: {listed(names, 20)}; --keep brings a column back."
            )
    batches = [grid.names[j] for j in columns if grid.names[j].lower() in _BATCH_NAMES]
    if batches and "batch" not in roles.texts:
        grid.notes.append(f"{listed(batches)} is a feature; if it is a batch, use --batch.")
    if "group" not in roles.texts:
        grid.warnings += repeated_subjects(grid, aside, identifier)
    return Features(columns, texts, identifier, sorted(kept.intersection(columns)))


def find_identifier(
    grid: Grid, roles: Roles, ignored: Collection[int], unique: bool = True
) -> int | None:
    """Return the column that names the samples: the given one, or the likeliest unique one.

    Failing that, and unless it must be `unique`, return one whose header is like `sample`.
    """
    if "id" in roles.columns:
        return roles.columns["id"]
    every = range(len(grid.names))
    edges: list[int] = sorted({*every[:20], *every[-20:]} - {*ignored, *roles.columns.values()})
    announced = [j for j in edges if names_subject(grid.names[j])]
    announced.sort(key=lambda j: "sample" not in words_of(grid.names[j]))
    # In very few rows, any column's texts may all differ by chance.
    worded = [j for j in edges if 0 in grid.texts(j)[0] and (len(grid) > 3 or j == 0)]
    for j in dict.fromkeys(announced + worded):
        head = grid.column(j, 20)
        if j in announced:
            fits = grid.n_texts[j] == len(grid) or not (grid.numbers[:20, j] % 1 > 0).any()
        else:
            fits = not any(is_number(text) or DATE.fullmatch(text) for text in head)
        if fits and len(set(head)) == len(head):
            names = set(grid.column(j))
            if len(names) == len(grid) and names.isdisjoint(ABSENT):
                return j
    return None if unique else next(iter(announced), None)


def _is_marginal(grid: Grid, column: int) -> bool:
    """Whether a column holds only someone's sums or remarks beside the table."""
    if grid.names[column] or grid.transposed:
        return False
    return bool(np.count_nonzero(grid.column(column)) < len(grid) / 2)


def _dropped_and_kept(grid: Grid, roles: Roles, options: ReadOptions) -> tuple[set[int], set[int]]:
    if not options.drop and not options.keep:
        return set(), set()
    titles = [grid.title(j) for j in range(len(grid.names))]
    kept = set(Index(titles).find_all(options.keep, "--keep"))
    # With features in rows, --drop can also name a column that transposing has left out.
    left_out = grid.annotations.names if grid.annotations is not None else []
    found = Index(titles + left_out).find_all(options.drop, "--drop")
    dropped = {j for j in found if j < len(titles)}
    others = {j: role for role, j in roles.columns.items()} | dict.fromkeys(dropped, "drop")
    others |= dict.fromkeys(roles.covariates, "covariates")
    for j in kept.intersection(others):
        raise InputError(f"{titles[j]!r} is named by both --keep and --{others[j]}.")
    return dropped - {*roles.columns.values(), *roles.covariates}, kept
