"""Join a sample sheet to a table, by sample name and never by position."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.io.reading.grid import Grid, Reason
from sgmlvq.names import Index, counted, fold, listed, names_identifier, names_subject, split_lists

Words = tuple[str, ...]
#: Of MaxQuant's many columns for each sample, these are the ones to compare between samples.
_PREFERRED = (("lfq", "intensity"), ())


class Link(NamedTuple):
    """The columns that name the samples, in the table and in the sheet.

    `key` is None if the table's header names them. `matched` are then the columns in the sheet.
    """

    key: int | None
    sheet_key: int
    matched: Sequence[int] = ()


def find_link(grid: Grid, sheet: Grid, options: ReadOptions) -> Link:
    """Find where the table and the sheet share the most names."""
    ours: dict[int | None, set[str]] = {}
    if grid.sample_columns is None:
        ours.update(_keys(grid, options).items())
    if not (ours and options.id and Index(grid.names).matches(options.id)):
        ours[None] = set(map(_loose, grid.names))
    r_numbers = {name[1:] for name in grid.names if re.fullmatch(r"X\d+", name)}
    theirs, scores = _keys(sheet, options), {}
    for key, names in ours.items():
        for sheet_key, sheet_names in theirs.items():
            counter = _counts(sheet, sheet_key)
            shared = (names | r_numbers if key is None and not counter else names) & sheet_names
            shared.discard("")
            by_text = not all(name.replace(".", "").isdigit() for name in shared)
            # To join two row counters would be to join by position.
            if shared and (
                by_text or key is None or options.id or not (counter or _counts(grid, key))
            ):
                mostly = len(shared) > min(len(names), len(sheet_names)) / 2
                scores[key, sheet_key] = by_text and mostly, len(shared), mostly
    key, sheet_key = max(scores, key=scores.__getitem__, default=(None, -1))
    # MaxQuant's column `id` numbers its proteins, and must not be joined to numbered samples.
    maxquant = any(name.startswith("LFQ intensity") for name in grid.names)
    if not scores or not scores[key, sheet_key][0 if maxquant else 2]:
        stripped = ((None, j) for j in theirs if _strip_affixes(grid, sheet.column(j)))
        key, sheet_key = next(stripped, (key, sheet_key))
    if sheet_key < 0:
        raise InputError(
            f"No sample name of the sheet ({listed(sheet.column(0), 3)}) is in the table's header "
            f"({listed(grid.names, 3)}) or its rows ({listed(grid.column(0), 3)}): make the names "
            "agree, or name their column with --id."
        )
    if key is not None:
        return Link(key, sheet_key)
    matched = np.flatnonzero(_match(grid.names, sheet.column(sheet_key)) >= 0)
    return Link(None, sheet_key, matched.tolist())


def rows_in_sheet(grid: Grid, sheet: Grid, link: Link) -> set[int]:
    """Return the rows of the samples that the sheet lists."""
    rows = _match(grid.column(link.key or 0), sheet.column(link.sheet_key))
    return set(np.flatnonzero(rows >= 0).tolist())


def join(grid: Grid, sheet: Grid, link: Link, options: ReadOptions) -> None:
    """Add the columns of a sample sheet. Samples that it lacks get empty cells."""
    grid.key = link.key or 0
    ours, theirs = grid.column(grid.key), sheet.column(link.sheet_key)
    rows = _match(ours, theirs)
    roles = [name for role, name in options.roles.items() if role != "id"]
    index = Index(sheet.names)
    needed = {
        j
        for name in [*roles, *split_lists(options.keep + options.covariates)]
        for j in index.matches(name)
    }
    _refuse_conflicts(sheet, theirs, needed)
    grid.notes += [f"Sample sheet: {note}" for note in sheet.notes]
    grid.notes.append(
        f"Joined {counted(int((rows >= 0).sum()), 'sample')} to the sheet by its column "
        f"{sheet.names[link.sheet_key]!r}."
    )
    if alone := [name for name, row in zip(ours, rows, strict=True) if row < 0]:
        grid.warnings.append(f"The sheet lacks {counted(len(alone), 'sample')}: {listed(alone)}.")
    met = {theirs[row] for row in rows if row >= 0}
    if absent := [name for name in theirs if name and name not in met]:
        count = counted(len(absent), "sample")
        grid.notes.append(f"The table lacks {count} of the sheet: {listed(absent)}.")
    # Of two columns with one name the table's is used, unless the name is that of a role.
    own = Index(grid.names)
    for j in {j for name in roles if index.matches(name) for j in own.matches(name)} - {grid.key}:
        grid.notes.append(f"Took {grid.names[j]!r} from the sheet, not from the table.")
        grid.names[j] += " (of the table)"
        grid.aside[j] = Reason.SHEET
    del own
    sheet.keep_rows(rows)
    wanted = [j for j in range(len(sheet.names)) if j != link.sheet_key or j in needed]
    attach(grid, sheet.part(wanted))


def attach(grid: Grid, sheet: Grid) -> None:
    """Add the columns of a sheet whose rows are those of the grid. They are not features."""
    own = Index(grid.names)
    added = sheet.part([j for j, name in enumerate(sheet.names) if name and not own.matches(name)])
    del own
    added.aside = dict.fromkeys(range(len(added.names)), Reason.SHEET)
    grid.add_columns(added)
    grid.unfinished = False


def _loose(name: str) -> str:
    """Ignore case and spaces, and the zeros of `007`, which a spreadsheet drops."""
    return name.lstrip("0") or "0" if name.isdigit() else fold(name)


def _match(ours: Sequence[str], theirs: Sequence[str]) -> Array:
    """Return each sample's row in the sheet, or -1. A loose match must be the only one."""
    found = {name: row for row, name in enumerate(theirs) if name}
    alone, unclaimed = set(ours) - found.keys(), found.keys() - set(ours)
    # R also replaces punctuation with points, and puts an X before a leading digit.
    for key in (_loose, _words):
        spellings, claims = Counter(map(key, unclaimed)), Counter(map(key, alone))
        loose = {key(name): name for name in unclaimed if key(name) and spellings[key(name)] == 1}
        for name in [name for name in alone if key(name) in loose]:
            if key is _loose or claims[key(name)] == 1:
                found[name] = found[loose[key(name)]]
                alone.remove(name)
                unclaimed.discard(loose[key(name)])
    return np.array([found.get(name, -1) for name in ours], np.intp)


def _keys(grid: Grid, options: ReadOptions) -> dict[int, set[str]]:
    """Return the columns that could name samples, each with its names."""
    index = Index(grid.names)
    if options.id and (named := index.matches(options.id)):
        return {j: set(map(_loose, grid.column(j))) for j in named}
    texts = np.flatnonzero(grid.n_texts == len(grid))[:50].tolist()
    announced = [j for j, name in enumerate(grid.names[:50]) if names_identifier(name)]
    announced += [] if grid.key is None else [grid.key]
    label = index.matches(options.label) if options.label else []
    keys = {j: set(map(_loose, grid.column(j))) for j in sorted({0, *texts, *announced} - {*label})}
    return {j: names for j, names in keys.items() if j == 0 or len(names) > len(grid) / 2}


def _counts(grid: Grid, column: int) -> bool:
    """Whether a column only counts the rows."""
    in_step = len(grid) > 2 and (np.diff(grid.numbers[:, column]) == 1).all()
    return bool(in_step) and not names_subject(grid.names[column])


def _strip_affixes(grid: Grid, samples: Sequence[str]) -> bool:
    """Find the sheet's names within the header's, as `S1` in `LFQ intensity S1` or `S1.raw`.

    The columns with the same words around most of the names become the grid's samples.
    """
    known: dict[Words, set[str]] = defaultdict(set)
    for name in samples:
        known[_words(name)].add(name)
    # A path may hold a name twice, as `A_1/A_1.bam` does, so the file's name is tried first.
    files = [re.split(r"[/\\](?=[^/\\]*\.\w)", name)[-1] for name in grid.names]
    return any(
        _strip(grid, known, names) for names in dict.fromkeys([tuple(files), tuple(grid.names)])
    )


def _strip(grid: Grid, known: dict[Words, set[str]], names: Sequence[str]) -> bool:
    header = [_words(name)[-24:] for name in names]
    families: dict[tuple[Words, Words], dict[int, str]] = defaultdict(dict)
    for j, words in enumerate(header):
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                same, around = known.get(words[start:end], ()), (words[:start], words[end:])
                # A bare number is part of too many names, so it needs MaxQuant's prefix.
                if len(same) == 1 and (around == _PREFERRED or not min(same).isdigit()):
                    families[around][j] = min(same)
    fitting = [around for around, found in families.items() if len(found) > len(known) / 2]
    if not fitting:
        return False
    examples = {around: grid.names[min(families[around])] for around in fitting}
    if len(fitting) > 1 and _PREFERRED not in fitting:
        raise InputError(
            f"The table has several columns for each sample, such as {listed(examples.values())}: "
            "write the full names of those that you mean in the sample sheet."
        )
    before, after = around = _PREFERRED if _PREFERRED in fitting else fitting[0]
    found = families[around]
    grid.notes.append(
        f"Matched sample names to parts of column names, as {found[min(found)]!r} in "
        f"{examples[around]!r}; to use other columns, write their full names in the sheet."
    )
    grid.names = [found.get(j, name) for j, name in enumerate(grid.names)]
    if grid.sample_columns is None:
        grid.sample_columns = [
            j
            for j, words in enumerate(header)
            if words[: len(before)] == before and words[len(words) - len(after) :] == after
        ]
    return True


def _words(name: str) -> Words:
    # R puts an X before a name that begins with a digit.
    return tuple(re.findall(r"[^\W_]+", fold(re.sub(r"^X(?=\d)", "", name))))


def _refuse_conflicts(sheet: Grid, names: Sequence[str], columns: Iterable[int]) -> None:
    for column in columns:
        seen: dict[str, str] = {}
        for name, text in zip(names, sheet.column(column), strict=True):
            if name and fold(seen.setdefault(name, text)) != fold(text):
                raise InputError(
                    f"The sheet lists the sample {name!r} twice, with {seen[name]!r} and {text!r} "
                    f"in {sheet.names[column]!r}: remove one row."
                )
