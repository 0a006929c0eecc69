"""The column that names the samples, and groups that are part of those names."""

import re
from collections.abc import Collection

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.cells import ABSENT, COMPOUND, DATE, is_number
from sgmlvq.io.reading.grid import Grid, from_rows
from sgmlvq.names import Index, listed, names_subject, split_lists, wildcards, words_of


def find_identifier(
    grid: Grid, options: ReadOptions, ignored: Collection[int] = (), training: bool = True
) -> int | None:
    """Return the column that names the samples: the given one, or the likeliest unique one.

    For prediction, a column whose header is like `sample` need not be unique.
    """
    if grid.key is not None or options.id:
        return Index(grid.names).find(options.id or "", "--id") if grid.key is None else grid.key
    every = range(len(grid.names))
    edges: list[int] = sorted({*every[:20], *every[-20:]}.difference(ignored))
    index = Index([grid.names[j] for j in edges])
    named = [*options.roles.values(), *split_lists(options.covariates)]
    taken = {k for name in named for k in index.select(name)}
    edges = [j for k, j in enumerate(edges) if k not in taken]
    announced = [j for j in edges if names_subject(grid.names[j])]
    announced.sort(key=lambda j: "sample" not in words_of(grid.names[j]))
    for j in dict.fromkeys(announced + [j for j in edges if 0 in grid.texts(j)[0]]):
        head = grid.column(j, 20)
        if j in announced:
            fits = grid.n_texts[j] == len(grid) or not (grid.numbers[:20, j] % 1 > 0).any()
        else:
            fits = not any(is_number(t) or DATE.fullmatch(t) or COMPOUND.fullmatch(t) for t in head)
            # In very few rows, the levels of a category can all differ by chance.
            coded = re.search(r"\d", head[0]) or words_of(grid.names[j]) in ("", "name")
            fits = fits and (len(grid) > 3 or (j == 0 and bool(training or coded)))
        if fits and len(set(head)) == len(head):
            names = set(grid.column(j))
            if len(names) == len(grid) and names.isdisjoint(ABSENT):
                return j
    if 0 in edges and _is_numeric_index(grid):
        return 0
    return None if training else next(iter(announced), None)


def _is_numeric_index(grid: Grid) -> bool:
    """Whether the first column has no header, and holds numeric names rather than row numbers."""
    numbers = grid.numbers[:, 0]
    if grid.names[0] or (numbers % 1 != 0).any() or grid.counts_rows(0):
        return False
    return len(np.unique(numbers)) == len(grid)


def add_groups_from_names(grid: Grid, options: ReadOptions) -> None:
    """If --group is a pattern such as `(*)_rep*`, add a column with that part of each name."""
    before, marked, after = (options.group or "").partition("(*)")
    if not marked or options.group in grid.names:
        return
    identifier = find_identifier(grid, options, training=False)
    names = [] if identifier is None else grid.column(identifier)
    pattern = re.compile(f"{wildcards(before)}(.+){wildcards(after)}", re.IGNORECASE)
    matches = [pattern.fullmatch(name) for name in names]
    if not any(matches):
        found = f"the names are {listed(names, 3)}" if names else "name their column with --id"
        raise InputError(f"--group {options.group!r} matches no sample name: {found}.")
    groups = [[match[1] if match else name] for match, name in zip(matches, names, strict=True)]
    if alone := [name for match, name in zip(matches, names, strict=True) if not match]:
        grid.notes.append(
            f"These samples do not match --group, so each is its own group: {listed(alone)}."
        )
    grid.add_columns(from_rows([options.group or ""], groups))
    grid.unfinished = False
