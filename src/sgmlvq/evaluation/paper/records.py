"""The files of a fold that hold its path: the models and the trace, epoch by epoch."""

from pathlib import Path

import numpy as np

from sgmlvq.io.files import read_arrays, read_csv, read_json, reading, write_arrays, write_csv
from sgmlvq.preprocessing.pipeline import Preprocessing
from sgmlvq.selection.history import History, Trace

#: The attribute that each array of `path.npz` holds.
_ARRAYS = {key: key for key in ("omega", "s", "prototypes", "prototype_classes", "diagonal")}
_ARRAYS["owners"] = "column_to_feature"


def write_history(folder: Path, history: History) -> None:
    """Write the model of every epoch."""
    write_arrays(
        folder / "path.npz", {key: getattr(history, name) for key, name in _ARRAYS.items()}
    )


def read_history(folder: Path) -> History:
    """Undo `write_history`."""
    arrays = read_arrays(folder / "path.npz")
    with reading(folder / "path.npz"):
        stored = {name: arrays[key] for key, name in _ARRAYS.items()}
        stored["diagonal"] = bool(stored["diagonal"])
        return History(**stored)


def write_trace(folder: Path, trace: Trace, history: History) -> None:
    """Write a row for each epoch, counted from one."""
    columns = {
        "epoch": range(1, len(trace.phase) + 1),
        "phase": trace.phase.tolist(),
        "gamma": trace.gamma.round(12).tolist(),
        "cost": trace.loss.round(7).tolist(),
        "mcc": trace.mcc.tolist(),
        "features": history.sizes().tolist(),
    }
    rows = zip(*columns.values(), strict=True)
    write_csv(folder / "trace.csv", (dict(zip(columns, row, strict=True)) for row in rows))


def read_trace(folder: Path) -> Trace:
    """Undo `write_trace`."""
    rows = read_csv(folder / "trace.csv")
    with reading(folder / "trace.csv"):
        table = np.array(
            [[float(row[k]) for k in ("phase", "gamma", "cost", "mcc")] for row in rows]
        )
        phase, gamma, cost, mcc = table.T
        return Trace(phase.astype(int), gamma, cost, mcc)


def read_preprocessing(folder: Path) -> Preprocessing:
    """Return what the fold learned about scaling, with the names of its features."""
    stored = read_json(folder / "preprocessing.json")
    with reading(folder / "preprocessing.json"):
        return Preprocessing.from_json(stored)
