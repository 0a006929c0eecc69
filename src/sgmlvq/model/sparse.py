"""Sparse GMLVQ as the estimator and the nested protocol fit it: tuned, then trained by size."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.model.data import LabelledData
from sgmlvq.model.frozen import Model, freeze
from sgmlvq.model.panel_size import (
    compact_size,
    differential,
    posterior_size,
    prior_size,
    tolerated_size,
)
from sgmlvq.model.search import Search
from sgmlvq.model.tuning import Tuning, tune
from sgmlvq.selection.interface import L0Record

#: Every size up to this one gets a model, whichever size was asked for.
EVERY_SIZE = 20
_MOST_COMPARED = 256


@dataclass(frozen=True)
class SparseFit:
    """A model and its cost in money for each size, and how they came about.

    `size` is the chosen size, and `compact_size` the smallest that is nearly as good. The panels
    of `record`, which only the selector `l0` leaves, hold the features' names.
    """

    size: int
    compact_size: int
    models: dict[int, Model]
    costs: dict[int, float]
    tuning: Tuning
    selector: str
    regularization: float
    record: L0Record | None


def fit_sparse(
    data: LabelledData,
    rows: Array,
    seed: int,
    n_jobs: int | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> SparseFit:
    """Learn everything from `rows`: preprocess, screen, tune, select, and train each size.

    `say` is told of the progress.
    """
    data = data.preprocessed(rows)
    search = Search(data, rows, seed)
    say(f"screened {len(search.order):,} usable features")
    tuning = tune(data, rows, len(search.order), seed, n_jobs, say)
    wanted = data.options.max_features or _choose_size(data, rows, search, tuning)
    training, path = search.path(tuning.candidate, wanted)
    models, costs = {}, {}
    for size in sorted(set(map(path.nearest, (*range(1, EVERY_SIZE + 1), *tuning.sizes, wanted)))):
        models[size] = freeze(data, training, path.model(size), tuning.temperature(size))
        costs[size] = float(np.sum(training.constraints.costs[path.panel(size)]))
    say(f"trained panels of up to {max(models)}")

    features = np.array(data.table.features, object)

    def names(panel: Array) -> Array:
        columns = training.samples.columns_of(panel)[0]
        return np.asarray(features[np.unique(training.scaler.column_to_feature[columns])])

    size = path.nearest(wanted)
    return SparseFit(
        size,
        path.nearest(compact_size(tuning.sizes, tuning.skill, size)),
        models,
        costs,
        tuning,
        path.selector,
        path.problem.hyperparameters.regularization,
        path.record and replace(path.record, panels=list(map(names, path.record.panels))),
    )


def _choose_size(data: LabelledData, rows: Array, search: Search, tuning: Tuning) -> int:
    """Return the size that `tolerance` allows, or else the one that the default rule gives."""
    if (tolerance := data.options.tolerance) is not None:
        best = tuning.scores.argmax()
        loss = tuning.errors[best] if tolerance == "se" else tolerance * abs(tuning.scores[best])
        return tolerated_size(tuning.sizes, tuning.scores, loss)
    extra, required = data.constraints.extra_required, data.constraints.required
    found = search.order[differential(search.explained, len(rows), len(data.classes))]
    found = np.concatenate([np.flatnonzero(required), found[~required[found]][:_MOST_COMPARED]])
    training = data.training_set(
        rows, found if len(found) else search.order[:1], for_new_rows=False
    )
    prior = prior_size(training.samples, training.constraints.required)
    independent = len(rows if data.groups is None else np.unique(data.groups[rows]))
    sizes = np.maximum(np.array(tuning.sizes) - extra, 1)
    return extra + posterior_size(sizes, tuning.skill, prior, independent)
