"""The runs of the paper's protocol, read for the figures and the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.io.files import read_json
from sgmlvq.paper.records import (
    PathFiles,
    RunFiles,
    features_left,
    read_history,
    read_preprocessing,
    read_trace,
)
from sgmlvq.selection.history import Trace

_MOST_SIZES = 60


@dataclass(frozen=True)
class Run:
    """One fold's path.

    `by_size` has, for each size that it passed, the mean MCC there and which of `names` were left.
    It takes one bit for each feature, since a wide table passes thousands of sizes.
    """

    repeat: int
    fold: int
    files: PathFiles
    trace: Trace
    counts: Array
    points: list[dict[str, Any]]
    names: Array
    by_size: dict[int, tuple[float, Array]]

    @classmethod
    def read(cls, repeat: int, fold: int, run: RunFiles) -> "Run":
        """Read a fold's files."""
        files = run.training
        trace, history = read_trace(files.trace), read_history(files.path)
        preprocessing, counts = read_preprocessing(files.preprocessing), history.sizes()
        converged = np.arange(1, len(counts) + 1) >= (trace.phase == 1).sum()
        by_size = {}
        for size in np.unique(counts[converged]).tolist():
            epochs = np.flatnonzero(converged & (counts == size))
            left = np.packbits(features_left(history, preprocessing, epochs[-1]))
            by_size[size] = float(trace.mcc[epochs].mean()), left
        names = np.array(preprocessing.features, object)
        return cls(repeat, fold, files, trace, counts, read_json(run.points), names, by_size)

    @property
    def levels(self) -> list[dict[str, Any]]:
        """The tipping points, without the two rows of plain GMLVQ."""
        return [point for point in self.points if point["level"].startswith("D")]

    @property
    def middle(self) -> dict[str, Any]:
        """The tipping point that the figures look at more closely: by default D5."""
        return self.levels[len(self.levels) // 2]

    def at_most(self, size: int) -> tuple[float, Array]:
        """Return the MCC and the panel at `size`, or at the next smaller size if it was skipped."""
        mcc, left = self.by_size[max(own for own in self.by_size if own <= size)]
        return mcc, self.names[np.flatnonzero(np.unpackbits(left))]


def read_runs(files: Sequence[RunFiles], folds: int) -> list[Run]:
    """Read a data set's runs, which are ordered by repeat and fold."""
    return [Run.read(*divmod(number, folds), run) for number, run in enumerate(files)]


def typical_run(runs: Sequence[Run]) -> Run:
    """Return the run that is nearest to the median in oMCC and in the features at each level.

    The distances are measured in standard deviations over the runs, and summed.
    """
    figures = np.array(
        [[run.points[0]["omcc"], *(point["features"] for point in run.levels)] for run in runs]
    )
    distances = np.abs(figures - np.median(figures, axis=0)) / (figures.std(axis=0) + 1e-9)
    return runs[int(distances.sum(axis=1).argmin())]


def common_sizes(runs: list[Run]) -> list[int]:
    """Return the sizes that every run got down to, so that each mean covers all runs."""
    least, most = max(min(run.by_size) for run in runs), max(max(run.by_size) for run in runs)
    if most - least < _MOST_SIZES:
        return list(range(least, most + 1))
    return sorted(set(np.geomspace(least, most, _MOST_SIZES).round().astype(int).tolist()))
