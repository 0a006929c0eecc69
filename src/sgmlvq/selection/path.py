"""What a selector takes and gives, and the path of panels and models that is made of it.

A selector is a module of this package with `select(problem) -> Selection` and
`describe(options) -> str`, and a line in `sgmlvq.config.fitting.SELECTORS`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.gmlvq import EXACT, Hyperparameters, fit_gmlvq
from sgmlvq.core.state import Array, Parameters, Samples
from sgmlvq.selection.constraints import Constraints
from sgmlvq.selection.history import History, Trace


@dataclass(frozen=True)
class Problem:
    """Training samples whose features are in the screen's order, and what a panel must obey."""

    samples: Samples
    constraints: Constraints
    hyperparameters: Hyperparameters
    options: FitOptions
    seed: int
    #: The sizes that are wanted, as far as there are features. A selector may stop beyond them.
    sizes: range
    #: Returns training and validation rows of `samples`, which keep each group whole.
    split: Callable[[], tuple[Array, Array]]


@dataclass(frozen=True)
class Selection:
    """Panels of consecutive, rising sizes, each with its features' numbers in the samples.

    Every panel holds the required features, and the first keeps to the budget. A size that has an
    entry in `models` is not trained again. `run` is the course of an l0 penalty.
    """

    panels: list[Array]
    models: dict[int, Parameters] = field(default_factory=dict)
    run: tuple[History, Trace] | None = None


class Selector(NamedTuple):
    """A way to find panels.

    Attributes
    ----------
    name : its key in `SELECTORS`.
    describe : returns a sentence or two for a methods paragraph.
    """

    name: str
    select: Callable[[Problem], Selection]
    describe: Callable[[FitOptions], str]


class SelectionPath:
    """Panels of rising size, up to all that the budget allows.

    The selector searches the first `n_searched` features. Panels beyond its largest are filled up
    in the screen's order.
    """

    def __init__(self, selector: Selector, problem: Problem, n_searched: int) -> None:
        self.problem, samples, constraints = problem, problem.samples, problem.constraints
        searched = replace(
            problem,
            samples=samples.head(n_searched),
            constraints=constraints.subset(slice(n_searched)),
        )
        self.selector, self.n_searched = selector, searched.samples.n_features
        self.selection = selector.select(searched)
        required = np.flatnonzero(constraints.required)
        if not all(np.isin(required, panel).all() for panel in self.selection.panels):
            raise ValueError(f"A panel of the selector {selector.name} lacks a required feature.")
        self._panels = list(takewhile(constraints.affordable, self.selection.panels))
        largest = self._panels[-1]
        rest = np.setdiff1d(np.arange(samples.n_features), largest)
        spent = constraints.costs[largest].sum() + np.cumsum(constraints.costs[rest])
        self._rest = rest[constraints.within_budget(spent)]
        self.sizes = range(len(self._panels[0]), len(largest) + len(self._rest) + 1)

    def nearest(self, size: int) -> int:
        """Return `size`, or the end of the path that it lies beyond."""
        return min(max(size, self.sizes[0]), self.sizes[-1])

    def panel(self, size: int) -> Array:
        """Return the features of the panel whose size is nearest to `size`."""
        step = self.nearest(size) - self.sizes[0]
        if step < len(self._panels):
            return self._panels[step]
        return np.concatenate([self._panels[-1], self._rest[: step + 1 - len(self._panels)]])

    def model(self, size: int, tolerance: float = EXACT) -> Parameters:
        """Train a model on that panel, unless the selector brought one."""
        problem, panel = self.problem, self.panel(size)
        brought = self.selection.models.get(len(panel))
        if brought is not None and np.array_equal(brought.features, panel):
            return brought
        return fit_gmlvq(problem.samples, panel, problem.hyperparameters, problem.seed, tolerance)
