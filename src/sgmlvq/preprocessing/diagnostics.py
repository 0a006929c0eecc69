"""What a table's values should warn of: wild cells, missing-value codes, and unequal totals."""

from collections.abc import Iterable

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array
from sgmlvq.names import counted, listed
from sgmlvq.preprocessing.columns import are_counts, blocks
from sgmlvq.preprocessing.log import Log
from sgmlvq.preprocessing.normalise import Normalise, is_assayed
from sgmlvq.preprocessing.step import Step
from sgmlvq.preprocessing.winsorise import WILD, bulk
from sgmlvq.stats.significance import kruskal_wallis
from sgmlvq.table import Table

_CODES = (-99999, -9999, -999, -99, -9, 999, 9999, 99999)
_SHOWN = 5
#: Totals differ widely if the 90th percentile is this many times the 10th.
_WIDELY = 3
#: They differ by class if one class's median is this many times another's, beyond chance.
_BY_CLASS = 1.3


def value_warnings(table: Table, options: FitOptions | None = None) -> list[str]:
    """Return a sentence for each finding in a raw table, to be fitted with these `options`."""
    options = options or FitOptions()
    normalised = options.normalize != "none" or options.references
    return [*_odd_cells(table, bool(normalised)), *([] if normalised else _unequal_totals(table))]


def step_notes(steps: Iterable[Step]) -> list[str]:
    """Say which features normalisation left out or left unscaled."""
    notes = []
    for step in steps:
        if isinstance(step, Normalise):
            references = step.inputs if step.method == "references" else ()
            if rare := [name for name in step.left_out if name not in references]:
                notes.append(
                    f"Left out {counted(len(rare), 'feature')} with too few reads to measure: "
                    f"{listed(rare, _SHOWN)}."
                )
            if step.unscaled:
                notes.append(
                    f"These clinical columns were not normalised: {listed(step.unscaled)}. To "
                    "exempt another column, name it with --keep."
                )
    return notes


def _place(table: Table, row: int, column: int) -> str:
    name = table.samples[row]
    where = f"row {name}" if name == str(row + 1) else f"row {row + 1} (sample {name!r})"
    # A row number would mislead where samples have other numbers, or where rows were left out.
    numbered = name.isdigit() and name != str(row + 1)
    if numbered or any(note.startswith("Left out") for note in table.notes):
        where = f"the row of sample {name!r}"
    return f"{table.values[row, column]:.8g} in {where}, column {table.features[column]!r}"


def _odd_cells(table: Table, normalised: bool) -> list[str]:
    """Name the codes, and the cells that are wild on the scale that suits their feature."""
    codes: list[tuple[int, int]] = []
    wild: list[tuple[float, int, int]] = []
    for columns, values in blocks(table):
        coded = _is_code(values)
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
    warnings = []
    if codes:
        code, first = table.values[codes[0]], "; ".join(_place(table, *at) for at in codes[:_SHOWN])
        warnings.append(
            f"{counted(len(codes), 'cell')} with what looks like a code for a missing value: "
            f"{first}. If so, add --recode={code:g}=missing."
        )
    # Before normalisation, a shallow or a deep sample is wild in many features at once.
    if wild and not normalised:
        worst = "; ".join(_place(table, *at) for _, *at in sorted(wild, reverse=True)[:_SHOWN])
        warnings.append(
            f"The table has {counted(len(wild), 'extreme value')}"
            f"{', of which the most extreme are' if wild[_SHOWN:] else ''}: {worst}. Check for "
            "typing errors. Such values are capped (winsorised), so they cannot decide the panel."
        )
    return warnings


def _is_code(values: Array) -> Array:
    """Return a mask of the cells that hold a usual code, far from their column's other values."""
    coded = np.isin(values, _CODES)
    others = np.isfinite(values) & ~coded
    least = values.min(0, where=others, initial=np.inf)
    most = values.max(0, where=others, initial=-np.inf)
    span = np.where(others.any(axis=0), most - least, np.nan)
    far = (values < least - span) | (values > most + span) | ((values < 0) & (least >= 0))
    return np.asarray(coded & far & others.any(axis=0))


def _unequal_totals(table: Table) -> list[str]:
    """Warn where sequencing depth or dilution could pass for a difference between samples."""
    assayed = np.flatnonzero(is_assayed(table))
    totals, counts, largest = np.zeros(len(table.values)), True, 0.0
    for _, values in blocks(table, assayed):
        totals += values.sum(axis=1, where=values > 0)
        counts &= are_counts(values)
        largest = max(largest, values.max(where=values > 0, initial=0))
    # The sum of a few measurements in different units, or of genotypes, means nothing.
    few = len(assayed) < max(10 if counts else 50, len(table.features) / 2)
    if few or (counts and largest <= 2):
        return []
    (low, high), found = np.quantile(totals, [0.1, 0.9]), ""
    if high > _WIDELY * low:
        found = f"differ widely (from {totals.min():,.6g} to {totals.max():,.6g})"
    labels = np.array(table.labels or ())
    classes = {name: totals[labels == name] for name in sorted(set(labels.tolist()) - {""})}
    if len(classes) > 1:
        medians = {name: np.median(own) for name, own in classes.items()}
        ends = [choose(medians, key=medians.__getitem__) for choose in (min, max)]
        if (
            medians[ends[1]] > _BY_CLASS * medians[ends[0]]
            and kruskal_wallis(totals[labels != "", None], labels[labels != ""])[0] < 0.01
        ):
            both = " and ".join(f"{medians[name]:,.6g} in {name!r}" for name in ends)
            found = f"differ by class (a median of {both})"
    warning = (
        f"The samples' totals {found}. If that is sequencing depth or dilution, it can pass for "
        "signal or hide one: give `sgmlvq run` --normalize total, --normalize median or "
        "--references."
    )
    return [warning] if found else []
