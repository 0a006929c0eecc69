"""What the l0 penalty charges for each feature, and what a laboratory demands of a panel."""

from dataclasses import dataclass, replace

import numpy as np

from sgmlvq.core.state import Array, Floats


@dataclass(frozen=True)
class Prices:
    """For each feature: its cost in money, its prior importance, and whether it must be in."""

    costs: Floats
    priors: Floats
    required: Array
    budget: float = np.inf
    #: False leaves money to the budget alone, so that it does not order the path.
    thrifty: bool = True

    @classmethod
    def equal(cls, n_features: int) -> "Prices":
        """Return the paper's penalty, which counts features."""
        return cls(np.ones(n_features), np.ones(n_features), np.zeros(n_features, bool))

    def subset(self, features: Array | slice) -> "Prices":
        """Return the prices of `features`, numbered from zero."""
        costs, priors = self.costs[features], self.priors[features]
        return replace(self, costs=costs, priors=priors, required=self.required[features])

    def charges(self) -> Floats:
        """Return each feature's weight in the penalty: cost over prior, and nothing if required.

        A feature that is free is charged a trifle, since it still takes a place in the panel.
        """
        costs = np.ones(len(self.costs))
        if self.thrifty and self.costs.any():
            costs = np.maximum(self.costs, 0.01 * self.costs[self.costs > 0].min())
        return np.where(self.required, 0.0, costs / self.priors)

    def allows(self, amounts: Array) -> Array:
        """Return which amounts keep to the budget, whatever their sums' rounding."""
        return np.asarray(amounts <= self.budget * (1 + 1e-9))

    def affordable(self, features: Array | list[int]) -> bool:
        """Return whether `features` together keep to the budget."""
        return bool(self.allows(self.costs[features].sum()))

    def addable(self, features: list[int]) -> Array:
        """Return a mask of the features that could join `features` within the budget."""
        mask = self.allows(self.costs + self.costs[features].sum())
        mask[features] = False
        return mask
