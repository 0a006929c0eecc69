"""Find where a table and a sample sheet name the same samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.io.reading.grid import Grid
from sgmlvq.io.reading.layouts.vendors import maxquant_sums
from sgmlvq.names import Index, fold, listed, names_identifier, names_subject

Words = tuple[str, ...]
#: Of MaxQuant's many columns for each sample, these are the ones to compare between samples.
_PREFERRED = [(("lfq", "intensity"), ()), (("reporter", "intensity", "corrected"), ())]


class Link(NamedTuple):
    """A sheet, and the columns that name the samples in the table and in the sheet.

    `key` is None if the table's header names them. `names` has the sample of each of the sheet's
    rows, which is written as in the table where one name only begins the other.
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
        links = (_link_by_start(grid, sheet, k, j) for k in ours for j in theirs)
        begun = next(filter(None, links), None)
        # Where all names end alike, as `S1.raw` and `S2.raw` do, the ending is stripped instead.
        alike = begun is None or (begun.key is None and _end_alike(begun))
        stripped = (j for j in theirs if alike and _strip_affixes(grid, sheet.column(j)))
        if (j := next(stripped, None)) is not None:
            key, sheet_key = None, j
        elif begun:
            _describe(grid, begun)
            return begun
    if sheet_key < 0:
        raise InputError(
            f"No sample name of the sheet ({listed(sheet.column(0), 3)}) is in the table's header "
            f"({listed(grid.names, 3)}) or its rows ({listed(grid.column(0), 3)}): make the names "
            "agree, or name their column with --id."
        )
    return Link(sheet, key, sheet_key, sheet.column(sheet_key))


def _samples(grid: Grid, key: int | None) -> list[str]:
    return grid.names if key is None else grid.column(key)


def _link_by_start(grid: Grid, sheet: Grid, key: int | None, sheet_key: int) -> Link | None:
    """Link names of which one begins the other, as a patient's barcode begins a sample's."""
    ours, theirs = _samples(grid, key), sheet.column(sheet_key)
    pairs = [(short, long) for short, longs in _begun(theirs, ours).items() for long in longs]
    pairs += [(long, short) for short, longs in _begun(ours, theirs).items() for long in longs]
    pairs = list(dict.fromkeys(pairs))
    in_sheet, in_table = Counter(name for name, _ in pairs), Counter(name for _, name in pairs)
    found = {their: our for their, our in pairs if in_sheet[their] == in_table[our] == 1}
    if len(found) <= min(len(set(ours)), len(set(theirs))) / 2:
        return None
    return Link(sheet, key, sheet_key, [found.get(name, name) for name in theirs])


def _begun(shorts: Sequence[str], longs: Sequence[str]) -> dict[str, list[str]]:
    """Return the long names that begin with the words of each short one, where there are any."""
    # A bare number begins too many names.
    starts = {_words(name): name for name in shorts if not name.isdigit()}
    found = defaultdict(list)
    for name in dict.fromkeys(longs):
        words = _words(name)[:24]
        for end in range(1, len(words) + 1):
            if words[:end] in starts:
                found[starts[words[:end]]].append(name)
    return found


def _changed(link: Link) -> list[tuple[str, str]]:
    """Return the sheet's names that the table writes differently, each with the table's."""
    pairs = zip(link.sheet.column(link.sheet_key), link.names, strict=True)
    return [(their, our) for their, our in pairs if their != our]


def _end_alike(link: Link) -> bool:
    return len({_words(our)[len(_words(their)) :] for their, our in _changed(link)}) <= 1


def _describe(grid: Grid, link: Link) -> None:
    """Say that names were matched by their start, and which of them could not be."""
    for their, our in _changed(link)[:1]:
        grid.notes.append(f"Matched sample names by their start, as {their!r} with {our!r}.")
    ours, theirs = _samples(grid, link.key), link.sheet.column(link.sheet_key)
    begun = _begun(theirs, ours) | _begun(ours, theirs)
    exact = set(ours) & set(theirs)
    if open_names := [name for name in begun if len(begun[name]) > 1 and name not in exact]:
        grid.warnings.append(
            f"These names begin more than one sample's name, and were not matched: "
            f"{listed(open_names)}. Write the full names in both the table and the sheet."
        )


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
                if len(same) == 1 and (around in _PREFERRED or not min(same).isdigit()):
                    families[around][j] = min(same)
    fitting = [around for around, found in families.items() if len(found) > len(known) / 2]
    if not fitting:
        return False
    examples = {around: grid.names[min(families[around])] for around in fitting}
    preferred = [around for around in _PREFERRED if around in fitting]
    if len(fitting) > 1 and not preferred:
        raise InputError(
            f"The table has several columns for each sample, such as {listed(examples.values())}: "
            "write the full names of those that you mean in the sample sheet."
        )
    before, after = around = (preferred or fitting)[0]
    found = families[around]
    grid.notes.append(
        f"Matched sample names to parts of column names, as {found[min(found)]!r} in "
        f"{examples[around]!r}; to use other columns, write their full names in the sheet."
    )
    sums = maxquant_sums(grid.names).difference(found)
    grid.names = [found.get(j, name) for j, name in enumerate(grid.names)]
    if grid.sample_columns is None:
        grid.sample_columns = [
            j
            for j, words in enumerate(header)
            if words[: len(before)] == before
            and words[len(words) - len(after) :] == after
            and j not in sums
        ]
    return True


def _words(name: str) -> Words:
    # R puts an X before a name that begins with a digit.
    return tuple(re.findall(r"[^\W_]+", fold(re.sub(r"^X(?=\d)", "", name))))
