"""Decide for each column whether it is a feature, and say why if it is not."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sgmlvq.errors import InputError
from sgmlvq.io.reading.cells import ABSENT, DATE, is_number
from sgmlvq.io.reading.grid import Grid
from sgmlvq.io.reading.measurements import Measurements
from sgmlvq.io.reading.roles import Roles
from sgmlvq.io.reading.screening import (
    Reason,
    is_group,
    numeric_groups,
    screen_numbers,
    screen_text,
    whole_columns,
)
from sgmlvq.io.reading.sheet import Joined
from sgmlvq.names import Index, listed, names_subject, words_of

_BATCH_NAMES = {"batch", "plate", "run", "lot", "site", "centre", "center", "cohort"}


@dataclass(frozen=True)
class Features:
    """The columns that are features, those of them that are categories, and the sample names."""

    columns: list[int]
    categories: set[int]
    identifier: int | None
    warnings: list[str]


def choose_features(joined: Joined, roles: Roles, measurements: Measurements) -> Features:
    """Sort the columns that have no role, and convert the numeric ones on the way."""
    grid = joined.grid
    dropped, kept = _dropped_and_kept(joined, roles)
    identifier = naming_identifier(joined, roles, ignored={*dropped, *kept})
    taken = {*roles.columns.values(), *dropped, identifier}
    free = [j for j in range(len(grid.names)) if j not in taken]
    worded = np.asarray(grid.codes.any(axis=0))
    texts = {
        j
        for j in free
        if grid.names[j] in grid.nominal or (worded[j] and not measurements.convert(j))
    }
    numeric = [j for j in free if j not in texts]
    aside = screen_numbers(grid, numeric)
    for j in sorted(texts):
        if reason := screen_text(grid.names[j], grid.column(j)):
            aside[j] = reason
    aside |= {j: Reason.UNNAMED for j in free if j not in aside and _is_marginal(grid, j)}
    aside |= dict.fromkeys(grid.flagged - taken, Reason.FLAGGED)
    aside |= {j: Reason.SHEET for j in joined.from_sheet if j not in taken}
    groups = [j for j in _groups(grid, roles, free, texts, aside) if j not in kept]
    aside |= dict.fromkeys(groups, Reason.GROUP)
    if identifier is not None and identifier not in (joined.key, *roles.columns.values()):
        aside[identifier] = Reason.IDENTIFIER
    aside = {j: aside[j] for j in sorted(aside) if j not in kept}
    columns = [j for j in free if j not in aside]
    grid.notes += _aside_notes(grid, aside, dropped)
    batches = [grid.names[j] for j in columns if grid.names[j].lower() in _BATCH_NAMES]
    if batches and "batch" not in roles.columns:
        grid.notes.append(f"{listed(batches)} is a feature; if it is a batch, use --batch.")
    warnings = [
        f"{name!r} sorts the samples into many small sets with one label each, as a patient or "
        f"an animal does, and was kept out. Unless it is used as --group {name!r}, scores may be "
        "far too high; --keep makes it a feature."
        for name in (_shown(grid, j) for j in groups[:5])
    ]
    if "group" not in roles.columns:
        warnings += _repeated_subjects(grid, aside, identifier)
    return Features(columns, texts.intersection(columns), identifier, warnings)


def naming_identifier(
    joined: Joined, roles: Roles, ignored: Collection[int], unique: bool = True
) -> int | None:
    """Return the column that names the samples: the given one, or the likeliest unique one.

    Failing that, and unless it must be `unique`, one whose header announces samples.
    """
    grid = joined.grid
    given = roles.columns.get("id", joined.key)
    if given is not None:
        return given
    every = range(len(grid.names))
    edges: list[int] = sorted({*every[:20], *every[-20:]} - {*ignored, *roles.columns.values()})
    announced = [j for j in edges if names_subject(grid.names[j])]
    announced.sort(key=lambda j: "sample" not in words_of(grid.names[j]))
    # Too few rows are all different by chance.
    worded = [j for j in edges if grid.codes[0, j] and (len(grid.lines) > 3 or j == 0)]
    for j in dict.fromkeys(announced + worded):
        head = [grid.words[code] for code in grid.codes[:20, j].tolist()]
        if j in announced:
            numbers = grid.numbers[:20, j]
            fits = all(head) or not (np.floor(numbers) < numbers).any()
        else:
            fits = not any(is_number(text) or DATE.fullmatch(text) for text in head)
            fits = fits and len(set(head)) == len(head)
        if fits:
            names = set(grid.column(j))
            if len(names) == len(grid.lines) and names.isdisjoint(ABSENT):
                return j
    return None if unique else next(iter(announced), None)


def _is_marginal(grid: Grid, column: int) -> bool:
    """Whether a column is someone's sums or jottings beside the table."""
    if grid.names[column] or grid.turned:
        return False
    return sum(map(bool, grid.column(column))) < len(grid.lines) / 2


def _dropped_and_kept(joined: Joined, roles: Roles) -> tuple[set[int], set[int]]:
    grid, options = joined.grid, joined.options
    if not options.drop and not options.keep:
        return set(), set()
    index = Index([_shown(grid, j) for j in range(len(grid.names))])
    dropped = set(index.find_all(options.drop, "--drop"))
    kept = set(index.find_all(options.keep, "--keep"))
    others = {j: f"--{role}" for role, j in roles.columns.items()} | dict.fromkeys(
        dropped, "--drop"
    )
    for j in kept.intersection(others):
        raise InputError(f"{_shown(grid, j)!r} is named by both --keep and {others[j]}.")
    return dropped - set(roles.columns.values()), kept


def _groups(
    grid: Grid, roles: Roles, free: Sequence[int], texts: set[int], aside: dict[int, Reason]
) -> list[int]:
    """Find the columns that should have been `--group`."""
    if "label" not in roles.texts or "group" in roles.texts:
        return []
    named = {j for j in aside if aside[j] in (Reason.IDENTIFIER, Reason.SHEET)}
    # Codes such as 309, 3411 and 50810A look like numbers with stray words.
    coded = {j for j in free[:20] if j not in texts and _has_codes(grid, j)}
    tried = [j for j in sorted(texts | named | coded) if aside.get(j) is not Reason.DATE]
    whole = whole_columns(grid.numbers)
    rest = [j for j in free if whole[j] and j not in texts and j not in aside and j not in coded]
    if not tried and not rest:
        return []
    labels, classes = pd.factorize(np.array(roles.texts["label"], dtype=object))
    labels[(classes == "")[labels]] = -1
    found = [j for j in tried if is_group(grid.column(j), labels, len(tried))]
    return sorted(found + numeric_groups(grid, rest, labels))


def _has_codes(grid: Grid, column: int) -> bool:
    codes = grid.codes[:5000, column]
    unread = np.unique(codes[np.isnan(grid.numbers[:5000, column])])[:200].tolist()
    return any(any(map(str.isdigit, grid.words[code])) for code in unread)


def _repeated_subjects(grid: Grid, aside: dict[int, Reason], identifier: int | None) -> list[str]:
    """Warn of identifiers that repeat although they do not follow the label, as in paired data."""
    warnings = []
    for j, reason in aside.items():
        name = grid.names[j]
        if reason in (Reason.IDENTIFIER, Reason.SHEET) and j != identifier and names_subject(name):
            texts = [text for text in grid.column(j) if text not in ABSENT]
            if 2 < len(set(texts)) < len(texts):
                warnings.append(
                    f"The identifier {name!r} has duplicate values: if its rows belong together, "
                    f"use --group {name!r}."
                )
    return warnings[:5]


def _shown(grid: Grid, column: int) -> str:
    return grid.names[column] or f"column {column + 1}"


def _aside_notes(grid: Grid, aside: dict[int, Reason], dropped: set[int]) -> list[str]:
    notes = []
    if dropped:
        notes.append(f"Dropped as asked: {listed(_shown(grid, j) for j in sorted(dropped))}.")
    for reason in Reason:
        if names := [_shown(grid, j) for j in aside if aside[j] is reason]:
            notes.append(
                f"Set aside as {reason.value}: {listed(names, 20)}; --keep brings a column back."
            )
    return notes
