"""The estimator's path: a panel of every size, and a model trained on each."""

from itertools import islice

import numpy as np

from sgmlvq.core.elimination import shrink
from sgmlvq.core.growth import grow
from sgmlvq.core.prices import Prices
from sgmlvq.core.starting import Shape, fit_panel
from sgmlvq.core.state import Array, Floats, Parameters, Samples

#: Growth ends after this many steps; larger panels are filled up in the features' own order.
GROWN = 64


class Path:
    """Panels of rising size, from the required features to all that the budget allows.

    The features of `samples` come best first, and only the first `shortlist` are searched.
    """

    def __init__(
        self, samples: Samples, prices: Prices, shape: Shape, shortlist: int, seed: int
    ) -> None:
        self._samples, self.shape, self._seed = samples, shape, seed
        searched = samples.head(shortlist), prices.subset(slice(shortlist))
        self._panels: list[Array] = []
        self._scales: list[Floats] = []
        if shape.curved:
            for panel, scales in reversed(list(shrink(*searched, shape, seed))):
                if not prices.affordable(panel):
                    break
                self._panels.append(panel)
                self._scales.append(scales)
        else:
            self._panels = list(islice(grow(*searched, shape.regularization), GROWN))
        last = self._panels[-1]
        rest = np.setdiff1d(np.arange(samples.n_features), last)
        spent = prices.costs[last].sum() + np.cumsum(prices.costs[rest])
        self._rest = rest[prices.allows(spent)]
        self.sizes = range(len(self._panels[0]), len(last) + len(self._rest) + 1)

    def nearest(self, size: int) -> int:
        """Return `size`, or the end of the path that it lies beyond."""
        return min(max(size, self.sizes[0]), self.sizes[-1])

    def panel(self, size: int) -> Array:
        """Return the features of the panel whose size is nearest to `size`."""
        step = self.nearest(size) - self.sizes[0]
        if step < len(self._panels):
            return self._panels[step]
        return np.concatenate([self._panels[-1], self._rest[: step + 1 - len(self._panels)]])

    def model(self, size: int) -> Parameters:
        """Train a model on that panel."""
        features, scales = self.panel(size), None
        if self._scales:
            known = self._scales[min(len(features) - self.sizes[0], len(self._scales) - 1)]
            padded = np.pad(known, (0, len(self._samples.values) - len(known)), "minimum")
            scales = padded[self._samples.columns_of(features)[0]]
        return fit_panel(self._samples, features, self.shape, self._seed, scales)
