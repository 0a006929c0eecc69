"""What a selector takes and gives. `sgmlvq.selection.path.SELECTORS` lists the selectors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.gmlvq import Hyperparameters
from sgmlvq.core.state import Array, FloatArray, Parameters, Samples
from sgmlvq.selection.constraints import Constraints
from sgmlvq.selection.history import Trace
from sgmlvq.selection.tipping import TippingPoint


@dataclass(frozen=True)
class Problem:
    """Training samples whose features are in the screen's order, and what a panel must obey."""

    samples: Samples
    constraints: Constraints
    hyperparameters: Hyperparameters
    options: FitOptions
    seed: int
    #: Returns training and validation rows of `samples`, which keep each group whole.
    split: Callable[[], tuple[Array, Array]]


@dataclass(frozen=True)
class Panel:
    """Features, by their numbers in `Problem.samples`.

    `weights`, one for each column of the samples, is the diagonal metric that training with
    several prototypes a class starts from. A panel that brings its own `model` is not retrained.
    """

    features: Array
    weights: FloatArray | None = None
    model: Parameters | None = None


@dataclass(frozen=True)
class L0Record:
    """Each epoch's trace and number of features, and each tipping point's features."""

    trace: Trace
    sizes: Array
    points: list[TippingPoint]
    panels: list[Array]

    def trace_table(self) -> dict[str, list[Any]]:
        """Return the trace as columns, with the epochs counted from one."""
        columns = {
            "epoch": np.arange(1, len(self.sizes) + 1),
            **vars(self.trace),
            "features": self.sizes,
        }
        return {name: column.tolist() for name, column in columns.items()}

    def point_table(self) -> list[dict[str, Any]]:
        """Return a row for each tipping point."""
        pairs = zip(self.points, self.panels, strict=True)
        return [{**vars(point), "panel": panel.tolist()} for point, panel in pairs]


@dataclass(frozen=True)
class Selection:
    """A panel of each size, in rising order, and the record of the l0 penalty if it was used.

    The first panel holds the required features, or else one feature. The list may end at any size,
    and the path cuts it off at the first panel that is over the budget.
    """

    panels: list[Panel]
    record: L0Record | None = None


Selector = Callable[[Problem], Selection]
