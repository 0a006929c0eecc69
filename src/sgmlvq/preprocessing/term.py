"""One term of a model's equation, to which each preprocessing step adds its part."""

from dataclasses import dataclass
from math import inf

import numpy as np


@dataclass(frozen=True)
class Term:
    """A coefficient times a quantity, to which an offset, limits and a logarithm apply in turn.

    Attributes
    ----------
    missing, below_detection : what the coefficient multiplies in those cases, if it is fixed.
    around : the texts that stand before and after all that, from the inside out.
    """

    feature: str
    quantity: str
    coefficient: float
    missing: float
    below_detection: float | None = None
    offset: float = 0.0
    lower: float = -inf
    upper: float = inf
    logged: bool = False
    around: tuple[tuple[str, str], ...] = ()

    def written(self, form: str) -> str:
        """Return what the coefficient multiplies, with numbers in this format."""
        text = self.quantity + f" + {self.offset:{form}}" * bool(self.offset)
        if self.lower > -inf:
            text = f"max({text}, {self.lower:{form}})"
        if self.upper < inf:
            text = f"min({text}, {self.upper:{form}})"
        if self.logged:
            text = f"ln({text})"
        elif self.offset and not text.endswith(")"):
            text = f"({text})"
        for before, after in self.around:
            text = before + text + after
        return text

    def solve(self, product: float) -> float | None:
        """Return the quantity at which the term equals `product`, if there is one such value."""
        with np.errstate(all="ignore"):
            value = np.float64(product) / self.coefficient
            value = np.exp(value) if self.logged else value
        solved = self.lower < value < self.upper and not self.around
        return float(value - self.offset) if solved else None
