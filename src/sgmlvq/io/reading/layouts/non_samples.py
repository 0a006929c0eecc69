"""Rows that are not samples: units at the top, repeats of the header, totals at the bottom.

A row with a label, a level that training knew, or an entry in the sample sheet is a sample.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from sgmlvq.io.reading.categories import level_key
from sgmlvq.io.reading.cells import Kind, is_number, read_cell
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import Index, fold

#: At most this many rows at either end are looked at.
_MARGIN = 8
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|mean|average|median|sd|stdev|std|min|max"
    r"|l?lo[dq]|uloq|missing data freq\.|normali[sz]ation):?"
)
_DESCRIPTION = re.compile(r"|units?|einheit|type|description|panel|assay|uniprot( ?id)?|olink ?id")
_UNIT = re.compile(
    r"[\[(].*[\])]|(?!n/d).*[/%°].*|(year|yr|day|week|month|unit|count)s?|mmhg|bpm|npx|ct|ratio"
    r"|a\.?u\.?|[kcmμunpf]?[gmls]|min|h"
)


def drop_non_samples(
    grid: Grid, label: str | None, known: Mapping[str, Collection[str] | None], in_sheet: set[int]
) -> None:
    """Leave out the rows that are not samples.

    `known` has the columns that a model needs, each with its levels or classes if it has any.
    `in_sheet` are the rows that the sample sheet lists.
    """
    index = Index(grid.names)
    labels = next((grid.column(j) for j in index.matches(label or "") if label), [""] * len(grid))
    levels = {
        j: set(map(level_key, known[n] or ())) for n in known if known[n] for j in index.matches(n)
    }
    cells = {j: grid.column(j) for j in levels}

    def is_known(row: int) -> bool:
        return row in in_sheet or any(level_key(cells[j][row]) in levels[j] for j in levels)

    reasons = dict.fromkeys(_repeated_headers(grid), "repeats the header")
    if 0 not in reasons:
        rows = _descriptions(grid, labels, named=grid.names[0] not in known)
        reasons |= {row: "holds units or descriptions" for row in rows if not is_known(row)}
    rows = _summaries(grid, labels)
    reasons |= {row: "is a summary or a footnote" for row in rows if not is_known(row)}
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


def _descriptions(grid: Grid, labels: list[str], named: bool) -> list[int]:
    """Return the first rows that have no number and show that they describe the columns.

    A sample whose measurements all failed has words too, so words alone are not enough.
    """
    top = [grid.row(row) for row in range(min(len(grid), _MARGIN))]
    count = next((row for row, cells in enumerate(top) if any(map(is_number, cells))), 0)
    found: list[int] = []
    for row, cells in enumerate(top[:count]):
        if labels[row] and level_key(labels[row]) in map(level_key, set(labels[count:])):
            break
        above = [text for text, below in zip(cells, top[count], strict=True) if is_number(below)]
        words = [fold(text) for text in above if read_cell(text).kind is Kind.WORD]
        titled = named and _DESCRIPTION.fullmatch(fold(cells[0])) is not None
        units = sum(_UNIT.fullmatch(word) is not None for word in words) >= len(words) / 2
        worded = len(words) >= max(1, len(above) / 4) and (titled or units or labels[row])
        if worded or (found and labels[row]) or (not cells[0] and set(cells) == {"", "-"}):
            found.append(row)
    return found


def _summaries(grid: Grid, labels: list[str]) -> list[int]:
    """Return the last rows that are footnotes, or are named like `Total`."""
    found = {}
    for row in range(len(grid) - 1, max(len(grid) - _MARGIN, 1), -1):
        cells = [(j, text) for j, text in enumerate(grid.row(row)) if text]
        column, text = cells[0] if cells else (0, "")
        footnote = len(cells) == 1 and len(grid.names) > 2 and text.count(" ") > 1
        summary = _SUMMARY.fullmatch(fold(text)) and grid.column(column).count(text) == 1
        if not footnote and not summary:
            break
        # A spreadsheet's formulas also summarise a label that is a number.
        if labels[row] in ("", text) or is_number(labels[row]):
            found[row] = fold(text)
    if len(found) == 1:
        [(row, name)] = found.items()
        if name in ("max", "min") or (labels[row] and Counter(labels)[labels[row]] > 1):
            return []
    return list(found)
