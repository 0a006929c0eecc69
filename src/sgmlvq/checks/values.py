"""Checks of the values: wild cells, codes, suspect zeros and unequal totals."""

from collections.abc import Iterator

import numpy as np

from sgmlvq.checks.finding import Finding
from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array
from sgmlvq.io.reading.categories import level_key
from sgmlvq.names import counted, listed
from sgmlvq.preprocessing.columns import blocks
from sgmlvq.preprocessing.log import Log
from sgmlvq.preprocessing.normalise import scaling_of
from sgmlvq.preprocessing.winsorise import WILD, bulk
from sgmlvq.table import Table

_CODES = (-99999, -9999, -999, -99, -9, 999, 9999, 99999)
_SHOWN = 5
_YES, _NO = {"1", "yes", "y", "true", "ja"}, {"0", "no", "n", "false", "nein"}
#: Totals differ widely if the 90th percentile is this many times the 10th.
_WIDELY = 3


def _place(table: Table, row: int, column: int) -> str:
    name = table.samples[row]
    where = f"row {name}" if name == str(row + 1) else f"row {row + 1} (sample {name!r})"
    # A row number would mislead where samples have other numbers, or where rows were left out.
    numbered = name.isdigit() and name != str(row + 1)
    if numbered or table.left_out:
        where = f"the row of sample {name!r}"
    return f"{table.values[row, column]:.8g} in {where}, column {table.features[column]!r}"


def odd_cells(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Name the codes, and the cells that are wild on the scale that suits their feature."""
    codes: list[tuple[int, int]] = []
    wild: list[tuple[float, int, int]] = []
    # Where many features go below zero, as on a microarray, -9 is a value like any other.
    signed = (
        ((table.values < 0) & np.isfinite(table.values) & ~np.isin(table.values, _CODES)).any(
            axis=0
        )
    ).mean() > 0.5
    for columns, values in blocks(table):
        coded = _is_code(values, signed)
        codes += [(row, columns[j]) for row, j in np.argwhere(coded)]
        values[coded] = np.nan
        part = Table(tuple(map(str, columns)), values)
        log = Log.fit(part, FitOptions())
        scaled = log.transform(part).values if log else values
        low, high = bulk(scaled, table.labels)
        # Zeros, and the few other values of a column that is mostly zero, are no mistakes.
        measured = np.isfinite(values) & (values != 0) & ((values == 0).mean(axis=0) < 0.5)
        spans = np.where(measured, np.maximum(scaled - high, low - scaled) / (high - low), 0)
        wild += [(spans[row, j], row, columns[j]) for row, j in np.argwhere(spans > WILD)]
    if codes:
        code, first = table.values[codes[0]], "; ".join(_place(table, *at) for at in codes[:_SHOWN])
        yield Finding(
            f"{counted(len(codes), 'cell')} with what looks like a code for a missing value: "
            f"{first}. If so, add --recode={code:g}=missing."
        )
    # Before normalisation, a shallow or a deep sample is wild in many features at once.
    if wild and not any(scaling_of(table, options)):
        worst = "; ".join(_place(table, *at) for _, *at in sorted(wild, reverse=True)[:_SHOWN])
        yield Finding(
            f"The table has {counted(len(wild), 'extreme value')}"
            f"{', of which the most extreme are' if wild[_SHOWN:] else ''}: {worst}. Check for "
            "typing errors. Such values are capped (winsorised), so they cannot decide "
            "the panel.",
            "note",
        )


def _is_code(values: Array, signed: bool) -> Array:
    """Return a mask of the cells that hold a usual code, far from their column's other values."""
    coded = np.isin(values, _CODES)
    others = np.isfinite(values) & ~coded
    least = values.min(0, where=others, initial=np.inf)
    most = values.max(0, where=others, initial=-np.inf)
    span = np.where(others.any(axis=0), most - least, np.nan)
    far = (values < least - span) | (values > most + span)
    far = far & (span < 20) if signed else far | ((values < 0) & (least >= 0))
    return np.asarray(coded & far & others.any(axis=0))


def unequal_totals(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Point to normalising where the samples' totals differ enough to hide a marker."""
    if (
        any(scaling_of(table, options))
        or not (assayed := table.holds("counts", "intensities")).any()
    ):
        return
    totals = table.values.sum(axis=1, where=assayed & (table.values > 0))
    low, high = np.quantile(totals[totals > 0], [0.1, 0.9]) if totals.any() else (1, 1)
    if high > _WIDELY * low:
        yield Finding(
            f"The samples' totals differ {high / low:.0f}-fold. If that is sequencing depth or "
            "dilution, it can hide a marker: try --normalize median, or --references.",
            "note",
        )


def mixed_codings(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Warn of binary columns and labels that are coded in two ways, such as yes/no and 1/0."""
    columns = {**table.levels, **(table.covariates.levels if table.covariates else {})}
    if table.labels:
        columns[table.reading.get("label") or "the label"] = table.classes
    warnings = []
    for name, levels in columns.items():
        keys = set(map(level_key, levels))
        # One more level, such as `unknown`, may stand beside them.
        if len(keys - _YES - _NO) <= 1 and max(len(keys & _YES), len(keys & _NO)) > 1:
            word = next(level for level in levels if level_key(level) in (_YES | _NO) - {"0", "1"})
            rule = f"{name}:{word}={int(level_key(word) in _YES)}"
            warnings.append(
                f"{name!r} seems to code yes and no in more than one way, and was read as "
                f"{len(levels)} separate levels ({listed(levels)}). Merge them with a rule for "
                f"each word, such as --recode {rule!r}."
            )
    yield from map(Finding, warnings[:5])


def suspect_zeros(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Warn of zeros among intensities, by which MaxQuant and others mean "not quantified"."""
    values = table.values
    step = values.shape[1] // 1000 + 1
    clinical = {*table.clinical, *table.levels}
    measured = [j for j in range(0, values.shape[1], step) if table.features[j] not in clinical]
    some = values[:1000, measured]
    zeros, others = some == 0, some[np.isfinite(some) & (some != 0)]
    if zeros.any(axis=0).sum() < 3 or not len(others) or others.min() < 100:
        return
    yield Finding(
        f"About {zeros.mean():.0%} of the cells are 0 while the others are far larger, and they "
        "were read as true zeros. If 0 means not quantified, as in MaxQuant's output, use "
        "--recode '0=low' or --recode '0=missing'."
    )
