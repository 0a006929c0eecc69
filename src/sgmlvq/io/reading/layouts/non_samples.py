"""Rows that are no samples: units at the top, repeats of the header, totals at the bottom."""

import re

import numpy as np

from sgmlvq.io.reading.cells import Kind, is_number, read_cell
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import Index, fold

#: The most rows of descriptions, or of summaries.
_MARGIN = 8
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|mean|average|median|sd|stdev|std|min|max"
    r"|l?lo[dq]|uloq|missing data freq\.|normali[sz]ation):?"
)


def drop_non_samples(grid: Grid, label: str | None) -> None:
    """Leave out rows of units, repeats of the header, and totals at the bottom."""
    found = Index(grid.names).matches(label) if label else []
    reasons = dict.fromkeys(_repeated_headers(grid), "repeats the header")
    if 0 not in reasons:
        reasons |= dict.fromkeys(range(_described(grid, found)), "holds units or descriptions")
    for row in range(len(grid) - 1, max(len(grid) - 8, 1), -1):
        if not _is_summary(grid, row):
            break
        reasons[row] = "is a summary or a footnote"
    side = "column" if grid.transposed else "row"
    for reason in sorted(set(reasons.values())):
        lines = [str(grid.lines[row]) for row in sorted(reasons) if reasons[row] == reason]
        shown = ", ".join(lines[:8]) + (f" and {len(lines) - 8} more" if len(lines) > 8 else "")
        grid.notes.append(f"Skipped {side} {shown}, which {reason}.")
    grid.keep_rows(np.delete(np.arange(len(grid)), list(reasons)))


def _repeated_headers(grid: Grid) -> list[int]:
    last = max((j for j, name in enumerate(grid.names) if name), default=0)
    rows, codes = grid.texts(last)
    named = rows[grid.words[codes] == grid.names[last]].tolist()
    return [row for row in named if all(map(str.__eq__, grid.row(row)[1:], grid.names[1:]))]


def _described(grid: Grid, label: list[int]) -> int:
    """Count the first rows that have no number, if one has words where the samples have them."""
    top = range(min(len(grid), _MARGIN))
    count = next((row for row in top if any(map(is_number, grid.row(row)))), 0)
    if not count:
        return 0
    # A sample whose every measurement failed still has a label that others have too.
    labels = grid.column(label[0]) if label else []
    first_labelled = next((row for row in top if _recurs(labels, row, count)), count)
    sample = grid.row(count)
    rows = range(min(count, first_labelled))
    worded = [row for row in rows if _holds_units(grid.row(row), sample, bool(label))]
    # Below a row of units, a labelled row without measurements names the columns' roles.
    return len(rows) if worded and label else max(worded, default=-1) + 1


def _recurs(labels: list[str], row: int, start: int) -> bool:
    return bool(labels and labels[row] and labels[row] in labels[start:])


def _holds_units(row: list[str], sample: list[str], labelled: bool) -> bool:
    # Dashes stand for no unit; a sample without values would have a name or a label.
    if not row[0] and set(row) == {"", "-"}:
        return True
    above = [text for text, below in zip(row, sample, strict=True) if is_number(below)]
    words = [text for text in above if read_cell(text).kind is Kind.WORD]
    words = [text for text in words if fold(text).replace(".", "") != "nd"]  # not detected
    # Without a label, a failed sample shows by one long word, as `failed`, and no empty cell.
    if not labelled and all(row) and len(set(words)) == 1 and re.fullmatch(r"[\w ]{6,}", words[0]):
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
