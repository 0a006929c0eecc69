"""Sparse GMLVQ as the estimator and the nested protocol fit it: tuned, then trained by size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.model.data import LabelledData
from sgmlvq.model.frozen import Model, freeze
from sgmlvq.model.search import Search
from sgmlvq.model.tuning import Tuning, choose_size, tune

#: Every size up to this one gets a model, whichever size was asked for.
EVERY_SIZE = 20


@dataclass(frozen=True)
class SparseFit:
    """A model and its cost in money for each size, and the chosen size."""

    size: int
    models: dict[int, Model]
    costs: dict[int, float]
    tuning: Tuning
    regularization: float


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
    search, wanted = Search(data, rows, seed), data.options.max_features
    say(f"screened {len(search.order):,} usable features")
    tuning = tune(data, rows, len(search.order), seed, n_jobs, say)
    training, path = search.path(tuning.candidate, wanted or 0)
    if wanted is None:
        wanted = choose_size(tuning.sizes, tuning.scores, tuning.errors, data.options.tolerance)
    sizes = {path.nearest(size) for size in (*range(1, EVERY_SIZE + 1), *tuning.sizes, wanted)}
    models, costs = {}, {}
    for size in sorted(sizes):
        models[size] = freeze(data, training, path.model(size), tuning.temperature(size))
        costs[size] = float(np.sum(training.constraints.costs[path.panel(size)]))
    say(f"trained panels of up to {max(sizes)}")
    return SparseFit(
        path.nearest(wanted), models, costs, tuning, path.problem.hyperparameters.regularization
    )
