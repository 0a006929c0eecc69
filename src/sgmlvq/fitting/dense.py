"""Plain GMLVQ: a model on all usable features."""

import numpy as np

from sgmlvq.core.starting import fit_diagonal, fit_panel
from sgmlvq.core.state import Array, Parameters
from sgmlvq.fitting.calibration import fit_temperature
from sgmlvq.fitting.model import Model, freeze, held_out_distances
from sgmlvq.fitting.shapes import shape_for
from sgmlvq.fitting.splits import inner_splits
from sgmlvq.fitting.task import NothingUsableError, Part, Task

#: One number is all that these folds have to fit.
_TEMPERATURE_FOLDS = 2
_DIAGONAL_EPOCHS = 40


def fit_dense(
    task: Task, rows: Array, counts: tuple[int, ...], seed: int, diagonal: bool = False
) -> Model:
    """Train on `rows`, with a temperature from out-of-fold distances."""

    def trained(part: Part) -> Parameters:
        samples, scales = part.samples, None
        everything = np.arange(samples.n_features)
        shape = shape_for(task, rows, counts, samples.n_features)
        if diagonal or shape.curved:
            _, model = fit_diagonal(samples, everything, shape, seed, _DIAGONAL_EPOCHS)
            if diagonal:
                return model
            scales = np.abs(model.omega[0]) + 1e-6
        return fit_panel(samples, everything, shape, seed, scales)

    def distances(train: Array, test: Array) -> Array:
        try:
            part = task.part(train, for_reuse=not task.frame.is_complete)
        except NothingUsableError:
            return np.zeros((len(test), len(counts)))
        return held_out_distances(part, trained(part), task.held_out(part, test))

    splits = inner_splits(task.labels, task.groups, rows, _TEMPERATURE_FOLDS, seed)
    held = np.concatenate([test for _, test in splits])
    found = np.vstack([distances(train, test) for train, test in splits])
    temperature = fit_temperature(found, task.labels[held], task.weights(held, rows))
    part = task.part(rows)
    return freeze(task, part, trained(part), temperature)
