"""Type each column as numeric or categorical, for files and DataFrames alike."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.io.reading.categories import encode, merger_note, unify
from sgmlvq.io.reading.cells import ABSENT
from sgmlvq.io.reading.columns.numbers import NumberReader
from sgmlvq.io.reading.grid import Grid, from_frame
from sgmlvq.names import listed
from sgmlvq.table import Levels, Table


def find_categories(grid: Grid, numbers: NumberReader, columns: Iterable[int]) -> set[int]:
    """Return which of the columns hold text, and convert the others to numbers."""
    return {j for j in columns if grid.names[j] in grid.categorical or not numbers.convert(j)}


def learn_levels(
    grid: Grid, rows: Array, columns: Mapping[str, int], categories: Collection[int]
) -> Levels:
    """Return the levels of those named columns that are categories."""
    levels, mergers = {}, []
    for name, j in columns.items():
        if j in categories:
            texts, merged = unify(pick(grid.column(j), rows), (), grid.names[j] in grid.categorical)
            levels[name] = tuple(sorted(set(texts) - {""}))
            mergers += merger_note(name, merged)
    if levels:
        grid.notes += [f"Read as categories: {listed(levels)}.", *mergers[:5]]
    return levels


def to_table(grid: Grid, rows: Array, columns: Mapping[str, int], levels: Levels) -> Table:
    """Return some rows of the named columns, with each category as the index of its level."""
    values = grid.numbers[np.ix_(rows, np.fromiter(columns.values(), np.intp))]
    values += 0.0  # Minus zero becomes zero, since formats write it differently.
    for position, (name, j) in enumerate(columns.items()):
        if name in levels:
            values[:, position], unseen = encode(pick(grid.column(j), rows), levels[name])
            if unseen:
                grid.warnings.append(
                    f"Read as missing in {name!r}, since training never saw it: {listed(unseen)}."
                )
    return Table(tuple(columns), values, levels)


def pick(texts: Sequence[str], rows: Array) -> tuple[str, ...]:
    """Return the texts of some rows."""
    return tuple(np.array(texts, object)[rows].tolist())


def table_from_frame(frame: Any, features: Sequence[str], levels: Levels | None = None) -> Table:
    """Return a DataFrame as a table, with the column types that a file's columns would get.

    No column is set aside, and a word among numbers is an error.

    Parameters
    ----------
    frame : DataFrame of shape (n_samples, n_features)
    features : sequence of str
        A unique name for each column.
    levels : mapping, optional
        For prediction, the levels of each category in training. Other columns are numeric.

    Returns
    -------
    Table
        Its `warnings` name the levels that training never saw, which are missing.
    """
    for name, dtype in zip(features, frame.dtypes, strict=True):
        if dtype.kind in "Mm":
            raise InputError(f"The column {name!r} holds times: drop or convert it.")
    # Python's users expect True and False to be numbers.
    flags = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind == "b"]
    frame = frame.set_axis(list(features), axis=1)
    frame = frame.astype({features[j]: float for j in flags if features[j] not in (levels or ())})
    grid, rows = from_frame(frame), np.arange(len(frame))
    columns = {name: j for j, name in enumerate(features)}
    if levels is None:
        categories = find_categories(grid, NumberReader(grid, None), columns.values())
        levels = learn_levels(grid, rows, columns, categories)
    for j in np.flatnonzero(grid.n_texts).tolist():
        if features[j] not in levels:
            at, codes = grid.texts(j)
            grid.numbers[at, j] = [_plain_number(word, features[j]) for word in grid.words[codes]]
    return replace(to_table(grid, rows, columns, levels), warnings=tuple(grid.warnings))


def _plain_number(text: str, name: str) -> float:
    try:
        return np.nan if text in ABSENT else float(text)
    except ValueError:
        raise InputError(
            f"The column {name!r} holds numbers and also {text!r}. Replace such words, or make "
            "the column a pandas category."
        ) from None
