"""Join sample sheets to a table, by sample name and never by position."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.names import Index, counted, fold, listed, names_identifier, names_subject, split_lists
from sgmlvq.options import ReadOptions
from sgmlvq.read.cells import ABSENT, level_key
from sgmlvq.read.grid import Grid, Reason
from sgmlvq.read.vendors import maxquant_sums

Words = tuple[str, ...]
Around = tuple[Words, Words]
#: Of MaxQuant's many columns for each sample, these are the ones to compare between samples.
_PREFERRED: list[Around] = [
    (("lfq", "intensity"), ()),
    (("reporter", "intensity", "corrected"), ()),
]


class Link(NamedTuple):
    """A sheet, and the columns that name the samples in the table and in the sheet.

    `key` is None if the table's header names them. `names` has the sample of each of the sheet's
    rows, which is written as in the table where one name is only a part of the other.
    """

    sheet: Grid
    key: int | None
    sheet_key: int
    names: Sequence[str]

    def rows(self, samples: Sequence[str]) -> Array:
        """Return the sheet's row for each of the table's sample names, or -1."""
        return match_names(samples, self.names)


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
        tried = product(dict.fromkeys([*ours, None]), theirs, (True, False))
        best = max((_match(grid, sheet, *each) for each in tried), key=_Match.rank, default=None)
        if best and best.pairs:
            return _link_within(grid, sheet, best)
        if best and best.rivals and not scores:
            raise InputError(
                f"Several names fit each sample, such as {listed(min(best.rivals.values()))}: "
                "write the full names of those that you mean in both the table and the sheet."
            )
    if sheet_key < 0:
        raise InputError(
            f"No sample name of the sheet ({listed(sheet.column(0), 3)}) is in the table's header "
            f"({listed(grid.names, 3)}) or its rows ({listed(grid.column(0), 3)}): make the names "
            "agree, or name their column with --id."
        )
    return Link(sheet, key, sheet_key, sheet.column(sheet_key))


class _Match(NamedTuple):
    """Names that are parts of others. The short ones are the sheet's if `in_table`.

    `pairs` has the long name of each short one, and `rivals` those of a short one that has several.
    `around` are the words before and after the short names, if they are the same for all.
    """

    key: int | None
    sheet_key: int
    in_table: bool
    pairs: dict[str, str]
    rivals: dict[str, list[str]]
    around: Around | None

    def rank(self) -> tuple[int, int]:
        return len(self.pairs), len(self.rivals)


def _match(grid: Grid, sheet: Grid, key: int | None, sheet_key: int, in_table: bool) -> _Match:
    """Match each name to the only one that holds it between a prefix and a suffix."""
    sides = sheet.column(sheet_key), grid.names if key is None else grid.column(key)
    shorts, longs = (list(dict.fromkeys(side)) for side in (sides if in_table else sides[::-1]))
    hits = _hits(shorts, longs)
    # Words that stand around most names tell `S1.raw` from `S1_blank.raw`.
    counts = Counter(around for found in hits.values() for around in set(found.values()))
    usual = [around for around in counts if counts[around] > len(hits) / 2]
    usual = [around for around in _PREFERRED if around in usual][:1] or usual
    # Others may differ a little, as `01B` does from `01A` at the end of a barcode.
    shapes = {(before, len(after)) for before, after in usual}
    fits = {
        short: [long for long in found if long == short]
        or [long for long in found if found[long] in usual]
        or [long for long, (a, b) in found.items() if not usual or (a, len(b)) in shapes]
        for short, found in hits.items()
    }
    claims = Counter(long for found in fits.values() for long in found)
    pairs = {short: found[0] for short, found in fits.items() if sum(claims[n] for n in found) == 1}
    rivals = {short: found for short, found in fits.items() if len(found) > 1}
    arounds = {hits[short][long] for short, long in pairs.items()}
    least = min(len(shorts), len(longs)) / 2
    if len(pairs) <= least:
        return _Match(key, sheet_key, in_table, {}, rivals if len(rivals) > least else {}, None)
    shared = arounds.pop() if len(arounds) == 1 else None
    return _Match(key, sheet_key, in_table, pairs, rivals, shared)


def _hits(shorts: Sequence[str], longs: Sequence[str]) -> dict[str, dict[str, Around]]:
    """Return the long names that hold each short one's words, with the words around them."""
    known = defaultdict(list)
    for name in shorts:
        known[_words(name)].append(name)
    sizes = sorted({*map(len, known)} - {0}, reverse=True)
    hits: dict[str, dict[str, Around]] = defaultdict(dict)
    for long in longs:
        # The longest name counts, so that `S1` does not claim the file of `S1_b`.
        for words, size in product(_readings(long), sizes):
            found = [
                (short, _around(words, start, start + size))
                for start in range(len(words) - size + 1)
                for short in known.get(words[start : start + size], ())
            ]
            # A bare number is part of too many names, so it needs MaxQuant's prefix.
            if found := [hit for hit in found if hit[1] in _PREFERRED or not hit[0].isdigit()]:
                for short, around in found:
                    hits[short][long] = around
                break
    return hits


def _readings(name: str) -> list[Words]:
    """Return the words of a path's file, and of all of it: `A/A.bam` holds a name twice."""
    file = re.split(r"[/\\](?=[^/\\]*\.\w)", name)[-1]
    return [_words(text)[:40] for text in dict.fromkeys([file, name])]


def _around(words: Words, start: int, end: int) -> Around:
    """Return the words around a part. A leading number, as in `[1] S1.raw`, only counts files."""
    before = words[:start]
    return ("0", *before[1:]) if before and before[0].isdigit() else before, words[end:]


def _link_within(grid: Grid, sheet: Grid, match: _Match) -> Link:
    """Link names that are parts of others. Columns lose a prefix and a suffix that all share."""
    theirs, (short, long) = sheet.column(match.sheet_key), next(iter(match.pairs.items()))
    grid.notes.append(
        f"Matched sample names to parts of longer ones, as {short!r} in {long!r}; to match them "
        "otherwise, write the full names in the sheet."
    )
    if match.rivals:
        grid.warnings.append(
            f"These names are part of more than one sample's name, and were not matched: "
            f"{listed(match.rivals)}. Write the full names in both the table and the sheet."
        )
    shorts = {long: short for short, long in match.pairs.items()}
    if match.key is None and match.in_table and match.around:
        (before, after), sums = match.around, maxquant_sums(grid.names)
        if grid.sample_columns is None:
            ends = len(before), len(after)
            grid.sample_columns = [
                j
                for j, name in enumerate(grid.names)
                if (name in shorts or j not in sums)
                and match.around in (_around(w, ends[0], len(w) - ends[1]) for w in _readings(name))
            ]
        grid.names = [shorts.get(name, name) for name in grid.names]
    else:
        theirs = [(match.pairs if match.in_table else shorts).get(name, name) for name in theirs]
    return Link(sheet, match.key, match.sheet_key, theirs)


def _loose(name: str) -> str:
    """Ignore case and spaces, and the zeros of `007`, which a spreadsheet drops."""
    return name.lstrip("0") or "0" if name.isdigit() else fold(name)


def match_names(ours: Sequence[str], theirs: Sequence[str]) -> Array:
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
    return len(grid) > 2 and grid.counts_rows(column) and not names_subject(grid.names[column])


def _words(name: str) -> Words:
    # R puts an X before a name that begins with a digit.
    return tuple(re.findall(r"[^\W_]+", fold(re.sub(r"^X(?=\d)", "", name))))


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
