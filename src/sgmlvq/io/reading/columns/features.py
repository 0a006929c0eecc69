"""Decide for each column whether it is a feature, and say why if it is not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.columns.candidates import likely_groups, named_candidates
from sgmlvq.io.reading.columns.identifiers import find_identifier
from sgmlvq.io.reading.columns.non_features import doubts, numeric_non_features, text_non_feature
from sgmlvq.io.reading.columns.numbers import NumberReader
from sgmlvq.io.reading.columns.roles import Roles
from sgmlvq.io.reading.columns.types import find_categories
from sgmlvq.io.reading.grid import Grid, Reason
from sgmlvq.names import Index, listed, split_lists


class Features(NamedTuple):
    """The positions of the features, the columns of text, the sample names and clinical values.

    `candidates` could be groups or batches, and `numbered` are identifiers that look like numbers.
    """

    columns: list[int]
    categories: set[int]
    identifier: int | None
    clinical: list[int]
    candidates: list[int]
    numbered: list[int]


def choose_features(
    grid: Grid,
    roles: Roles,
    numbers: NumberReader,
    options: ReadOptions,
    required: Sequence[str],
    references: Sequence[str],
) -> Features:
    """Sort the columns that have no role into features and those that are set aside."""
    dropped, kept = _dropped_and_kept(grid, roles, options)
    sheet = [j for j, reason in grid.aside.items() if reason is Reason.SHEET]
    index = Index([grid.names[j] for j in sheet])
    kept |= {sheet[k] for name in split_lists(required) for k in index.select(name)}
    # A spike-in or a total that the others are normalised by stays, as any reference does.
    index = Index(grid.names)
    for name in split_lists(references):
        for j in index.select(name) or index.select(name.partition(":")[2] or name):
            if grid.aside.get(j) in (Reason.CONTROL, Reason.DECOY):
                del grid.aside[j]
    identifier = find_identifier(grid, options, ignored={*dropped, *kept})
    taken = {*roles.columns.values(), *roles.covariates, *dropped, identifier}
    free = [j for j in range(len(grid.names)) if j not in taken]
    texts = find_categories(grid, numbers, free)
    aside = numeric_non_features(grid, [j for j in free if j not in texts])
    aside |= {j: why for j in texts if (why := text_non_feature(grid.names[j], grid.column(j)))}
    aside |= {j: Reason.UNNAMED for j in free if j not in aside and _is_marginal(grid, j)}
    aside |= numbers.mixed_units(texts)
    aside |= {j: reason for j, reason in grid.aside.items() if j not in taken}
    # Leaving a column out of the features does not undo what it says about the design.
    settled = {*kept, *(j for role, j in roles.columns.items() if role != "id")}
    others = [j for j in range(len(grid.names)) if j not in settled]
    worded = texts.union(j for j in others if j in taken and grid.n_texts[j])
    named = named_candidates(grid, others, worded)
    if identifier is not None and len(set(grid.column(identifier))) < len(grid):
        named.setdefault(identifier, Reason.GROUP)
    if "group" not in roles.texts and Reason.GROUP not in named.values():
        unnamed = [j for j in free if j not in kept and j not in named]
        named |= dict.fromkeys(likely_groups(grid, roles, unnamed, texts, aside), Reason.GROUP)
    aside |= {j: reason for j, reason in named.items() if j not in taken and j not in grid.aside}
    if identifier is not None and identifier not in roles.columns.values():
        aside[identifier] = Reason.IDENTIFIER
    aside = {j: aside[j] for j in sorted(aside) if j not in kept}
    columns = [j for j in free if j not in aside]
    if dropped:
        grid.notes.append(f"Dropped as asked: {listed(map(grid.title, sorted(dropped)))}.")
    # A separator at the end of each line is not worth a note.
    noted = [j for j in aside if grid.names[j] or aside[j] is not Reason.EMPTY]
    for reason in Reason:
        if names := [grid.title(j) for j in noted if aside[j] is reason]:
            grid.notes.append(
                f"Set aside as {reason.value}: {listed(names, 20)}; --keep brings a column back."
            )
    grid.warnings += doubts(grid, {j: aside[j] for j in aside if j not in (identifier, *named)})
    return Features(
        columns,
        texts,
        identifier,
        sorted(kept.intersection(columns)),
        [j for j, reason in named.items() if reason is not Reason.IDENTIFIER],
        [j for j in aside if aside[j] is Reason.IDENTIFIER and not np.isnan(grid.numbers[0, j])],
    )


def _is_marginal(grid: Grid, column: int) -> bool:
    """Whether a column has no header and is mostly empty, like remarks beside the table."""
    if grid.names[column] or grid.transposed:
        return False
    return bool(np.count_nonzero(grid.column(column)) < len(grid) / 2)


def _dropped_and_kept(grid: Grid, roles: Roles, options: ReadOptions) -> tuple[set[int], set[int]]:
    """Resolve --drop and --keep. A role or a full name wins over a pattern, and then --keep."""
    if not options.drop and not options.keep:
        return set(), set()
    titles = [grid.title(j) for j in range(len(grid.names))]
    # With features in rows, --drop can also name a column that transposing has left out.
    index = Index(titles + (grid.annotations.names if grid.annotations is not None else []))
    others = {j: role for role, j in roles.columns.items()}
    others |= dict.fromkeys(roles.covariates, "covariates")
    dropped = set(index.find_all(options.drop, "--drop")) - set(others)
    kept = set(Index(titles).find_all(options.keep, "--keep"))
    others |= {j: "drop" for name in split_lists(options.drop) for j in index.matches(name)}
    for name in split_lists(options.keep):
        for j in kept.intersection(index.matches(name), others):
            raise InputError(f"{titles[j]!r} is named by both --keep and --{others[j]}.")
    kept -= set(others)
    return {j for j in dropped - kept if j < len(titles)}, kept
