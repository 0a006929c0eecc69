"""Tables with features in rows: recognise them, and turn them to have a row for each sample."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.io.reading.cells import DATE, Kind, read_cell
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import Index, fold, listed, split_lists, words_of

#: Names and annotations of features stand in the first columns, or the last.
_MARGIN = 8
#: Columns that describe features, though they hold numbers or nothing.
_ANNOTATION = re.compile(
    r"(row |average )?(m z|mz|rt|retention time)( min)?|(gene |sequence )?length|start|end|chr"
    r"|description|(row|alignment|entrez|entrez gene|gene) id|mass|mol weight k da|score|q value"
)
#: MaxQuant puts a plus sign in these columns.
_FLAGS = {"reverse", "potential contaminant", "contaminant", "only identified by site"}
#: HTSeq counts the reads of no gene in rows that look like genes.
_TALLY = re.compile(r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)")
LABEL_WORDS = {"class", "label", "diagnosis", "group", "outcome", "status", "condition", "target"}


def naming_column(grid: Grid, label: str | None, features: Iterable[str] = ()) -> int | None:
    """Return the column that names the features if they are in rows, or else None."""
    sought = [*features, *([label] if label else [])]
    if not sought:
        return 0 if _has_label_row(grid) else None
    header = Index(grid.names)
    across = sum(bool(header.matches(name)) for name in sought)
    if label and across and _header_holds_labels(grid, header.matches(label)):
        return header.matches(label)[0]
    if across == len(sought) or grid.headless:
        return None
    columns = {j: Index(grid.column(j)) for j in _edges(grid)}
    down = {j: sum(0 < len(columns[j].matches(name)) <= 2 for name in sought) for j in columns}
    best = max(down, key=down.__getitem__)
    return best if down[best] > across else None


def _edges(grid: Grid) -> list[int]:
    every = range(len(grid.names))
    return sorted({*every[:_MARGIN], every[-1]})


def _has_label_row(grid: Grid) -> bool:
    """Whether the first row reads `Label, A, A, B, B`."""
    name, *cells = grid.row(0)
    return words_of(name) in LABEL_WORDS and 2 <= len(set(cells)) <= len(cells) / 2


def _header_holds_labels(grid: Grid, found: list[int]) -> bool:
    """Whether the header reads `class, A, A, B, B`, above a column of different names."""
    if not found or found[0] >= _MARGIN:
        return False
    rest = [name for name in grid.names[found[0] + 1 :] if name]
    if len(rest) < 4 or len(set(rest)) > len(rest) / 2:
        return False
    return len(set(grid.column(found[0]))) > 0.9 * len(grid.lines)


def first_naming_column(grid: Grid, samples: Iterable[int]) -> int:
    """Return the first column that can name features: no sample, no counter, and mostly unique."""
    fitting = [
        j
        for j in sorted(set(_edges(grid)).difference(samples))
        if not (len(grid.lines) > 1 and (np.diff(grid.numbers[:, j]) == 1).all())
        and len(set(grid.column(j))) > len(grid.lines) / 2
    ]
    # A mass or a retention time names a feature only where nothing else does.
    if fitting and _names_annotation(grid.names[fitting[0]]):
        fitting.sort(key=lambda j: "name" not in words_of(grid.names[j]).split())
    return fitting[0] if fitting else 0


def turn(
    grid: Grid,
    naming: int,
    options: ReadOptions,
    samples: Collection[int] = (),
    others: Collection[int] = (),
) -> tuple[Grid, ReadOptions]:
    """Make rows of the columns. The header becomes the first column, and `--id` names it.

    `samples` and `others` are the columns that a sample sheet shows to be samples, and not to be.
    """
    header = Index(grid.names)
    dropped = {j for name in split_lists(options.drop) for j in header.matches(name)}
    words = np.count_nonzero(grid.codes, axis=0)
    filled = np.count_nonzero(~np.isnan(grid.numbers), axis=0)
    annotations = [
        j
        for j in range(len(grid.names))
        if j != naming
        and (
            j < naming < len(grid.names) - 1
            or j in dropped
            or j in others
            or (j not in samples and _names_annotation(grid.names[j]))
            or _annotates(grid, j, words[j], filled[j])
        )
    ]
    kept = np.setdiff1d(np.arange(len(grid.names)), [naming, *annotations])
    names = grid.column(naming)
    corner = grid.names[naming]
    is_label = bool(options.label and Index([corner]).matches(options.label))
    is_label = is_label and not Index(names).matches(options.label or "")
    rows = Index(names)
    named_row = bool(options.id and rows.matches(options.id))
    first = corner if is_label else options.id if options.id and not named_row else "sample name"
    numbers = np.full((len(kept), len(names) + 1), np.nan)
    codes = np.zeros(numbers.shape, np.int32)
    numbers[:, 1:], codes[:, 1:] = grid.numbers.T[kept], grid.codes.T[kept]
    codes[:, 0] = grid.store([grid.names[j] for j in kept])
    grid.notes.append(f"Features are in rows, named by column {naming + 1} ({corner!r}).")
    if named := [grid.names[j] for j in annotations if grid.names[j]]:
        grid.notes.append(f"Left out these columns, which are not samples: {listed(named)}.")
    if dated := [name for name in names if DATE.fullmatch(name)]:
        grid.notes.append(f"A spreadsheet may have made dates of these names: {listed(dated)}.")
    # What is left of --drop names features.
    drop = tuple(
        name
        for entry in options.drop
        for name in ([entry] if rows.matches(entry) or header.matches(entry) else entry.split(","))
        if rows.matches(name) or not header.matches(name)
    )
    turned = replace(
        grid, names=[first, *names], numbers=numbers, codes=codes, lines=kept + 1, turned=True
    )
    turned.flagged = frozenset(row + 1 for row in _flagged(grid, names))
    return turned, replace(options, drop=drop)


def _names_annotation(name: str) -> bool:
    return fold(name) in _FLAGS or _ANNOTATION.fullmatch(words_of(name)) is not None


def _flagged(grid: Grid, names: list[str]) -> list[int]:
    flags = [grid.column(j) for j, name in enumerate(grid.names) if fold(name) in _FLAGS]
    marked = [row for column in flags for row, text in enumerate(column) if text == "+"]
    return marked + [row for row, name in enumerate(names) if _TALLY.fullmatch(name)]


def _annotates(grid: Grid, column: int, words: int, numbers: int) -> bool:
    if not words:
        return not numbers and not grid.names[column]
    if numbers > words:
        return False
    kinds = Counter(read_cell(text).kind for text in grid.column(column)[:200])
    measured = kinds.total() - kinds[Kind.WORD] - kinds[Kind.MISSING]
    # A sample with few values still has the words of the rows of labels.
    return not measured and kinds[Kind.WORD] > min(3, kinds.total() / 2)
