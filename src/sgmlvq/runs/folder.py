"""One data set's folder: its table, its splits, and a folder for each fold."""

from collections.abc import Iterable, Iterator, Mapping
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

#: The figures that a run may draw. Any other file in `figures/` is the user's, and is left alone.
PAPER_FIGURES = ("figure1", "size", "selection", "relevance_matrix", "takeover")
STUDY_FIGURES = (
    "size", "confusion", "roc", "calibration", "undecided", "cost", "markers", "panel", "space",
    "relevance_matrix", "takeover", "precision_recall", "decision_curve", "batches", "figure1",
    "permutation", "learning_curve",
)  # fmt: skip
#: Every study has the first few of those.
ALWAYS_DRAWN = 5
#: The files of a nested study's outer fold. The final fit has the first two.
FOLD_FILES = ("model.json", "path.json", "split.json", "predictions.csv", "baselines.json")
#: What the final fit leaves of an l0 penalty.
L0_FILES = ("trace.csv", "tipping.json")


def figure_files(folder: Path, names: Iterable[str]) -> list[Path]:
    """Return the files of these figures: each as PNG and SVG, and its caption."""
    return [folder / f"{name}.{ending}" for name in names for ending in ("png", "svg", "txt")]


def optional_files(root: Path) -> list[Path]:
    """Return the files that a study has only if its results call for them."""
    return [*figure_files(root / "figures", STUDY_FIGURES), *(root / name for name in L0_FILES)]


def sample_names(table: Table, rows: Array) -> list[str]:
    """Return the names of the samples in these rows."""
    return [table.samples[row] for row in rows.tolist()]


def sample_rows(table: Table, names: list[str]) -> Array:
    """Return the rows of the samples with these names."""
    row_of = {name: row for row, name in enumerate(table.samples)}
    return np.array([row_of[name] for name in names], np.intp)


def planned_split(table: Table, splits: Path, fold: int) -> tuple[Array, Array, int]:
    """Return a fold's training rows, test rows and seed, from its repeat's `splits.json`."""
    stored = read_json(splits)
    with reading(splits):
        held = np.array([stored["fold"][name] == fold for name in table.samples])
        return np.flatnonzero(~held), np.flatnonzero(held), int(stored["seed"])


def write_split(path: Path, table: Table, train: Array, test: Array, **more: Any) -> None:
    """Write a fold's `split.json`: the samples that it trained on, and those that it held out."""
    sides = {"train": sample_names(table, train), "test": sample_names(table, test)}
    write_json(path, sides | more)


def split_rows(table: Table, split: Mapping[str, Any]) -> tuple[Array, Array]:
    """Return the training rows and the test rows of a stored split, which names its samples."""
    return sample_rows(table, split["train"]), sample_rows(table, split["test"])


def read_split(path: Path, table: Table) -> tuple[Array, Array]:
    """Return the training rows and the test rows in a fold's `split.json`."""
    stored = read_json(path)
    with reading(path):
        return split_rows(table, stored)


@dataclass(frozen=True)
class Study:
    """Where a data set's files lie. Repeats and folds are counted from zero."""

    root: Path

    @property
    def data(self) -> Path:
        """The folder of the stored table."""
        return self.root / "data"

    @property
    def batch_fits(self) -> Path:
        """The file of the models that each leave one batch out."""
        return self.root / "folds" / "batches.json"

    @property
    def findings(self) -> Path:
        """The file of what the checks of the table found."""
        return self.root / "checks.json"

    @cached_property
    def table(self) -> Table:
        """The stored table."""
        return load_table(self.data)

    def splits(self, repeat: int) -> Path:
        """Return the file that gives each sample's fold in this repeat."""
        return self.root / "folds" / f"repeat-{repeat}" / "splits.json"

    def refits(self, repeat: int, kind: str) -> Path:
        """Return the file of a repeat's further fits: `learning_curve` or `tables`."""
        return self.splits(repeat).with_name(f"{kind}.json")

    def permutation(self, number: int) -> Path:
        """Return the file of one cross-validation on shuffled labels."""
        return self.root / "permutations" / f"{number}.json"

    def without(self, table: str) -> Path:
        """Return the folder of the final model that does without one of several tables."""
        return self.root / "without" / table

    def fold(self, repeat: int, fold: int) -> Path:
        """Return a fold's folder."""
        return self.splits(repeat).parent / f"fold-{fold}"

    def folds(self, repeats: int, folds: int) -> Iterator[tuple[int, int, Path]]:
        """Yield each repeat, fold and folder."""
        for repeat, fold in product(range(repeats), range(folds)):
            yield repeat, fold, self.fold(repeat, fold)
