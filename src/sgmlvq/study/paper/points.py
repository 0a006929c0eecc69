"""A fold's tipping points, from its recorded path."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.core.schedule import Test
from sgmlvq.core.tipping import tipping_points
from sgmlvq.data.files import DamagedError, write_json
from sgmlvq.study.paper.records import read_history, read_preprocessing, read_trace


def find_points(folder: Path, test: Test) -> list[dict[str, Any]]:
    """Return each level's figures, with the names of the features that are left."""
    trace, history = read_trace(folder), read_history(folder)
    if len(trace.mcc) != len(history.s):
        raise DamagedError(folder / "trace.csv", "it has other epochs than path.npz")
    names = read_preprocessing(folder).features
    return [
        {**asdict(point), "panel": [names[j] for j in np.flatnonzero(history.s[point.epoch - 1])]}
        for point in tipping_points(trace.mcc, trace.phase, history.counts(), test)
    ]


def write_points(folder: Path, test: Test) -> None:
    """Write them into the fold's folder."""
    write_json(folder / "tipping.json", find_points(folder, test))
