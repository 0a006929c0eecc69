"""The files of a fold that hold its path: the models and the trace, epoch by epoch."""

from pathlib import Path

import numpy as np

from sgmlvq.core.history import History, Trace
from sgmlvq.data.files import read_arrays, read_csv, read_json, reading, write_arrays, write_csv
from sgmlvq.fitting.scaling import Preprocessing


def write_history(folder: Path, history: History) -> None:
    """Write the model of every epoch."""
    write_arrays(folder / "path.npz", vars(history))


def read_history(folder: Path) -> History:
    """Undo `write_history`."""
    arrays = read_arrays(folder / "path.npz")
    with reading(folder / "path.npz"):
        return History(**{**arrays, "diagonal": bool(arrays["diagonal"])})


def write_trace(folder: Path, trace: Trace, history: History) -> None:
    """Write a row for each epoch, counted from one."""
    columns = {
        "epoch": range(1, len(trace.phase) + 1),
        "phase": trace.phase.tolist(),
        "gamma": trace.gamma.round(12).tolist(),
        "cost": trace.cost.round(7).tolist(),
        "mcc": trace.mcc.tolist(),
        "features": history.counts().tolist(),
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
