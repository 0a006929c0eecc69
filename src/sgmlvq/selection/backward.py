"""Backward elimination: drop the features with the least relevance for their penalty factor.

It suits several prototypes a class, where a feature may be useless alone. The metric is diagonal,
which has few enough parameters to find such features among many.
"""

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.gmlvq import fit_diagonal, train_on
from sgmlvq.core.state import Array, FloatArray, Parameters
from sgmlvq.selection.path import Problem, Selection

#: In a panel this small, relevance is a poor guide, so each member is left out in turn.
TRIED = 5


def describe(options: FitOptions) -> str:
    """Return the methods paragraph's sentence."""
    return (
        "A panel of each size was selected by backward elimination of the features least relevant "
        "to GMLVQ with a diagonal metric, without the l0 penalty of Kaden et al."
    )


def select(problem: Problem) -> Selection:
    """Drop a quarter of the features at a time, and the last few singly."""
    samples, constraints = problem.samples, problem.constraints
    factors = constraints.without_cheap_noise(samples).penalty_factors()
    regularization = problem.hyperparameters.regularization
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
        members = [feature for feature in order[::-1] if factors[feature] > 0]
        trials = [_without(problem, model, feature) for feature in members]
        values = np.array([value for value, _ in trials])
        # Losses below one sample's share are ties, of which the most expensive feature leaves.
        losses = values - min(loss, values.min()) + 1 / samples.count
        loss, model = trials[int(np.argmin(losses / factors[members]))]
        panels.append(model.features)
    return Selection(panels[::-1])


def _without(problem: Problem, model: Parameters, feature: int) -> tuple[float, Parameters]:
    """Train without one feature, both onwards and afresh, since either can get stuck."""
    rest, hyperparameters = model.keep(model.features != feature), problem.hyperparameters
    onwards = train_on(problem.samples, rest, hyperparameters.regularization)
    afresh = fit_diagonal(problem.samples, rest.features, hyperparameters, problem.seed)
    return min(onwards, afresh, key=lambda trial: trial[0])


def _by_merit(model: Parameters, factors: FloatArray) -> Array:
    """Return the model's features, the one to keep longest first."""
    own = factors[model.features]
    merit = np.divide(model.relevances(), own, out=np.full(len(own), np.inf), where=own > 0)
    return model.features[np.argsort(-merit, kind="stable")]
