"""A fold's tipping points, from its recorded path."""

from dataclasses import asdict
from itertools import compress
from typing import Any

import numpy as np

from sgmlvq.config.l0 import TippingTest
from sgmlvq.io.files import DamagedError
from sgmlvq.paper.records import (
    PathFiles,
    features_left,
    read_history,
    read_preprocessing,
    read_trace,
)
from sgmlvq.runs.folder import read_split
from sgmlvq.selection.tipping import tipping_points
from sgmlvq.stats.codes import numbered
from sgmlvq.table import Table


def find_points(
    files: PathFiles, test: TippingTest, unseen: Table | None = None
) -> list[dict[str, Any]]:
    """Return each level's figures, with the features that are left there.

    If the path was validated on a part of the training fold, `unseen` is the data set's table.
    Each `mcc` is then that of the same models on the test fold, and the score that found the point
    is kept as `validation_mcc`.
    """
    trace, history = read_trace(files.trace), read_history(files.path)
    if len(trace.mcc) != len(history.s):
        raise DamagedError(files.trace, f"it has other epochs than {files.path.name}")
    preprocessing, points = read_preprocessing(files.preprocessing), []
    for found in tipping_points(trace.mcc, trace.phase, history.sizes(), test):
        left = features_left(history, preprocessing, found.epoch - 1)
        points.append({**asdict(found), "panel": list(compress(preprocessing.features, left))})
    if unseen is None:
        return points

    rows = read_split(files.split, unseen)[1]
    scores = history.scores(preprocessing.transform(unseen, rows), numbered(unseen.labels)[rows])
    for point in points:
        phases = trace.phase[: point["epoch"]]
        length = 1 if point["level"] == "GMLVQ-best" else test.window
        window = np.flatnonzero(phases == phases[-1])[-length:]
        point |= {"mcc": float(scores[window].mean()), "validation_mcc": point["mcc"]}
    return points
