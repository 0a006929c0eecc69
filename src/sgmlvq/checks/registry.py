"""The checks of a table, which `sgmlvq inspect` and every study run before anything is fitted."""

from collections.abc import Callable, Iterable
from pathlib import Path

from sgmlvq.checks import samples, values
from sgmlvq.checks.finding import Finding
from sgmlvq.config.fitting import FitOptions
from sgmlvq.io.files import write_json
from sgmlvq.table import Table

#: Each takes a raw table, which may have no labels, and the options that it is to be fitted with.
CHECKS: tuple[Callable[[Table, FitOptions], Iterable[Finding]], ...] = (
    values.suspect_zeros,
    samples.duplicates,
    values.mixed_codings,
    samples.near_copies,
    samples.leaks,
    values.odd_cells,
    values.unequal_totals,
    values.unscaled_by_name,
)


def findings(table: Table, options: FitOptions) -> list[Finding]:
    """Return what all checks find."""
    return [finding for check in CHECKS for finding in check(table, options)]


def write_findings(table: Table, options: FitOptions, target: Path) -> None:
    """Write a study's `checks.json`."""
    write_json(target, [finding._asdict() for finding in findings(table, options)])
