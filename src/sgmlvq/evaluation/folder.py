"""One data set's folder: its table, its splits, and a folder for each fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.io.files import read_json, reading, write_json
from sgmlvq.io.store import load_table
from sgmlvq.table import Table


def numbered(texts: tuple[str, ...] | None) -> Any:
    """Return each text's place in their sorted order, or None for None."""
    return None if texts is None else np.unique(texts, return_inverse=True)[1]


@dataclass(frozen=True)
class Study:
    """Where a data set's files lie. Repeats and folds are counted from zero."""

    root: Path

    @classmethod
    def around(cls, table_file: str) -> "Study":
        """Return the study that a stored table's file belongs to."""
        return cls(Path(table_file).parents[1])

    @property
    def data(self) -> Path:
        """The folder of the stored table."""
        return self.root / "data"

    @property
    def batch_fits(self) -> Path:
        """The file of the models that each leave one batch out."""
        return self.root / "folds" / "batches.json"

    @cached_property
    def table(self) -> Table:
        """The stored table."""
        return load_table(self.data)

    def splits(self, repeat: int | str) -> Path:
        """Return the file that gives each sample's fold in this repeat."""
        return self.root / "folds" / f"repeat-{repeat}" / "splits.json"

    def fold(self, repeat: int | str, fold: int | str) -> Path:
        """Return a fold's folder."""
        return self.splits(repeat).parent / f"fold-{fold}"

    def folds(self, repeats: int, folds: int) -> Iterator[tuple[int, int, Path]]:
        """Yield each repeat, fold and folder."""
        for repeat, fold in product(range(repeats), range(folds)):
            yield repeat, fold, self.fold(repeat, fold)

    def planned(self, repeat: int, fold: int) -> tuple[Array, Array, int]:
        """Return the training rows, the test rows and the seed that the repeat's splits give."""
        stored = read_json(self.splits(repeat))
        with reading(self.splits(repeat)):
            held = np.array([stored["fold"][name] == fold for name in self.table.samples])
            return np.flatnonzero(~held), np.flatnonzero(held), int(stored["seed"])

    def names(self, rows: Array) -> list[str]:
        """Return the names of these samples."""
        return [self.table.samples[row] for row in rows]

    def rows(self, names: list[str]) -> Array:
        """Undo `names`."""
        row_of = {name: row for row, name in enumerate(self.table.samples)}
        return np.array([row_of[name] for name in names], np.intp)

    def write_split(self, folder: Path, train: Array, test: Array, **more: Any) -> None:
        """Record which samples a fold trained on, and which it held out."""
        sides = {"train": self.names(train), "test": self.names(test)}
        write_json(folder / "split.json", {**sides, **more})

    def read_split(self, folder: Path) -> tuple[Array, Array]:
        """Undo `write_split`."""
        stored = read_json(folder / "split.json")
        with reading(folder / "split.json"):
            return self.rows(stored["train"]), self.rows(stored["test"])
