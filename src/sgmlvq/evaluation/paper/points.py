"""A fold's tipping points, from its recorded path."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.config.l0 import TippingTest
from sgmlvq.evaluation.paper.records import PathFiles, read_history, read_preprocessing, read_trace
from sgmlvq.io.files import DamagedError
from sgmlvq.selection.tipping import tipping_points


def points_in(
    trace: Path, path: Path, preprocessing: Path, test: TippingTest
) -> list[dict[str, Any]]:
    """Return each level's figures from a fold's files, with the features that are left there."""
    epochs, history = read_trace(trace), read_history(path)
    if len(epochs.mcc) != len(history.s):
        raise DamagedError(trace, f"it has other epochs than {path.name}")
    names = read_preprocessing(preprocessing).features
    return [
        {**asdict(point), "panel": [names[j] for j in np.flatnonzero(history.s[point.epoch - 1])]}
        for point in tipping_points(epochs.mcc, epochs.phase, history.sizes(), test)
    ]


def find_points(folder: Path, test: TippingTest) -> list[dict[str, Any]]:
    """Return the tipping points of the fold whose files have their usual names in `folder`."""
    files = PathFiles.inside(folder)
    return points_in(files.trace, files.path, files.preprocessing, test)
