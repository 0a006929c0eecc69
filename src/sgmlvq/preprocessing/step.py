"""What a preprocessing step is. `sgmlvq.preprocessing.pipeline.STEPS` lists the steps."""

from collections.abc import Collection
from typing import ClassVar, Protocol, Self

from sgmlvq.config.fitting import FitOptions
from sgmlvq.table import Table


class Step(Protocol):
    """A frozen dataclass that holds what was learned from training samples.

    Its fields go into `model.json` as they are, so they hold only what JSON can: numbers, texts,
    lists, and dictionaries with text keys. Features are known by name, never by position.
    """

    #: Its name in `model.json`. Stored models depend on it, so it never changes.
    name: ClassVar[str]

    @classmethod
    def fit(cls, training: Table, options: FitOptions) -> Self | None:
        """Learn from the training samples, or return None if the step does not apply.

        `training` has passed the earlier steps. It has the samples' batches, groups and labels,
        where the study has them.
        """

    def transform(self, table: Table) -> Table:
        """Return a table of the same shape with new values; `table` itself must not change.

        A sample's result may not depend on the other samples, nor on its label. The table may
        have only some of the features that `fit` saw. A feature that becomes all NaN is left out.
        """

    def restrict(self, features: Collection[str]) -> Self:
        """Return the step with only what it needs to transform `features`."""

    @property
    def inputs(self) -> Collection[str]:
        """The features that it must read besides those that it transforms."""

    def describe(self) -> str:
        """Return a sentence for the report's methods."""
