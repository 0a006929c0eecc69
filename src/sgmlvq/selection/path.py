"""The selection path: a panel of every size, and a model trained on each."""

from dataclasses import replace
from itertools import takewhile

import numpy as np

from sgmlvq.core.gmlvq import fit_gmlvq
from sgmlvq.core.state import Array, Parameters
from sgmlvq.selection.backward import backward_elimination
from sgmlvq.selection.forward import forward_selection
from sgmlvq.selection.interface import Problem, Selector
from sgmlvq.selection.l0 import l0_selection

SELECTORS: dict[str, Selector] = {
    "forward": forward_selection,
    "backward": backward_elimination,
    "l0": l0_selection,
}


class SelectionPath:
    """Panels of rising size, from the required features to all that the budget allows.

    The selector searches the first `n_searched` features. Panels beyond its largest are filled up
    in the screen's order.
    """

    def __init__(self, selector: str, problem: Problem, n_searched: int) -> None:
        self.problem, samples, constraints = problem, problem.samples, problem.constraints
        searched = replace(
            problem,
            samples=samples.head(n_searched),
            constraints=constraints.subset(slice(n_searched)),
        )
        selection = SELECTORS[selector](searched)
        self.selector, self.record = selector, selection.record
        self._panels = list(
            takewhile(lambda p: constraints.affordable(p.features), selection.panels)
        )
        largest = self._panels[-1].features
        rest = np.setdiff1d(np.arange(samples.n_features), largest)
        spent = constraints.costs[largest].sum() + np.cumsum(constraints.costs[rest])
        self._rest = rest[constraints.within_budget(spent)]
        self.sizes = range(len(self._panels[0].features), len(largest) + len(self._rest) + 1)

    def nearest(self, size: int) -> int:
        """Return `size`, or the end of the path that it lies beyond."""
        return min(max(size, self.sizes[0]), self.sizes[-1])

    def panel(self, size: int) -> Array:
        """Return the features of the panel whose size is nearest to `size`."""
        step = self.nearest(size) - self.sizes[0]
        if step < len(self._panels):
            return self._panels[step].features
        filling = self._rest[: step + 1 - len(self._panels)]
        return np.concatenate([self._panels[-1].features, filling])

    def model(self, size: int) -> Parameters:
        """Train a model on that panel."""
        samples, features = self.problem.samples, self.panel(size)
        panel = self._panels[min(len(features) - self.sizes[0], len(self._panels) - 1)]
        if panel.model is not None and len(panel.features) == len(features):
            return panel.model
        if (weights := panel.weights) is not None:
            padded = np.pad(weights, (0, len(samples.values) - len(weights)), "minimum")
            weights = padded[samples.columns_of(features)[0]]
        hyperparameters, seed = self.problem.hyperparameters, self.problem.seed
        return fit_gmlvq(samples, features, hyperparameters, seed, weights)
