"""Backward elimination: drop the features with the least relevance for their penalty factor.

It suits several prototypes a class, where a feature may be useless alone. The metric is diagonal,
which has few enough parameters to find such features among many.
"""

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.gmlvq import fit_diagonal, train_on
from sgmlvq.core.state import Array, FloatArray, Parameters
from sgmlvq.selection.path import Problem, Selection

#: In a panel this small, relevance is a poor guide to what a feature's loss would cost.
TRIED = 8
#: So each of the weakest few is left out in turn. Trying all of them finds no better panels.
WEAKEST = 4


def describe(options: FitOptions) -> str:
    """Return the methods paragraph's sentence."""
    return (
        "A panel of each size was selected by backward elimination of the features least relevant "
        "to GMLVQ with a diagonal metric, without the l0 penalty of Kaden et al."
    )


def select(problem: Problem) -> Selection:
    """Drop a quarter of the features at a time, and the last few singly."""
    samples, constraints = problem.samples, problem.constraints
    factors, regularization = constraints.penalty_factors(), problem.hyperparameters.regularization
    least = max(1, int(constraints.required.sum()))
    everything = np.arange(samples.n_features)
    loss, model = fit_diagonal(samples, everything, problem.hyperparameters, problem.seed)
    panels = [everything]
    while len(panels[-1]) > least:
        size, order = len(model.features), _by_merit(model, factors)
        if size <= problem.sizes[0] and constraints.affordable(model.features):
            break
        if size > TRIED:
            target = max(TRIED, least, size * 3 // 4)
            panels += [np.sort(order[:between]) for between in range(size - 1, target - 1, -1)]
            kept = model.keep(np.isin(model.features, panels[-1]))
            loss, model = train_on(samples, kept, regularization)
            continue
        weakest = [feature for feature in order[::-1][:WEAKEST] if factors[feature] > 0]
        trials = [
            train_on(samples, model.keep(model.features != feature), regularization)
            for feature in weakest
        ]
        values = np.array([value for value, _ in trials])
        # Losses below one sample's share are ties, of which the most expensive feature leaves.
        losses = values - min(loss, values.min()) + 1 / samples.count
        # Cheap noise must not outlast an expensive marker, so what chance explains hardly counts.
        chance = len(model.prototypes) * np.log(samples.n_features) / samples.count
        real = losses * (losses > chance)
        loss, model = trials[int(np.argmin((real + 1e-6 * losses) / factors[weakest]))]
        panels.append(model.features)
    return Selection(panels[::-1])


def _by_merit(model: Parameters, factors: FloatArray) -> Array:
    """Return the model's features, the one to keep longest first."""
    own = factors[model.features]
    merit = np.divide(model.relevances(), own, out=np.full(len(own), np.inf), where=own > 0)
    return model.features[np.argsort(-merit, kind="stable")]
