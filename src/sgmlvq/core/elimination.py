"""The l0 path walked downwards: as γ rises, the features worth least for their charge leave."""

from collections.abc import Iterator

import numpy as np

from sgmlvq.core.prices import Prices
from sgmlvq.core.starting import DIAGONAL_STEP, Shape, fit_diagonal
from sgmlvq.core.state import Array, Floats, Parameters, Samples
from sgmlvq.core.training import descend

#: Up to this size, features leave one at a time.
SINGLY = 16
#: Up to this size, the weakest few are each tried out, instead of judged by their relevance.
TRIED, WEAKEST = 8, 4
#: Up to this size, members are swapped against the last few to have left.
SWAPPED, RESERVES = 3, 10
EPOCHS = 15
#: The cost of a model without features.
_GUESSING = 0.5


def _by_worth(model: Parameters, charges: Floats) -> Array:
    """Return the places of the model's features, the one to keep longest first."""
    own = charges[model.features]
    worth = np.divide(model.relevances(), own, out=np.full(len(own), np.inf), where=own > 0)
    return np.argsort(-worth, kind="stable")


def _keep_best(model: Parameters, order: Array, size: int) -> Parameters:
    """Return a copy of the model with the first `size` of `order` alone."""
    kept = np.zeros(len(order), bool)
    kept[order[:size]] = True
    return model.keep(kept)


def shrink(
    samples: Samples, prices: Prices, shape: Shape, seed: int
) -> Iterator[tuple[Array, Floats]]:
    """Yield panels of every size, largest first, each with a weight for every column of `samples`.

    This serves several prototypes a class, where a feature may be useless alone. The metric is
    diagonal here: it has few enough parameters to find such features among many.
    """
    charges, least = prices.charges(), max(1, int(prices.required.sum()))

    def trial(features: Array) -> tuple[float, Parameters]:
        return fit_diagonal(samples, features, shape, seed, EPOCHS)

    def described(model: Parameters, features: Array) -> tuple[Array, Floats]:
        scales = np.zeros(len(samples.values))
        scales[model.columns] = np.abs(model.omega[0]) + 1e-6
        return np.sort(features), scales

    def swapped(cost: float, model: Parameters, member: int) -> tuple[float, Parameters]:
        """Return the model with the reserve that gains most for its charge in `member`'s place."""
        rest = model.features[model.features != member]
        reserves = [
            reserve
            for reserve in sorted(set(gone[-RESERVES:]).difference(model.features.tolist()))
            if prices.affordable([*rest, reserve]) or not prices.affordable(model.features)
        ]
        trials = [(cost, model), *(trial(np.sort([*rest, reserve])) for reserve in reserves)]
        without = trial(rest)[0] if len(rest) else _GUESSING
        gains = without - np.array([value for value, _ in trials])
        # Cheap noise must not replace a dear marker, so a gain counts only beyond chance.
        real = gains - np.log(samples.n_features) / samples.count
        if best := int(np.argmax(real / charges[[member, *reserves]] if real.max() > 0 else gains)):
            gone.append(member)
        return trials[best]

    cost, model = trial(np.arange(samples.n_features))
    gone: list[int] = []
    while (size := len(model.features)) > least:
        order = _by_worth(model, charges)
        target = size - 1 if size <= SINGLY else max(SINGLY, least, size * 3 // 4)
        for between in range(size, target, -1):
            yield described(model, model.features[order[:between]])
        if size > TRIED:
            gone += model.features[order[: target - 1 : -1]].tolist()
            model = _keep_best(model, order, target)
            cost = descend(samples, model, shape.cost, EPOCHS, DIAGONAL_STEP)
            continue
        weakest = [f for f in model.features[order[::-1]][:WEAKEST] if charges[f] > 0]
        trials = [trial(model.features[model.features != feature]) for feature in weakest]
        values = np.array([value for value, _ in trials])
        # Losses below one sample's share are ties, of which the dearest feature leaves.
        losses = values - min(cost, values.min()) + 1 / samples.count
        leaving = int(np.argmin(losses / charges[weakest]))
        gone.append(int(weakest[leaving]))
        cost, model = trials[leaving]
        if target <= SWAPPED:
            for member in model.features[charges[model.features] > 0].tolist():
                cost, model = swapped(cost, model, member)
    yield described(model, model.features)
