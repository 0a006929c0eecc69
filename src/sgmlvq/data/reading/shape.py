"""Bring a grid into shape: a row for each sample, and no row that is not one."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from sgmlvq.data.reading.cells import DATE, Kind, is_number, read_cell
from sgmlvq.data.reading.grid import Grid
from sgmlvq.data.reading.options import ReadOptions
from sgmlvq.names import Index, fold, listed, split_lists

#: Names and annotations of features stand in the first columns.
_MARGIN = 8
_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|mean|average|median|sd|stdev|std|min|max):?")


def naming_column(grid: Grid, label: str | None, features: Iterable[str] = ()) -> int | None:
    """Return the column that names the features if they are in rows, or else None."""
    sought = [*features, *([label] if label else [])]
    header = Index(grid.names)
    across = sum(bool(header.matches(name)) for name in sought)
    if label and across and _header_holds_labels(grid, header.matches(label)):
        return header.matches(label)[0]
    if across == len(sought):
        return None
    columns = [Index(grid.column(j)) for j in range(min(_MARGIN, len(grid.names)))]
    down = [sum(0 < len(column.matches(name)) <= 2 for name in sought) for column in columns]
    return down.index(max(down)) if max(down) > across else None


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
    for j in sorted(set(range(min(_MARGIN, len(grid.names)))) - set(samples)):
        counts = len(grid.lines) > 1 and (np.diff(grid.numbers[:, j]) == 1).all()
        if not counts and len(set(grid.column(j))) > len(grid.lines) / 2:
            return j
    return 0


def turn(grid: Grid, naming: int, options: ReadOptions) -> tuple[Grid, ReadOptions]:
    """Make rows of the columns. The header becomes the first column, and `--id` names it."""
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
    return turned, replace(options, drop=drop)


def _annotates(grid: Grid, column: int, words: int, numbers: int) -> bool:
    if not words:
        return not numbers and not grid.names[column]
    if numbers > words:
        return False
    kinds = Counter(read_cell(text).kind for text in grid.column(column)[:200])
    measured = kinds.total() - kinds[Kind.WORD] - kinds[Kind.MISSING]
    # A sample with few values still has the words of the rows of labels.
    return not measured and kinds[Kind.WORD] > min(3, kinds.total() / 2)


def drop_other_rows(grid: Grid, label: str | None) -> Grid:
    """Leave out a row of units, repeats of the header, and totals at the bottom."""
    found = Index(grid.names).matches(label) if label else []
    reasons = dict.fromkeys(_repeated_headers(grid), "repeats the header")
    if len(grid.lines) > 1 and 0 not in reasons and _holds_units(grid, found):
        reasons[0] = "holds units or descriptions"
    for row in range(len(grid.lines) - 1, max(len(grid.lines) - 8, 1), -1):
        if not _is_summary(grid, row):
            break
        reasons[row] = "is a summary or a footnote"
    side = "column" if grid.turned else "row"
    for reason in sorted(set(reasons.values())):
        lines = [str(grid.lines[row]) for row in sorted(reasons) if reasons[row] == reason]
        shown = ", ".join(lines[:8]) + (f" and {len(lines) - 8} more" if len(lines) > 8 else "")
        grid.notes.append(f"Skipped {side} {shown}, which {reason}.")
    return grid.without_rows(list(reasons))


def _repeated_headers(grid: Grid) -> list[int]:
    last = max((j for j, name in enumerate(grid.names) if name), default=0)
    codes = grid.codes[:, last]
    naming = [code for code in pd.unique(codes) if code and grid.words[code] == grid.names[last]]
    named = np.flatnonzero(np.isin(codes, naming)).tolist()
    return [row for row in named if all(map(str.__eq__, grid.row(row)[1:], grid.names[1:]))]


def _holds_units(grid: Grid, label: list[int]) -> bool:
    """Whether the first row has no number, and words above most numbers of the next."""
    first, second = grid.row(0), grid.row(1)
    if any(is_number(text) for text in first):
        return False
    # A sample whose every measurement failed still has a label that others have too.
    labels = grid.column(label[0]) if label else [""]
    if labels[0] and labels[0] in labels[1:]:
        return False
    above = [text for text, below in zip(first, second, strict=True) if is_number(below)]
    words = [text for text in above if read_cell(text).kind is Kind.WORD]
    # Without a label, such a sample shows by one long word, as `failed`, and no empty cell.
    if not label and all(first) and len(set(words)) == 1 and re.fullmatch(r"[\w ]{6,}", words[0]):
        return False
    return len(words) >= max(1, len(above) / 4)


def _is_summary(grid: Grid, row: int) -> bool:
    cells = [(j, text) for j, text in enumerate(grid.row(row)) if text]
    if not cells:
        return False
    column, text = cells[0]
    footnote = len(cells) == 1 and len(grid.names) > 2 and text.count(" ") > 1
    summary = _SUMMARY.fullmatch(fold(text)) is not None
    return footnote or (summary and grid.column(column).count(text) == 1)
