"""Join sample sheets to a table, by sample name and never by position."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.categories import level_key
from sgmlvq.io.reading.cells import ABSENT
from sgmlvq.io.reading.grid import Grid, Reason
from sgmlvq.io.reading.layouts.links import Link
from sgmlvq.names import Index, counted, fold, listed, split_lists


def rows_in_sheets(grid: Grid, links: Sequence[Link]) -> set[int]:
    """Return the rows of the samples that any sheet lists."""
    found = (np.flatnonzero(link.rows(grid.column(link.key or 0)) >= 0) for link in links)
    return {row for rows in found for row in rows.tolist()}


def join(grid: Grid, links: Sequence[Link], options: ReadOptions) -> None:
    """Add the columns of the sample sheets. Samples that they lack get empty cells.

    Sheets may differ in their columns, in their samples, or in both.
    """
    grid.key = links[0].key or 0
    samples, known = grid.column(grid.key), rows_in_sheets(grid, links)
    if alone := [name for row, name in enumerate(samples) if row not in known]:
        who = "The sheet lacks" if len(links) == 1 else "All sheets lack"
        grid.warnings.append(f"{who} {counted(len(alone), 'sample')}: {listed(alone)}.")
    roles = [name for role, name in options.roles.items() if role != "id"]
    needed = [*roles, *split_lists(options.keep + options.covariates)]
    sheet, *others = (_aligned(grid, link, needed) for link in links)
    for other in others:
        grid.warnings += _merge(sheet, other, samples, needed)
    # Of two columns with one name the table's is used, unless the name is that of a role.
    index, own = Index(sheet.names), Index(grid.names)
    for j in {j for name in roles if index.matches(name) for j in own.matches(name)} - {grid.key}:
        grid.notes.append(f"Took {grid.names[j]!r} from the sheet, not from the table.")
        grid.names[j] += " (of the table)"
        grid.aside[j] = Reason.SHEET
    del own
    attach(grid, sheet)


def _aligned(grid: Grid, link: Link, needed: Sequence[str]) -> Grid:
    """Return a sheet with a row for each of the grid's, and note how the two were joined."""
    sheet, theirs, rows = link.sheet, link.names, link.rows(grid.column(link.key or 0))
    used = _positions(sheet, needed)
    _refuse_conflicts(sheet, theirs, used)
    grid.notes += [f"Sample sheet: {note}" for note in sheet.notes]
    grid.notes.append(
        f"Joined {counted(int((rows >= 0).sum()), 'sample')} to the sheet by its column "
        f"{sheet.names[link.sheet_key]!r}."
    )
    written, samples = sheet.column(link.sheet_key), grid.column(link.key or 0)
    grid.listed_as = {
        samples[k]: written[row] for k, row in enumerate(rows) if row >= 0
    } | grid.listed_as
    met = {theirs[row] for row in rows if row >= 0}
    if absent := [name for name in theirs if name and name not in met]:
        count = counted(len(absent), "sample")
        grid.notes.append(f"The table lacks {count} of the sheet: {listed(absent)}.")
    sheet.keep_rows(rows)
    return sheet.part([j for j in range(len(sheet.names)) if j != link.sheet_key or j in used])


def _positions(sheet: Grid, names: Sequence[str]) -> set[int]:
    index = Index(sheet.names)
    return {j for name in names for j in index.select(name)}


def _merge(sheet: Grid, other: Grid, samples: Sequence[str], needed: Sequence[str]) -> list[str]:
    """Add another sheet's columns, and fill the gaps in those that both have. Return warnings."""
    index, used, width = Index(list(sheet.names)), _positions(sheet, needed), len(sheet.names)
    shared = {k: j for k, name in enumerate(other.names, width) for j in index.matches(name)}
    sheet.add_columns(other)
    codes, warnings = sheet.codes.toarray(), []
    for k, j in shared.items():
        for row, (first, second) in enumerate(zip(sheet.column(j), sheet.column(k), strict=True)):
            if second in ABSENT or not sheet.names[j]:
                continue
            if first in ABSENT:
                sheet.numbers[row, j], codes[row, j] = sheet.numbers[row, k], codes[row, k]
            elif level_key(first) != level_key(second):
                conflict = (
                    f"The sheets disagree on {sheet.names[j]!r}, which is {first!r} and "
                    f"{second!r} for the sample {samples[row]!r}"
                )
                if j in used:
                    raise InputError(f"{conflict}: correct one, or rename one of the columns.")
                warnings.append(f"{conflict}. The earlier sheet's value is used.")
        sheet.names[k] = ""  # A column without a name is not attached.
    sheet.codes = sparse.csc_array(codes)
    return warnings[:1]


def attach(grid: Grid, sheet: Grid) -> None:
    """Add the columns of a sheet whose rows are those of the grid. They are not features."""
    own = Index(grid.names)
    added = sheet.part([j for j, name in enumerate(sheet.names) if name and not own.matches(name)])
    del own
    added.aside = dict.fromkeys(range(len(added.names)), Reason.SHEET)
    grid.add_columns(added)
    grid.unfinished = False


def _refuse_conflicts(sheet: Grid, names: Sequence[str], columns: Iterable[int]) -> None:
    for column in columns:
        seen: dict[str, str] = {}
        for name, text in zip(names, sheet.column(column), strict=True):
            if name and fold(seen.setdefault(name, text)) != fold(text):
                raise InputError(
                    f"The sheet lists the sample {name!r} twice, with {seen[name]!r} and {text!r} "
                    f"in {sheet.names[column]!r}: remove one row."
                )
