"""What is known about each member of the final panel: `panel.csv`, and the summary's markers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import chi2, chi2_contingency, false_discovery_control, rankdata
from scipy.stats.contingency import crosstab

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.model.data import LabelledData
from sgmlvq.model.substitutes import substitutes
from sgmlvq.names import annotated
from sgmlvq.prediction.equation import coefficient_of, equation_of
from sgmlvq.prediction.reference import raw_values
from sgmlvq.stats.intervals import auc
from sgmlvq.study.outcome import Outcome

_CELLS_AT_ONCE = 1 << 20


def describe_markers(outcome: Outcome, frequency: Mapping[str, float]) -> list[dict[str, Any]]:
    """Describe each member of the final panel, the most relevant first."""
    rows, model = np.arange(len(outcome.data.labels)), outcome.final.saved.model
    data = outcome.prepared
    related = substitutes(data, rows, model.features)
    absent, relevances = np.isnan(raw_values(model, outcome.table)), model.relevances()
    q_values = _q_values(data) if outcome.format_version > 1 else None
    equation = equation_of(outcome.final.saved)
    markers: list[dict[str, Any]] = []
    for j in np.argsort(-relevances, kind="stable"):
        name = model.features[j]
        missing = np.bincount(data.labels, absent[:, j]) / np.bincount(data.labels)
        marker: dict[str, Any] = {
            "feature": name,
            "relevance": float(relevances[j]),
            "selection_frequency": frequency.get(name, 0.0),
            "required": data.is_required(name),
            "substitutes": {k: r for k, r in related[name].items() if k not in model.features},
            "missing": dict(zip(data.classes, missing.tolist(), strict=True)),
        }
        if q_values is not None:
            marker["direction"], marker["auc"] = _separation(
                data, name, outcome.final.saved.positive
            )
            marker["median"] = _medians(outcome.data, name)
            marker["q_value"] = float(q_values[data.table.positions[name]])
            if equation:
                marker["coefficient"], marker["term"] = coefficient_of(equation, name)
        markers.append(marker)
    return markers


def panel_row(marker: dict[str, Any], annotations: Mapping[str, str]) -> dict[str, Any]:
    """Return a marker's row of `panel.csv`. A value by class becomes a column for each class."""
    related = marker["substitutes"].items()
    others = "; ".join(f"{annotated(name, annotations)} (r = {r:.2f})" for name, r in related)
    row: dict[str, Any] = {}
    for key, value in {**marker, "substitutes": others}.items():
        row |= (
            {f"{key}_{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
    return row | ({"annotation": annotations.get(marker["feature"], "")} if annotations else {})


def _column(data: LabelledData, name: str) -> tuple[FloatArray, Array]:
    """Return a feature's values and their labels, without the missing ones."""
    values = np.asarray(data.table.values[:, data.table.positions[name]], float)
    return values[~np.isnan(values)], data.labels[~np.isnan(values)]


def typical(values: FloatArray, levels: Sequence[str] | None) -> float | str | None:
    """Return the median of measured values, or a category's commonest level."""
    if not len(values):
        return None
    if levels:
        return levels[int(np.bincount(values.astype(int)).argmax())]
    return "below detection" if (median := float(np.median(values))) == -np.inf else median


def _medians(data: LabelledData, name: str) -> dict[str, float | str | None]:
    (values, labels), levels = _column(data, name), data.table.levels.get(name)
    return {each: typical(values[labels == k], levels) for k, each in enumerate(data.classes)}


def _separation(
    data: LabelledData, name: str, positive: str | None
) -> tuple[str | None, float | None]:
    """Return a marker's direction and AUC, for the class that it best tells from the rest.

    A category is represented by its most telling level.
    """
    values, labels = _column(data, name)
    if len(present := np.unique(labels)) < 2:
        return None, None
    levels = data.table.levels.get(name, ())
    columns = {f"{level} ": values == code for code, level in enumerate(levels)} or {"": values}
    if len(data.classes) == 2 and positive is not None:
        present = np.array([data.classes.index(positive)])
    found = []
    for level, column in columns.items():
        for k in present:
            area = auc((labels == k).astype(int), np.column_stack([column, column]))
            words = ("less common", "more common") if levels else ("lower", "higher")
            direction = f"{level}{words[area >= 0.5]} in {data.classes[k]}"
            found.append((round(max(area, 1 - area), 12), area >= 0.5, direction))
    area, _, direction = max(found)
    return direction, area


def _q_values(data: LabelledData) -> FloatArray:
    """Return each feature's Benjamini-Hochberg q-value for a difference between the classes.

    Measurements get a Kruskal-Wallis test, and categories a χ² test. A group's samples of one class
    count as one observation. Features that cannot be tested are not counted, and get 1.
    """
    table, n_classes = data.table, len(data.classes)
    units = np.arange(len(data.labels)) if data.groups is None else data.groups
    _, first, unit = np.unique(
        units * n_classes + data.labels, return_index=True, return_inverse=True
    )
    order, labels = np.argsort(unit, kind="stable"), data.labels[first]
    starts = np.flatnonzero(np.diff(unit[order], prepend=-1))
    width = _CELLS_AT_ONCE // len(unit) + 1
    p_values = np.empty(len(table.features))
    for start in range(0, len(p_values), width):
        block = np.asarray(table.values[order, start : start + width], float)
        with np.errstate(invalid="ignore"):
            known = np.add.reduceat(~np.isnan(block), starts, dtype=float)
            means = np.add.reduceat(np.where(np.isnan(block), 0, block), starts) / known
        p_values[start : start + width] = kruskal_wallis(means, labels)
    for name in table.levels:
        codes = table.values[first, table.positions[name]]
        counts = crosstab(labels[codes >= 0], codes[codes >= 0]).count
        tested = min(counts.shape) > 1
        p_values[table.positions[name]] = chi2_contingency(counts).pvalue if tested else np.nan
    q_values, tested = np.ones(len(p_values)), ~np.isnan(p_values)
    q_values[tested] = false_discovery_control(p_values[tested])
    return q_values


def kruskal_wallis(values: FloatArray, labels: Array) -> FloatArray:
    """Return each column's p-value, or NaN where it cannot be tested. Missing values are ignored.

    `scipy.stats.kruskal` loops over the columns once values are missing, which is too slow for a
    wide table.
    """
    members, known = (labels == np.unique(labels)[:, None]).astype(float), ~np.isnan(values)
    counts, n = members @ known, known.sum(axis=0)
    centred = np.nan_to_num(rankdata(values, axis=0, nan_policy="omit") - (n + 1) / 2)
    between = (np.square(members @ centred) / np.maximum(counts, 1)).sum(axis=0)
    with np.errstate(invalid="ignore"):
        statistic = (n - 1) * between / np.square(centred).sum(axis=0)
    return np.asarray(chi2.sf(statistic, (counts > 0).sum(axis=0) - 1))
