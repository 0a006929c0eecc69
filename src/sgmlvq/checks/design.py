"""Checks of the design: pairs that were not declared, and what goes together with the class."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import chi2_contingency

from sgmlvq.checks.finding import Finding
from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array
from sgmlvq.stats.confirmation import mostly_mixed
from sgmlvq.stats.significance import dummies
from sgmlvq.table import Table, numbered

_ALPHA = 0.05


def _goes_with_class(table: Table, codes: Array) -> bool:
    counts = dummies(numbered(table.labels)).T @ dummies(codes)
    return min(counts.shape) > 1 and bool(chi2_contingency(counts).pvalue < _ALPHA)


def undeclared_pairs(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Suggest --paired where most groups hold several classes."""
    if (
        table.labels
        and not table.paired
        and mostly_mixed(numbered(table.labels), numbered(table.groups))
    ):
        yield Finding(
            "Most groups hold samples of several classes. To compare them within each subject, "
            "which can reveal far weaker markers, give --paired in place of --group."
        )


def lacking_tables(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Warn where the samples that lack a table are mostly of one class."""
    for name, absent in table.lacking.items() if table.labels else ():
        lacks = np.isin(table.samples, absent)
        if _goes_with_class(table, lacks):
            labels = np.array(table.labels)
            shares = ", ".join(f"{lacks[labels == k].mean():.0%} of {k}" for k in np.unique(labels))
            yield Finding(
                f"Having the table {name!r} goes with the class: it lacks {shares}. A model can "
                "learn who was measured, instead of what was measured."
            )


def corrected_signal(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Warn that correcting batches which differ in their classes removes real signal."""
    if (
        options.correct_batches
        and table.batches
        and _goes_with_class(table, numbered(table.batches))
    ):
        yield Finding(
            "Class and batch go together, so --correct-batches removes real signal along with each "
            "batch's offset. The scores may understate the markers."
        )
