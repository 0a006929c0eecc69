"""Backward elimination: drop the features with the least relevance for their penalty factor.

It suits several prototypes a class, where a feature may be useless alone. The metric is diagonal,
which has few enough parameters to find such features among many.
"""

from itertools import combinations

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.gmlvq import fit_diagonal, train_on
from sgmlvq.core.state import Array, FloatArray, Parameters
from sgmlvq.selection.path import Problem, Selection

#: Relevance is a poor guide to a very small panel, so all subsets of the last few are tried.
TRIED = 5


def describe_backward(options: FitOptions) -> str:
    """Return the methods paragraph's sentence."""
    return (
        "A panel of each size was selected by backward elimination of the features least relevant "
        f"to GMLVQ with a diagonal metric, trying every subset of the last {TRIED}, without the l0 "
        "penalty of Kaden et al."
    )


def select_backward(problem: Problem) -> Selection:
    """Drop a quarter of the features at a time, and try every subset of the last few."""
    samples, constraints = problem.samples, problem.constraints
    factors = constraints.without_cheap_noise(samples).penalty_factors()
    n_required = int(constraints.required.sum())
    everything = np.arange(samples.n_features)
    loss, model = fit_diagonal(samples, everything, problem.hyperparameters, problem.seed)
    panels = [everything]
    while (size := len(model.features)) > n_required + TRIED:
        order, target = _by_merit(model, factors), max(n_required + TRIED, size * 3 // 4)
        panels += [np.sort(order[:between]) for between in range(size - 1, target - 1, -1)]
        kept = model.keep(np.isin(model.features, panels[-1]))
        loss, model = train_on(samples, kept, problem.hyperparameters.regularization)
    for count in range(1, len(model.features) - max(1, n_required) + 1):
        panels.append(_best_subset(problem, model.features, loss, count, factors))
    return Selection(panels[::-1])


def _best_subset(
    problem: Problem, features: Array, loss: float, count: int, factors: FloatArray
) -> Array:
    """Return `features`, whose objective is `loss`, without the `count` that are worth least."""
    leaving = np.array(list(combinations(features[factors[features] > 0], count)))
    subsets = [np.setdiff1d(features, gone) for gone in leaving]
    values = np.array(
        [
            fit_diagonal(problem.samples, subset, problem.hyperparameters, problem.seed)[0]
            for subset in subsets
        ]
    )
    # Losses below one sample's share are ties, of which the most expensive features leave.
    losses = values - min(loss, values.min()) + 1 / problem.samples.count
    return subsets[int(np.argmin(losses / factors[leaving].sum(axis=1)))]


def _by_merit(model: Parameters, factors: FloatArray) -> Array:
    """Return the model's features, the one to keep longest first."""
    own = factors[model.features]
    merit = np.divide(model.relevances(), own, out=np.full(len(own), np.inf), where=own > 0)
    return model.features[np.argsort(-merit, kind="stable")]
