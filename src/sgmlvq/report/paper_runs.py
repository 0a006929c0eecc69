"""The runs of the paper's protocol, read for the figures and the page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.evaluation.folder import Study
from sgmlvq.evaluation.paper.records import read_history, read_preprocessing, read_trace
from sgmlvq.io.files import read_json
from sgmlvq.selection.history import Trace

_MOST_SIZES = 60


@dataclass(frozen=True)
class Run:
    """One fold's path.

    `by_size` has, for each size that it passed, the mean MCC there and which of `names` were left.
    That is a bit a feature, since a wide table passes thousands of sizes.
    """

    repeat: int
    fold: int
    trace: Trace
    counts: Array
    points: list[dict[str, Any]]
    names: Array
    by_size: dict[int, tuple[float, Array]]

    @classmethod
    def read(cls, repeat: int, fold: int, folder: Path) -> "Run":
        """Read a fold's folder."""
        trace, history = read_trace(folder / "trace.csv"), read_history(folder / "path.npz")
        names, counts = (
            np.array(read_preprocessing(folder / "preprocessing.json").features, object),
            history.sizes(),
        )
        converged = np.arange(1, len(counts) + 1) >= (trace.phase == 1).sum()
        by_size = {}
        for size in np.unique(counts[converged]).tolist():
            epochs = np.flatnonzero(converged & (counts == size))
            left = np.packbits(history.s[epochs[-1]] != 0)
            by_size[size] = float(trace.mcc[epochs].mean()), left
        return cls(repeat, fold, trace, counts, read_json(folder / "tipping.json"), names, by_size)

    @property
    def levels(self) -> list[dict[str, Any]]:
        """The tipping points, without the two rows of plain GMLVQ."""
        return [point for point in self.points if point["level"].startswith("D")]

    @property
    def middle(self) -> dict[str, Any]:
        """The tipping point that the figures look at more closely: by default D5."""
        return self.levels[len(self.levels) // 2]

    def at_most(self, size: int) -> tuple[float, Array]:
        """Return the MCC and names at the largest size up to `size`: several can leave at once."""
        mcc, left = self.by_size[max(own for own in self.by_size if own <= size)]
        return mcc, self.names[np.flatnonzero(np.unpackbits(left))]


def read_runs(study: Study, repeats: int, folds: int) -> list[Run]:
    """Read every fold."""
    return [Run.read(*place) for place in study.folds(repeats, folds)]


def common_sizes(runs: list[Run]) -> list[int]:
    """Return the sizes that every run got down to, so that no mean is of a lucky few."""
    least, most = max(min(run.by_size) for run in runs), max(max(run.by_size) for run in runs)
    if most - least < _MOST_SIZES:
        return list(range(least, most + 1))
    return sorted(set(np.geomspace(least, most, _MOST_SIZES).round().astype(int).tolist()))
