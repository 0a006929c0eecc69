"""One fold's training, which records the whole path."""

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.config.l0 import TippingTest
from sgmlvq.config.paper import PaperOptions
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.evaluation.folder import Study
from sgmlvq.evaluation.paper.records import write_history, write_trace
from sgmlvq.io.files import write_json
from sgmlvq.model.data import LabelledData, prototypes_by_class
from sgmlvq.preprocessing.pipeline import Preprocessing
from sgmlvq.selection.smooth_l0 import run_phases


def chi_squared(values: Array, labels: Array, rows: Array) -> FloatArray:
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
    paper: PaperOptions,
    stand_in: int | None = None,
    stop: TippingTest | None = None,
) -> None:
    """Run the three phases, and fill the fold's folder.

    With `stand_in`, only that many columns are used: the training part's best by χ². `stop` holds
    the settings of a test whose crossing ends the training.
    """
    train, test, seed = study.planned(repeat, fold)
    data = LabelledData.of(study.table, FitOptions(priors=paper.priors))
    chosen = None
    if stand_in:
        scores = chi_squared(data.table.values, data.labels, train)
        chosen = np.sort(np.argsort(-scores, kind="stable")[:stand_in])
    part = data.training_set(train, chosen)
    preprocessing = Preprocessing.of(part.scaler, data.table)

    def dropped(scores: FloatArray, phases: Array) -> bool:
        from sgmlvq.selection.tipping import tipping_points  # scipy is slow to import

        if stop is None or (phases == 3).sum() < stop.window:
            return False
        return tipping_points(scores, phases, 0 * phases, stop)[-1].reached

    history, trace = run_phases(
        part.samples,
        (preprocessing.transform(data.table, test), data.labels[test]),
        part.constraints,
        paper,
        prototypes_by_class(paper.prototypes_per_class, len(data.classes)),
        1000 * seed + fold,
        dropped if stop else None,
    )
    folder = study.fold(repeat, fold)
    study.write_split(folder, train, test, seed=seed)
    write_json(folder / "preprocessing.json", preprocessing.to_json())
    write_history(folder, history)
    write_trace(folder, trace, history)
