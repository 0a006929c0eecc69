"""Join a sample sheet to a table, by sample name and never by position."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.affixes import undress
from sgmlvq.io.reading.grid import Grid, Positions
from sgmlvq.io.reading.margins import drop_other_rows
from sgmlvq.io.reading.shape import first_naming_column, naming_column, turn
from sgmlvq.names import (
    Index,
    counted,
    fold,
    listed,
    names_identifier,
    names_subject,
    split_lists,
)

_HEADER = -1


@dataclass(frozen=True)
class Joined:
    """A table with a row for each sample, and the columns that a sheet added to it."""

    grid: Grid
    options: ReadOptions
    key: int | None = None
    from_sheet: Sequence[int] = ()
    warnings: Sequence[str] = ()


class _Link(NamedTuple):
    """A way to join; the greatest is the best."""

    by_text: bool
    hits: int
    key: int
    sheet_key: int


def join(grid: Grid, sheet: Grid, options: ReadOptions, features: Iterable[str] = ()) -> Joined:
    """Add the columns of a sample sheet. Samples that it lacks get empty cells."""
    grid.notes += [f"Sample sheet: {note}" for note in sheet.notes]
    link = _best_link(grid, sheet, options)
    others: set[int] = set()
    if link is None:
        grid, link, others = _link_within_names(grid, sheet, options)
    theirs = sheet.column(link.sheet_key)
    if link.key == _HEADER:
        naming = naming_column(grid, None, features)
        samples = set(np.flatnonzero(_match(grid.names, theirs) >= 0).tolist())
        if naming is None:
            naming = first_naming_column(grid, samples)
        grid, options = turn(grid, naming, options, samples, others)
    grid = drop_other_rows(grid, None)
    key = max(link.key, 0)
    ours = grid.column(key)
    rows = _match(ours, theirs)
    roles = [name for name in (options.label, options.group, options.batch) if name]
    index, own = Index(sheet.names), Index(grid.names)
    needed = {j for name in [*roles, *split_lists(options.keep)] for j in index.matches(name)}
    _refuse_conflicts(sheet, theirs, needed)
    grid.notes.append(
        f"Joined {counted(int((rows >= 0).sum()), 'sample')} to the sheet by its column "
        f"{sheet.names[link.sheet_key]!r}."
    )
    # Of two columns with one name the table's stays, unless the name is that of a role.
    replaced = {j for name in roles if index.matches(name) for j in own.matches(name)} - {key}
    if replaced:
        names = listed(grid.names[j] for j in replaced)
        grid.notes.append(f"Took {names} from the sheet, and left out the table's own.")
    kept = [j for j in range(len(grid.names)) if j not in replaced]
    staying = Index([grid.names[j] for j in kept])
    added = [
        j
        for j, name in enumerate(sheet.names)
        if name and not staying.matches(name) and (j != link.sheet_key or j in needed)
    ]
    found = (rows >= 0)[:, None]
    numbers = np.where(found, sheet.numbers[rows][:, added], np.nan)
    codes = np.where(found, grid.store(sheet.words)[sheet.codes[rows][:, added]], 0)
    columns = kept if replaced else slice(None)
    merged = replace(
        grid,
        names=[grid.names[j] for j in kept] + [sheet.names[j] for j in added],
        numbers=np.hstack([grid.numbers[:, columns], numbers]),
        codes=np.hstack([grid.codes[:, columns], codes]),
        unfinished=False,
        flagged=frozenset(new for new, j in enumerate(kept) if j in grid.flagged),
    )
    warnings = []
    if alone := [name for name, row in zip(ours, rows, strict=True) if row < 0]:
        warnings.append(f"The sheet lacks {counted(len(alone), 'sample')}: {listed(alone)}.")
    met = {theirs[row] for row in rows if row >= 0}
    if absent := [name for name in theirs if name and name not in met]:
        count = counted(len(absent), "sample")
        grid.notes.append(f"The table lacks {count} of the sheet: {listed(absent)}.")
    from_sheet = range(len(kept), len(merged.names))
    return Joined(merged, replace(options, id=None), kept.index(key), from_sheet, warnings)


def _loose(name: str) -> str:
    """A spreadsheet drops the zeros of `007`."""
    return name.lstrip("0") or "0" if name.isdigit() else fold(name)


def _match(ours: Sequence[str], theirs: Sequence[str]) -> Positions:
    """Return each sample's row in the sheet, or -1. A loose match must be the only one."""
    exact = {name: row for row, name in enumerate(theirs) if name}
    unclaimed = exact.keys() - set(ours)
    spellings = Counter(map(_loose, unclaimed))
    loose = {_loose(name): exact[name] for name in unclaimed if spellings[_loose(name)] == 1}
    return np.array([exact.get(name, loose.get(_loose(name), -1)) for name in ours], np.intp)


def _best_link(grid: Grid, sheet: Grid, options: ReadOptions) -> _Link | None:
    ours, theirs = _keys(grid, options), _keys(sheet, options)
    if not (options.id and Index(grid.names).matches(options.id)):
        ours[_HEADER] = set(map(_loose, grid.names))
    links = []
    for key, names in ours.items():
        for sheet_key, sheet_names in theirs.items():
            shared = (names & sheet_names) - {""}
            by_text = not all(name.replace(".", "").isdigit() for name in shared)
            if shared and (
                by_text or key == _HEADER or _both_name(grid, key, sheet, sheet_key, options)
            ):
                mostly = len(shared) > min(len(names), len(sheet_names)) / 2
                links.append(_Link(by_text and mostly, len(shared), key, sheet_key))
    return max(links, key=lambda link: link[:2], default=None)


def _link_within_names(
    grid: Grid, sheet: Grid, options: ReadOptions
) -> tuple[Grid, _Link, set[int]]:
    """Join by a part of each header name. Also return the columns that are no samples."""
    for sheet_key in _keys(sheet, options):
        if found := undress(grid, sheet.column(sheet_key)):
            renamed, samples = found
            others = set(range(len(grid.names))).difference(samples)
            return renamed, _Link(True, len(samples), _HEADER, sheet_key), others
    raise InputError(
        f"No sample name of the sheet ({listed(sheet.column(0), 3)}) is in the table's header "
        f"({listed(grid.names, 3)}) or its rows ({listed(grid.column(0), 3)}): make the names "
        "agree, or name their column with --id."
    )


def _keys(grid: Grid, options: ReadOptions) -> dict[int, set[str]]:
    """Return the columns that could name samples, each with its names."""
    index = Index(grid.names)
    if options.id and (named := index.matches(options.id)):
        return {j: set(map(_loose, grid.column(j))) for j in named}
    texts = np.flatnonzero(grid.codes.all(axis=0))[:50].tolist()
    announced = [j for j, name in enumerate(grid.names[:50]) if names_identifier(name)]
    label = index.matches(options.label) if options.label else []
    keys = {j: set(map(_loose, grid.column(j))) for j in sorted({0, *texts, *announced} - {*label})}
    return {j: names for j, names in keys.items() if j == 0 or len(names) > len(grid.lines) / 2}


def _both_name(grid: Grid, key: int, sheet: Grid, sheet_key: int, options: ReadOptions) -> bool:
    """Whether two columns of numbers are names. To join row counters is to join by position."""
    if options.id:
        return True
    for table, column in ((grid, key), (sheet, sheet_key)):
        counts = len(table.lines) > 2 and (np.diff(table.numbers[:, column]) == 1).all()
        if counts and not names_subject(table.names[column]):
            return False
    return True


def _refuse_conflicts(sheet: Grid, names: Sequence[str], columns: Iterable[int]) -> None:
    for column in columns:
        seen: dict[str, str] = {}
        for name, text in zip(names, sheet.column(column), strict=True):
            if name and fold(seen.setdefault(name, text)) != fold(text):
                raise InputError(
                    f"The sheet lists the sample {name!r} twice, with {seen[name]!r} and {text!r} "
                    f"in {sheet.names[column]!r}: remove one row."
                )
