"""What a preprocessing step is. `sgmlvq.preprocessing.pipeline.STEPS` lists the steps."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar, Self

from sgmlvq.config.fitting import FitOptions
from sgmlvq.preprocessing.term import Term
from sgmlvq.table import Table


class Step(ABC):
    """A frozen dataclass that holds what was learned from training samples.

    Its fields go into `model.json` as they are, so they hold only what JSON can: numbers, texts,
    lists, and dictionaries with text keys. Features are known by name, never by position.
    """

    #: Its name in `model.json`. Stored models depend on it, so it never changes.
    name: ClassVar[str]
    #: Whether each of several tables gets a step of its own.
    by_table: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def fit(cls, training: Table, options: FitOptions) -> Self | None:
        """Learn from the training samples, or return None if the step does not apply.

        `training` has passed the earlier steps. It has the samples' batches, groups and labels,
        where the study has them.
        """

    @abstractmethod
    def transform(self, table: Table) -> Table:
        """Return a table of the same shape with new values; `table` itself must not change.

        A sample's result may depend on the others of its subject or its new batch, but never on a
        label. The table may have only some of the features that `fit` saw. A feature that becomes
        all NaN is left out.
        """

    def unclipped(self, table: Table) -> Table:
        """Return what `transform` does, but without any floor or bound on a measured value."""
        return self.transform(table)

    @abstractmethod
    def restrict(self, features: Collection[str]) -> Self | None:
        """Return the step with only what it needs to transform `features`, or None if nothing."""

    @abstractmethod
    def describe(self) -> str:
        """Return a sentence for the report's methods, or nothing if the step changed nothing."""

    @abstractmethod
    def written(self, term: Term, form: str) -> Term:
        """Return a term of the equation with this step in it. `form` formats its numbers."""

    def legend(self, form: str) -> list[str]:
        """Return the lines of the equation that define the symbols of `written`."""
        return []

    @property
    def inputs(self) -> Collection[str]:
        """The features that it must read besides those that it transforms."""
        return ()

    def no_call(self, table: Table, panel: Sequence[str]) -> list[str]:
        """Return, for each raw sample, why the step cannot prepare it, or else an empty text."""
        return [""] * len(table.values)

    def cautions(self, table: Table) -> list[str]:
        """Return what a user should know when the step is applied to this new cohort."""
        return []
