"""One fold's training, which records the whole path."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sgmlvq.core.phases import run_phases
from sgmlvq.core.schedule import Schedule, Test
from sgmlvq.core.state import Array, Floats
from sgmlvq.data.files import write_json
from sgmlvq.fitting.options import FitOptions
from sgmlvq.fitting.scaling import Preprocessing
from sgmlvq.fitting.task import prototype_counts
from sgmlvq.study.folder import Study, task_of
from sgmlvq.study.paper.records import write_history, write_trace


def chi_squared(values: Array, labels: Array, rows: Array) -> Floats:
    """Return each column's χ² between its counts and the class, on `rows` alone."""
    members = np.zeros((labels.max() + 1, len(values)), values.dtype)
    members[labels[rows], rows] = 1
    observed = (members @ values).astype(np.float64)
    expected = np.outer(np.bincount(labels[rows]) / len(rows), observed.sum(axis=0))
    return np.asarray((np.square(observed - expected) / np.maximum(expected, 1e-300)).sum(axis=0))


def train_fold(
    study: Study,
    repeat: int,
    fold: int,
    paper: Mapping[str, Any],
    stand_in: int | None = None,
    stop: Mapping[str, Any] | None = None,
) -> None:
    """Run the three phases, and fill the fold's folder.

    With `stand_in`, only that many columns are used: the training part's best by χ². `stop` holds
    the settings of a test whose crossing ends the training.
    """
    train, test, seed = study.planned(repeat, fold)
    schedule = Schedule(**{key: value for key, value in paper.items() if key != "priors"})
    task = task_of(study.table, FitOptions(priors=paper["priors"]))
    chosen = None
    if stand_in:
        scores = chi_squared(task.frame.values, task.labels, train)
        chosen = np.sort(np.argsort(-scores, kind="stable")[:stand_in])
    part = task.part(train, chosen)
    preprocessing = Preprocessing.of(part.scaler, task.frame)

    def dropped(scores: Floats, phases: Array) -> bool:
        from sgmlvq.core.tipping import tipping_points  # scipy is slow to import

        test = Test(**(stop or {}))
        enough = (phases == 3).sum() >= test.window
        return bool(enough and tipping_points(scores, phases, 0 * phases, test)[-1].reached)

    history, trace = run_phases(
        part.samples,
        (preprocessing.apply(task.frame, test), task.labels[test]),
        part.prices,
        schedule,
        prototype_counts(schedule.prototypes_per_class, len(task.classes)),
        1000 * seed + fold,
        dropped if stop else None,
    )
    folder = study.fold(repeat, fold)
    study.write_split(folder, train, test, seed=seed)
    write_json(folder / "preprocessing.json", preprocessing.to_json())
    write_history(folder, history)
    write_trace(folder, trace, history)
