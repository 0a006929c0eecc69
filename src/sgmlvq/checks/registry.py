"""The checks of a table, which `sgmlvq inspect` and every study run before anything is fitted."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress

from sgmlvq.checks import design, preparation, values
from sgmlvq.checks.finding import Finding
from sgmlvq.config.fitting import FitOptions
from sgmlvq.table import Table

#: A check takes a raw table, which may have no labels, and the options of its fits.
Check = Callable[[Table, FitOptions], Iterable[Finding]]


def _by_table(check: Check) -> Check:
    """Make a check look at each of several tables alone, and at the sample sheet's columns."""

    def each(table: Table, options: FitOptions) -> Iterator[Finding]:
        for part in table.parts():
            start = f"{part.tables[0]}: " if part.tables else ""
            yield from (found._replace(text=start + found.text) for found in check(part, options))
        if table.tables and (
            sheet := list(compress(table.features, table.sources == len(table.tables)))
        ):
            yield from check(replace(table.take(None, sheet), tables=()), FitOptions())

    return each


#: The checks that can void a study. The audit repeats them.
VOIDING: tuple[Check, ...] = (
    preparation.oversampled,
    _by_table(preparation.filled_by_class),
    _by_table(preparation.corrected_with_class),
    design.inseparable,
)
CHECKS: tuple[Check, ...] = (
    *VOIDING,
    _by_table(values.suspect_zeros),
    values.mixed_codings,
    _by_table(values.odd_cells),
    _by_table(values.unequal_totals),
    design.undeclared_pairs,
    design.corrected_signal,
)


def findings(table: Table, options: FitOptions) -> list[Finding]:
    """Return what all checks find."""
    return [finding for check in CHECKS for finding in check(table, options)]
