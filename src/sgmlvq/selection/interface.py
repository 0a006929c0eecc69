"""What a selector takes and gives. `sgmlvq.selection.path.SELECTORS` lists the selectors."""

from collections.abc import Callable
from dataclasses import dataclass

from sgmlvq.core.gmlvq import Hyperparameters
from sgmlvq.core.state import Array, FloatArray, Samples
from sgmlvq.selection.constraints import Constraints


@dataclass(frozen=True)
class Problem:
    """Training samples whose features are in the screen's order, and what a panel must obey."""

    samples: Samples
    constraints: Constraints
    hyperparameters: Hyperparameters
    seed: int


@dataclass(frozen=True)
class Panel:
    """Features, by their numbers in `Problem.samples`.

    `weights`, one for each column of the samples, is the diagonal metric that training with
    several prototypes a class starts from.
    """

    features: Array
    weights: FloatArray | None = None


#: Returns a panel of each size, in rising order. The first holds the required features, or else
#: one feature, and all keep to the budget. The list may end at any size.
Selector = Callable[[Problem], list[Panel]]
