"""What `inspect` says about a table, beyond the reader's own notes."""

import hashlib
import json
from collections import Counter
from pathlib import Path

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.io.reading.categories import level_key, unify
from sgmlvq.io.reading.cells import DATE
from sgmlvq.io.reading.grid import FloatArray
from sgmlvq.io.reading.reader import arrange
from sgmlvq.io.reading.shape import LABEL_WORDS
from sgmlvq.names import words_of
from sgmlvq.table import Table

_MAX_CLASSES = 20


def digest(table: Table) -> str:
    """Hash the values, to seven digits, and the labels.

    The names and order of columns and the case of texts do not count; the order of rows does.
    """
    columns = []
    for name, column in zip(table.features, table.values.T, strict=True):
        if name in table.levels:
            keys = [level_key(level) for level in table.levels[name]]
            content = json.dumps(["" if np.isnan(i) else keys[int(i)] for i in column]).encode()
        else:
            # Spreadsheets and parsers differ in the last digits.
            fraction, exponent = np.frexp(column.astype(float))
            with np.errstate(over="ignore"):
                rounded = np.ldexp(np.round(fraction * 2**24), exponent - 24) + 0.0
            content = np.where(np.isnan(column), np.nan, rounded).astype("<f8").tobytes()
        columns.append(hashlib.sha256(content).digest())
    keys_of = {label: level_key(label) for label in set(table.labels or ())}
    labels = json.dumps([keys_of[label] for label in table.labels or ()]).encode()
    return hashlib.sha256(b"".join(sorted(columns)) + labels).hexdigest()


def likely_labels(path: Path, options: ReadOptions) -> dict[str, dict[str, int]]:
    """Return the columns that could be the label, likeliest first, with their classes' sizes."""
    grid = arrange(path, options).grid
    every = range(len(grid.names))
    worded = np.flatnonzero(grid.codes.any(axis=0))[:200].tolist()
    named = {j for j in every if LABEL_WORDS.intersection(words_of(grid.names[j]).split())}
    found = []
    for j in {*every[:10], *every[-10:], *worded, *named}:
        if len(np.unique(grid.numbers[:1000, j])) > _MAX_CLASSES + 1:
            continue
        counts = Counter(filter(None, unify(grid.column(j))[0]))
        dated = any(map(DATE.fullmatch, counts))
        if 2 <= len(counts) <= min(_MAX_CLASSES, counts.total() / 2) and not dated:
            rank = (j not in named, j not in worded, len(counts), j)
            found.append((rank, grid.names[j], dict(sorted(counts.items()))))
    return {name: counts for _, name, counts in sorted(found)[:10] if name}


def suggest_transform(table: Table) -> list[str]:
    """Suggest logarithms where most features are intensities with a long upper tail."""
    numeric = [j for j, name in enumerate(table.features) if name not in table.levels]
    columns = (table.values[:, j].astype(float) for j in numeric[:: len(numeric) // 500 + 1])
    finite = [column[np.isfinite(column)] for column in columns]
    varied = [column for column in finite if len(np.unique(column[column != 0])) >= 8]
    helped = sum(map(_log_helps, varied))
    if helped <= len(varied) / 2:
        return []
    return [
        f"{helped / len(varied):.0%} of the measured features are never negative and have a long "
        "upper tail that logarithms shorten: consider --transform log."
    ]


def _log_helps(column: FloatArray) -> bool:
    if column.min() < 0:
        return False
    skew = _skew(column / column.max())
    return skew > 1 and abs(_skew(np.log(column[column > 0]))) < skew / 2


def _skew(column: FloatArray) -> float:
    centred = column - column.mean()
    return float((centred**3).mean() / max((centred**2).mean() ** 1.5, 1e-300))
