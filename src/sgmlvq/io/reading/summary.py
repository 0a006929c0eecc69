"""What `inspect` says about a table, beyond the reader's own notes."""

import hashlib
import json
from collections import Counter

import numpy as np

from sgmlvq.io.reading.categories import level_key, unify
from sgmlvq.io.reading.cells import are_dates
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import LABEL_WORDS, words_of
from sgmlvq.table import Table

_MAX_CLASSES = 20


def digest(table: Table) -> str:
    """Hash the values, to seven digits, and the labels.

    The names and order of columns and the case of texts do not count; the order of rows does.
    """
    hashes = []
    step = 200_000 // len(table.values) + 1
    for start in range(0, len(table.features), step):
        block = np.ascontiguousarray(table.values[:, start : start + step].T, float)
        # Spreadsheets and parsers differ in the last digits.
        fraction, exponent = np.frexp(block)
        rounded = np.ldexp(np.round(fraction * 2**24), exponent - 24) + 0.0
        rounded[np.isnan(block)] = np.nan
        for name, column in zip(table.features[start : start + step], rounded, strict=True):
            content = column.astype("<f8").tobytes()
            if name in table.levels:
                keys = [level_key(level) for level in table.levels[name]]
                content = json.dumps(["" if np.isnan(i) else keys[int(i)] for i in column]).encode()
            hashes.append(hashlib.sha256(content).digest())
    keys_of = {label: level_key(label) for label in set(table.labels or ())}
    labels = json.dumps([keys_of[label] for label in table.labels or ()]).encode()
    return hashlib.sha256(b"".join(sorted(hashes)) + labels).hexdigest()


def likely_labels(grid: Grid) -> dict[str, dict[str, int]]:
    """Return the columns that could be the label, likeliest first, with their classes' sizes."""
    every = range(len(grid.names))
    worded = np.flatnonzero(grid.n_texts)[:200].tolist()
    named = {j for j in every if LABEL_WORDS.intersection(words_of(grid.names[j]).split())}
    found = []
    for j in {*every[:10], *every[-10:], *worded, *named}:
        if len(np.unique(grid.numbers[:1000, j])) > _MAX_CLASSES + 1:
            continue
        counts = Counter(filter(None, unify(grid.column(j))[0]))
        dated = are_dates(grid.names[j], list(counts.elements()))
        if 2 <= len(counts) <= min(_MAX_CLASSES, counts.total() / 2) and not dated:
            rank = (j not in named, j not in worded, len(counts), j)
            found.append((rank, grid.names[j], dict(sorted(counts.items()))))
    return {name: counts for _, name, counts in sorted(found)[:10] if name}
