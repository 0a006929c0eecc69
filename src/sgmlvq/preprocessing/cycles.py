"""A PCR that detects nothing has run through all its cycles, so "not detected" is a high value."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.preprocessing.columns import blocks, only, present
from sgmlvq.preprocessing.step import Step
from sgmlvq.preprocessing.term import Term
from sgmlvq.table import Table


@dataclass(frozen=True)
class Undetected(Step):
    """Sets a cycle that is below detection to one more than the highest in training.

    That is half the smallest amount, as for any other value below detection.
    """

    name: ClassVar[str] = "undetected"
    cycles: dict[str, float]

    @classmethod
    def fit(cls, training: Table, options: FitOptions) -> Self | None:
        """Learn each feature's highest cycle."""
        cycles = dict[str, float]()
        for columns, values in blocks(training, np.flatnonzero(training.holds("ct"))):
            highest = zip(columns, np.fmax.reduce(values).tolist(), strict=True)
            cycles |= {training.features[j]: top + 1 for j, top in highest if np.isfinite(top)}
        return cls(cycles) if cycles else None

    def transform(self, table: Table) -> Table:
        """Return the table with those cycles."""
        values, (columns, cycles) = table.values.astype(np.float64), present(table, self.cycles)
        values[:, columns] = np.where(values[:, columns] == -np.inf, cycles, values[:, columns])
        return replace(table, values=values)

    def restrict(self, features: Collection[str]) -> Self:
        """Return the step for these features alone."""
        return replace(self, cycles=only(self.cycles, features))

    def describe(self) -> str:
        """Return a sentence for the report's methods."""
        return "An undetected target was set to one cycle above its highest in training."

    def written(self, term: Term, form: str) -> Term:
        """Return the term with its value for an undetected target."""
        return replace(term, below_detection=self.cycles.get(term.feature, term.below_detection))
