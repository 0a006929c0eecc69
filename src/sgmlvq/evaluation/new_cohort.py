"""A frozen model on a new table: its predictions, its scores, and how the cohort differs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.errors import InputError
from sgmlvq.evaluation.folder import numbered
from sgmlvq.evaluation.intervals import HeldOut, score
from sgmlvq.io.reading.categories import encode
from sgmlvq.names import counted, listed
from sgmlvq.prediction import cohort, predicting
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.table import Table


@dataclass(frozen=True)
class Validation:
    """A row for each sample, and a summary of the cohort."""

    rows: list[dict[str, Any]]
    summary: dict[str, Any]


def _labels(table: Table, classes: tuple[str, ...]) -> tuple[Array, list[str]]:
    """Return each sample's class, or -1, and a warning if some cannot be scored."""
    if table.labels is None:
        return np.full(len(table.samples), -1), []
    codes, unknown = encode(list(table.labels), classes)
    labels = np.nan_to_num(codes, nan=-1).astype(np.intp)
    if (labels < 0).all():
        raise InputError(
            f"No label is one of the model's classes, {listed(classes)}; found "
            f"{listed(unknown) or 'none'}. Rename the labels, or leave out --label."
        )
    others = f", such as {listed(unknown)}" if unknown else ""
    count = int((labels < 0).sum())
    warning = f"Not scored: {counted(count, 'sample')} with no label that the model knows{others}."
    return labels, [warning] if count else []


def _scores(
    table: Table,
    classes: tuple[str, ...],
    labels: Array,
    probabilities: FloatArray,
    positive: str | None,
) -> dict[str, Any]:
    known = np.flatnonzero(labels >= 0)
    if not len(known):
        return {}
    groups, batches = (
        numbered(texts and tuple(texts[row] for row in known))
        for texts in (table.groups, table.batches)
    )
    held = HeldOut(classes, labels[known], probabilities[None, known], groups, batches)
    return {"scored": len(known), **score(held, positive=positive)}


def validate(
    saved: SavedModel,
    table: Table,
    prevalence: Mapping[str, float],
    positive: str | None,
    explain: bool,
) -> Validation:
    """Predict every sample of `table`, and score those that have a label."""
    model = saved.model
    balance = predicting.class_balance(model, prevalence)
    probabilities = predicting.adjusted(model, table, balance)
    labels, warnings = _labels(table, model.classes)
    flags = predicting.flags(saved, table, probabilities)
    rows = [
        {"sample": name, **call, "flags": flag}
        for name, call, flag in zip(
            table.samples, predicting.calls(model.classes, probabilities), flags, strict=True
        )
    ]
    for row, label in zip(rows, table.labels or (), strict=False):
        row["label"] = label
    for row, reasons in zip(
        rows, predicting.explanations(model, table, probabilities) if explain else (), strict=False
    ):
        row |= reasons
    markers = cohort.marker_shifts(saved, table, labels)
    warnings += cohort.overlap_warnings(saved, table, table.samples, labels >= 0)
    warnings += cohort.shift_warnings(markers, len(rows), table.labels is not None)
    summary = {
        "samples": len(rows),
        "flagged": sum(map(bool, flags)),
        "class_balance": dict(zip(model.classes, balance.tolist(), strict=True)),
        "positive": positive,
        **_scores(table, model.classes, labels, probabilities, positive),
        "markers": markers,
        "notes": list(table.notes),
        "warnings": [*table.warnings, *warnings],
    }
    return Validation(rows, summary)
