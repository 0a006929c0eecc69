"""Plain GMLVQ: a model on all usable features."""

import numpy as np

from sgmlvq.core.gmlvq import EXACT, ROUGH, fit_diagonal, fit_gmlvq
from sgmlvq.core.state import Array, Parameters
from sgmlvq.model.calibration import fit_temperature
from sgmlvq.model.data import LabelledData, NothingUsableError, TrainingSet
from sgmlvq.model.frozen import Model, freeze, held_out_distances
from sgmlvq.model.search import hyperparameters_for
from sgmlvq.model.splits import inner_splits

#: Two folds are enough, because they only fit the temperature.
_TEMPERATURE_FOLDS = 2


def fit_dense(
    data: LabelledData, rows: Array, per_class: tuple[int, ...], seed: int, diagonal: bool = False
) -> Model:
    """Train on `rows`, with a temperature from out-of-fold distances."""
    data = data.preprocessed(rows)

    def trained(training: TrainingSet, tolerance: float) -> Parameters:
        samples, everything = training.samples, np.arange(training.samples.n_features)
        hyperparameters = hyperparameters_for(data, rows, per_class, samples.n_features)
        if diagonal:
            return fit_diagonal(samples, everything, hyperparameters, seed, tolerance)[1]
        return fit_gmlvq(samples, everything, hyperparameters, seed, tolerance)

    def distances(train: Array, test: Array) -> Array:
        try:
            training = data.training_set(train, for_new_rows=not data.table.is_complete)
        except NothingUsableError:
            return np.zeros((len(test), len(per_class)))
        return held_out_distances(training, trained(training, ROUGH), data.held_out(training, test))

    splits = inner_splits(data.labels, data.groups, rows, _TEMPERATURE_FOLDS, seed)
    held = np.concatenate([test for _, test in splits])
    found = np.vstack([distances(train, test) for train, test in splits])
    temperature = fit_temperature(found, data.labels[held], data.weights(held, rows))
    training = data.training_set(rows)
    return freeze(data, training, trained(training, EXACT), temperature)
