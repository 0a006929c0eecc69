"""A fold's tipping points, from its recorded path."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.config.l0 import TippingTest
from sgmlvq.evaluation.paper.records import read_history, read_preprocessing, read_trace
from sgmlvq.io.files import DamagedError, write_json
from sgmlvq.selection.tipping import tipping_points


def find_points(folder: Path, test: TippingTest) -> list[dict[str, Any]]:
    """Return each level's figures, with the names of the features that are left."""
    trace, history = read_trace(folder), read_history(folder)
    if len(trace.mcc) != len(history.s):
        raise DamagedError(folder / "trace.csv", "it has other epochs than path.npz")
    names = read_preprocessing(folder).features
    return [
        {**asdict(point), "panel": [names[j] for j in np.flatnonzero(history.s[point.epoch - 1])]}
        for point in tipping_points(trace.mcc, trace.phase, history.sizes(), test)
    ]


def write_points(folder: Path, test: TippingTest) -> None:
    """Write them into the fold's folder."""
    write_json(folder / "tipping.json", find_points(folder, test))
