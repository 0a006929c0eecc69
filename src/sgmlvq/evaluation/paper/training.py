"""One fold's training, which records the whole path."""

from pathlib import Path

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.config.l0 import TippingTest
from sgmlvq.config.paper import PaperOptions
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.evaluation.folder import planned_split, write_split
from sgmlvq.evaluation.paper.records import PathFiles, write_history, write_trace
from sgmlvq.io.files import write_json
from sgmlvq.model.data import LabelledData, prototypes_by_class
from sgmlvq.preprocessing.pipeline import Preprocessing
from sgmlvq.selection.smooth_l0 import run_phases
from sgmlvq.table import Table


def _best_by_chi_squared(values: Array, labels: Array, count: int) -> Array:
    from sklearn.feature_selection import chi2  # It is slow to import, and few folds need it.

    scores = np.nan_to_num(chi2(values.astype(np.float64), labels)[0])  # A column of zeros is NaN.
    return np.sort(np.argsort(-scores, kind="stable")[:count])


def train_fold(
    table: Table,
    splits: Path,
    fold: int,
    files: PathFiles,
    paper: PaperOptions,
    stand_in: int | None = None,
    stop: TippingTest | None = None,
) -> None:
    """Run the three phases on one fold of the repeat whose `splits.json` is given.

    With `stand_in`, only that many columns are used: the training part's best by χ². `stop` holds
    the settings of a test whose crossing ends the training.
    """
    train, test, seed = planned_split(table, splits, fold)
    data = LabelledData.of(table, FitOptions(priors=paper.priors))
    chosen = None
    if stand_in:
        chosen = _best_by_chi_squared(data.table.values[train], data.labels[train], stand_in)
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
    write_split(files.split, table, train, test, seed=seed)
    write_json(files.preprocessing, preprocessing.to_json())
    write_history(files.path, history)
    write_trace(files.trace, trace, history)
