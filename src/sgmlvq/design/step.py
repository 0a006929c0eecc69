"""The one step in which a study decides its design. `Table.design` is its record."""

from dataclasses import replace

from sgmlvq.config.fitting import FitOptions
from sgmlvq.config.reading import ReadOptions
from sgmlvq.design.batches import with_batches
from sgmlvq.design.columns import without_non_measurements
from sgmlvq.design.groups import with_groups
from sgmlvq.design.values import with_kinds
from sgmlvq.errors import UndecidedError
from sgmlvq.table import Decision, Table


def with_design(table: Table, reading: ReadOptions, fitting: FitOptions) -> Table:
    """Decide whatever the settings leave open.

    Parameters
    ----------
    table : Table
        As the reader gives it. Without labels, only what needs none is decided.
    reading, fitting : ReadOptions, FitOptions

    Returns
    -------
    Table
        With its groups, batches and kinds of values, and without the columns that are no
        measurements. Where the table cannot tell, `design` has a decision without a value.
    """
    table = without_non_measurements(table, fitting)
    table = with_groups(table, reading)
    table = with_batches(table, reading, fitting)
    table = with_kinds(table, reading, fitting)
    # Prediction scores new samples by the same columns, where a table has them.
    inferred = {role: name for role in ("group", "batch") if (name := table.decision(role))}
    return replace(table, candidates=None, reading=table.reading | {"inferred": inferred})


def stops(table: Table) -> list[Decision]:
    """Return the questions that the table leaves open."""
    return [decision for decision in table.design if decision["value"] is None]


def refuse_undecided(table: Table) -> None:
    """Raise `UndecidedError` if a study of this table could give a false finding."""
    for stop in stops(table):
        raise UndecidedError(stop["reason"], stop["flags"])
