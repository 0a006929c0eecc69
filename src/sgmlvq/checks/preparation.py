"""Checks for a table that was prepared with the label, after which even noise scores well."""

from collections.abc import Iterator

import numpy as np

from sgmlvq.checks.finding import Finding
from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array
from sgmlvq.design.groups import COPIES
from sgmlvq.names import counted, listed
from sgmlvq.stats import preparation
from sgmlvq.stats.codes import numbered
from sgmlvq.table import Table


def _measurements(table: Table) -> Array:
    return table.values[:, table.n_levels == 0] if table.levels else table.values


def oversampled(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Find samples that were made from others of their class."""
    if not table.labels or not (
        found := preparation.oversampled(_measurements(table), numbered(table.labels))
    ):
        return
    unexplained = COPIES in (table.decision("group") or "")
    if found.copies and table.groups is not None and not unexplained:
        return  # They are replicates of one subject, and stay together.
    how = "are copies of others" if found.copies else "lie on the line between two others"
    yield Finding(
        f"The table looks oversampled: at least {found.rows:,} samples of "
        f"{table.classes[found.label]!r} {how}. After oversampling, as by SMOTE, even "
        "noise scores well. Give only the real samples, and use --class-weight balanced.",
        "prepared",
    )


def filled_by_class(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Find missing values that were replaced by their class's mean or median."""
    if not table.labels or not (
        found := preparation.filled_by_class(_measurements(table), numbered(table.labels))
    ):
        return
    names = np.array(table.features, object)[table.n_levels == 0][list(found.columns)]
    yield Finding(
        f"Missing values look filled in by class, in {listed(names, 3)}: in the first, "
        f"{counted(found.rows, 'sample')} of {table.classes[found.label]!r} share the "
        f"value {found.value:.6g}, their class's mean or median. Such imputation gives the label "
        "away. Leave the cells empty: sgmlvq fills them in within each fold.",
        "prepared",
    )


def corrected_with_class(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Find batches that were corrected with the class protected."""
    labels, batches = numbered(table.labels), numbered(table.batches)
    if (
        table.labels
        and table.batches
        and preparation.corrected_with_class(_measurements(table), labels, batches)
    ):
        yield Finding(
            "The table looks batch-corrected with the class protected, as by ComBat with a "
            "covariate: given the class, its batches differ far less than chance has it. That "
            "writes the label into the values. Give the uncorrected values, and try "
            "--correct-batches.",
            "prepared",
        )
