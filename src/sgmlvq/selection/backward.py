"""Backward elimination: drop the features with the least relevance for their penalty factor.

It suits several prototypes a class, where a feature may be useless alone. The metric is diagonal,
which has few enough parameters to find such features among many.
"""

from collections.abc import Iterator

import numpy as np

from sgmlvq.core.gmlvq import DIAGONAL_STEP, fit_diagonal
from sgmlvq.core.state import Array, FloatArray, Parameters
from sgmlvq.core.training import descend
from sgmlvq.selection.interface import Panel, Problem, Selection

#: Up to this size, features leave one at a time.
SINGLY = 16
#: Up to this size, the weakest few are each tried out, instead of judged by their relevance.
TRIED, WEAKEST = 8, 4
#: Up to this size, members are swapped against the last few to have left.
SWAPPED, RESERVES = 3, 10
EPOCHS = 15
#: More samples than this would hardly change the order of the features.
_MOST_SAMPLES = 4000
#: The loss of a model without features.
_GUESSING = 0.5


def _by_merit(model: Parameters, factors: FloatArray) -> Array:
    """Return the places of the model's features, the one to keep longest first."""
    own = factors[model.features]
    merit = np.divide(model.relevances(), own, out=np.full(len(own), np.inf), where=own > 0)
    return np.argsort(-merit, kind="stable")


def _keep_best(model: Parameters, order: Array, size: int) -> Parameters:
    """Return a copy of the model with the first `size` of `order` alone."""
    kept = np.zeros(len(order), bool)
    kept[order[:size]] = True
    return model.keep(kept)


def backward_elimination(problem: Problem) -> Selection:
    """Return a panel of every size."""
    panels = reversed(list(_eliminate(problem)))
    return Selection(list(panels))


def _eliminate(problem: Problem) -> Iterator[Panel]:
    """Yield a panel of every size, the largest first."""
    samples, constraints = problem.samples.thinned(_MOST_SAMPLES, problem.seed), problem.constraints
    factors, least = constraints.penalty_factors(), max(1, int(constraints.required.sum()))

    def trial(features: Array) -> tuple[float, Parameters]:
        return fit_diagonal(samples, features, problem.hyperparameters, problem.seed, EPOCHS)

    def as_panel(model: Parameters, features: Array) -> Panel:
        weights = np.zeros(len(samples.values))
        weights[model.columns] = np.abs(model.omega[0]) + 1e-6
        return Panel(np.sort(features), weights)

    def swapped(loss: float, model: Parameters, member: int) -> tuple[float, Parameters]:
        """Return the model with the reserve that gains most for its factor in `member`'s place."""
        rest = model.features[model.features != member]
        reserves = [
            reserve
            for reserve in sorted(set(dropped[-RESERVES:]).difference(model.features.tolist()))
            if constraints.affordable([*rest, reserve])
            or not constraints.affordable(model.features)
        ]
        trials = [(loss, model), *(trial(np.sort([*rest, reserve])) for reserve in reserves)]
        without = trial(rest)[0] if len(rest) else _GUESSING
        gains = without - np.array([value for value, _ in trials])
        # Cheap noise must not replace an expensive marker, so a gain counts only beyond chance.
        real = gains - np.log(samples.n_features) / samples.count
        if best := int(np.argmax(real / factors[[member, *reserves]] if real.max() > 0 else gains)):
            dropped.append(member)
        return trials[best]

    loss, model = trial(np.arange(samples.n_features))
    dropped: list[int] = []
    while (size := len(model.features)) > least:
        order = _by_merit(model, factors)
        target = size - 1 if size <= SINGLY else max(SINGLY, least, size * 3 // 4)
        for between in range(size, target, -1):
            yield as_panel(model, model.features[order[:between]])
        if size > TRIED:
            dropped += model.features[order[: target - 1 : -1]].tolist()
            model = _keep_best(model, order, target)
            loss = descend(samples, model, problem.hyperparameters.objective, EPOCHS, DIAGONAL_STEP)
            continue
        weakest = [f for f in model.features[order[::-1]][:WEAKEST] if factors[f] > 0]
        trials = [trial(model.features[model.features != feature]) for feature in weakest]
        values = np.array([value for value, _ in trials])
        # Losses below one sample's share are ties, of which the most expensive feature leaves.
        losses = values - min(loss, values.min()) + 1 / samples.count
        leaving = int(np.argmin(losses / factors[weakest]))
        dropped.append(int(weakest[leaving]))
        loss, model = trials[leaving]
        if target <= SWAPPED:
            for member in model.features[factors[model.features] > 0].tolist():
                loss, model = swapped(loss, model, member)
    yield as_panel(model, model.features)
