"""Sparse GMLVQ as the estimator and the nested protocol fit it: tuned, then trained by size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.fitting.model import Model, freeze
from sgmlvq.fitting.search import Search
from sgmlvq.fitting.task import Task
from sgmlvq.fitting.tuning import Tuning, choose_size, tune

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
    task: Task,
    rows: Array,
    seed: int,
    n_jobs: int | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> SparseFit:
    """Learn everything from `rows`. `say` is told of each step."""
    search, wanted = Search(task, rows, seed), task.options.max_features
    say(f"screened {len(search.order):,} usable features")
    tuning = tune(task, rows, len(search.order), seed, n_jobs, say)
    part, path = search.walk(tuning.candidate, wanted or 0)
    if wanted is None:
        wanted = choose_size(tuning.sizes, tuning.scores, tuning.errors, task.options.tolerance)
    sizes = {path.nearest(size) for size in (*range(1, EVERY_SIZE + 1), *tuning.sizes, wanted)}
    models, costs = {}, {}
    for size in sorted(sizes):
        models[size] = freeze(task, part, path.model(size), tuning.temperature(size))
        costs[size] = float(np.sum(part.prices.costs[path.panel(size)]))
    say(f"trained panels of up to {max(sizes)}")
    return SparseFit(path.nearest(wanted), models, costs, tuning, path.shape.regularization)
