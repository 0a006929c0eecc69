"""Recognise a table with features in rows, and transpose it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.io.reading.cells import DATE, Kind, read_cell
from sgmlvq.io.reading.grid import Grid, from_rows
from sgmlvq.io.reading.layouts.links import Link
from sgmlvq.io.reading.layouts.vendors import marked_rows, marks_features
from sgmlvq.names import LABEL_WORDS, Index, is_pattern, listed, split_lists, words_of

#: Names of features stand in this many first columns, or in the last.
_MARGIN = 8
#: Columns that describe features, although they hold numbers or nothing.
_ANNOTATION = re.compile(
    r"(row |average )?(m z|mz|rt|retention time)( min)?|(gene |sequence )?length|start|end|chr"
    r"|description|(row|alignment|entrez|entrez gene|gene) id|mass|mol weight k da|score|q value"
)


def orient(
    grid: Grid, links: Sequence[Link], options: ReadOptions, features: Collection[str]
) -> None:
    """Transpose a grid if its format, the sample sheet or the expected names call for that."""
    if grid.sample_columns is not None or (links and links[0].key is None):
        listed_in = (np.flatnonzero(link.rows(grid.names) >= 0).tolist() for link in links)
        known = set(grid.sample_columns or chain.from_iterable(listed_in))
        naming = _column_with(grid, None, features) if features else None
        _transpose(
            grid, _first_naming_column(grid, known) if naming is None else naming, known, options
        )
    elif (
        not links
        and grid.key is None
        and (naming := _column_with(grid, options.label, features)) is not None
    ):
        _transpose(grid, naming, set(), options)


def _column_with(grid: Grid, label: str | None, features: Collection[str]) -> int | None:
    """Return the column that holds more of the expected names than the header does, if any."""
    expected = [*features, *([label] if label else [])]
    if not expected:
        name, *cells = grid.row(0)  # Is the first row like `Label, A, A, B, B`?
        labels = words_of(name) in LABEL_WORDS and 2 <= len(set(cells)) <= len(cells) / 2
        return 0 if labels else None
    header = Index(grid.names)
    across = sum(bool(header.matches(name)) for name in expected)
    if label and (found := header.matches(label)) and _header_holds_labels(grid, found[0]):
        return found[0]
    if across == len(expected) or grid.headless:
        return None
    columns = {j: Index(grid.column(j)) for j in _edges(grid)}
    down = {j: sum(0 < len(columns[j].matches(name)) <= 2 for name in expected) for j in columns}
    best = max(down, key=down.__getitem__)
    return best if down[best] > across else None


def _edges(grid: Grid) -> list[int]:
    every = range(len(grid.names))
    return sorted({*every[:_MARGIN], every[-1]})


def _header_holds_labels(grid: Grid, column: int) -> bool:
    """Whether the header reads `class, A, A, B, B`, above a column of different names."""
    rest = [name for name in grid.names[column + 1 :] if name]
    if column >= _MARGIN or len(rest) < 4 or len(set(rest)) > len(rest) / 2:
        return False
    return len(set(grid.column(column))) > 0.9 * len(grid)


def _first_naming_column(grid: Grid, samples: set[int]) -> int:
    """Return the first column that is mostly unique, and is neither a sample nor a counter."""
    fitting = [
        j
        for j in sorted(set(_edges(grid)) - samples)
        if not (len(grid) > 1 and (np.diff(grid.numbers[:, j]) == 1).all())
        and len(set(grid.column(j))) > len(grid) / 2
    ]
    # A mass or a retention time names a feature only where nothing else does.
    if fitting and _names_annotation(grid.names[fitting[0]]):
        fitting.sort(key=lambda j: "name" not in words_of(grid.names[j]).split())
    return fitting[0] if fitting else 0


def _transpose(grid: Grid, naming: int, known: set[int], options: ReadOptions) -> None:
    """Make a row of each sample's column. The header becomes a column of sample names."""
    header, names, corner = Index(grid.names), grid.column(naming), grid.names[naming]
    rows = Index(names)
    # A pattern that fits some features does not drop samples as well.
    drop = [
        name for name in split_lists(options.drop) if not (is_pattern(name) and rows.like(name))
    ]
    dropped = {j for name in drop for j in header.matches(name) or header.like(name)}
    samples = [j for j in _sample_columns(grid, naming, known) if j not in dropped]
    others = sorted(set(range(len(grid.names))) - {naming, *samples})
    grid.notes.append(f"Features are in rows, named by column {naming + 1} ({corner!r}).")
    if named := [grid.names[j] for j in others if grid.names[j]]:
        grid.notes.append(f"Left out these columns, which are not samples: {listed(named)}.")
    if dated := [name for name in names if DATE.fullmatch(name)]:
        grid.notes.append(f"A spreadsheet may have turned these names into dates: {listed(dated)}.")
    if grid.sheet is not None:
        grid.sheet.keep_rows(np.flatnonzero(np.isin(grid.sample_columns or [], samples)))
    label, named_row = options.label or "", bool(options.id and rows.matches(options.id))
    is_label = bool(label and Index([corner]).matches(label) and not rows.matches(label))
    title = corner if is_label else options.id if options.id and not named_row else "sample name"
    del rows
    grid.annotations, grid.aside = grid.part([naming, *others]), marked_rows(grid)
    header_column = from_rows([title], [[grid.names[j]] for j in samples])
    grid.numbers, grid.codes = grid.numbers.T[samples], grid.codes[:, samples].T.tocsc()
    grid.names, grid.lines, grid.transposed = names, np.array(samples, np.intp) + 1, True
    grid.key = None if is_label or named_row else 0
    grid.add_columns(header_column, first=True)


def _sample_columns(grid: Grid, naming: int, known: set[int]) -> Sequence[int]:
    n_texts, n_numbers = grid.n_texts, np.count_nonzero(~np.isnan(grid.numbers), axis=0)
    start = naming + 1 if naming < len(grid.names) - 1 else 0
    # A column that the sheet lacks is a sample only if it has a fair share of numbers.
    least = np.median(n_numbers[list(known)]) / 4 if known else 0
    return [
        j
        for j in grid.sample_columns or range(start, len(grid.names))
        if j != naming
        and (
            j in known
            or not (
                n_numbers[j] < least
                or _names_annotation(grid.names[j])
                or _holds_annotations(grid, j, n_texts[j], n_numbers[j])
            )
        )
    ]


def _names_annotation(name: str) -> bool:
    return marks_features(name) or _ANNOTATION.fullmatch(words_of(name)) is not None


def _holds_annotations(grid: Grid, column: int, n_texts: int, n_numbers: int) -> bool:
    if not n_texts:
        return not n_numbers and not grid.names[column]
    if n_numbers > n_texts:
        return False
    kinds = Counter(read_cell(text).kind for text in grid.column(column, 200))
    measured = kinds.total() - kinds[Kind.WORD] - kinds[Kind.MISSING]
    # A sample with few values still has a few words, from the rows of labels.
    return not measured and kinds[Kind.WORD] > min(3, kinds.total() / 2)
