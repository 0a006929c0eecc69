"""What a nested study found: `summary.json`, `panel.csv` and `predictions.csv`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from sgmlvq.formats import VERSION
from sgmlvq.model.folds import sample_names
from sgmlvq.preprocessing.columns import only
from sgmlvq.study import cohort, confounders, refits
from sgmlvq.study.added_value import added_value
from sgmlvq.study.comparison import compact_panel, compare_baselines, curve, shows_signal
from sgmlvq.study.markers import markers, panel_row
from sgmlvq.study.operating_point import clinical_findings, model_findings
from sgmlvq.study.permutation import permutation
from sgmlvq.study.records import fold_predictions
from sgmlvq.study.study import Study
from sgmlvq.table import Decision

Interval = list[float]
Part = dict[str, Any]


class Summary(TypedDict, total=False):
    """The keys of `summary.json`, which `docs/outputs.md` explains.

    Some scores need a positive class or batches. In a void study, every finding is None or empty.
    """

    # What was studied.
    format_version: int
    dataset: str
    label: str | None
    positive: str | None
    samples: int
    features: int
    groups: int | None
    classes: dict[str, int]
    cohort: Part
    design: list[Decision]
    missing: int
    missingness: Part
    annotations: dict[str, str]
    notes: list[str]
    warnings: list[str]
    # What was found.
    signal: bool
    prepared_with_label: bool
    inseparable: bool
    selector: str
    panel: list[str]
    size: int
    cost: float
    markers: list[Part]
    confirmed: list[str]
    fdr: float
    compact_panel: list[str]
    compact_size: int
    stability: Part
    # The final model.
    inputs: list[str]
    class_balance: dict[str, float]
    cutoff: dict[str, float]
    operating_point: Part | None
    equation: Part | None
    # The held-out scores.
    no_call: list[str]
    called: float
    confusion: list[list[float]]
    recall: dict[str, float]
    recall_interval: dict[str, Interval]
    prevalence: float
    mcc: float
    mcc_interval: Interval
    auc: float
    auc_interval: Interval
    balanced_accuracy: float
    balanced_accuracy_interval: Interval
    sensitivity: float
    sensitivity_interval: Interval
    specificity: float
    specificity_interval: Interval
    ppv: float
    ppv_interval: Interval
    npv: float
    npv_interval: Interval
    brier: float
    brier_interval: Interval
    calibration_slope: float
    calibration_slope_interval: Interval
    calibration_intercept: float
    calibration_intercept_interval: Interval
    mcc_within_batches: float
    mcc_within_batches_interval: Interval
    # The comparisons, and the further analyses, which are None unless they were asked for.
    curve: list[Part]
    baselines: dict[str, float]
    comparisons: dict[str, Part]
    batches: Part | None
    across_batches: Part | None
    added_value: Part | None
    paired: Part | None
    subgroups: Part | None
    tables: Part | None
    learning_curve: Part | None
    permutation: Part | None


def headline(study: Study) -> dict[str, Any]:
    """Return the panel, its held-out scores, and the counts that they rest on."""
    table, data, final, held = study.table, study.data, study.final, study.held_out()
    scores = study.bootstrap.scores(held)
    signal = shows_signal(scores)
    if final.saved.threshold and not signal:  # an extreme threshold lowers any model's MCC
        signal = shows_signal(study.bootstrap.scores(replace(held, predicted=None)))
    levels = {finding.level for finding in study.findings}
    return {
        "format_version": VERSION,
        "dataset": study.name,
        "signal": signal and bool(study.panel),
        "prepared_with_label": "prepared" in levels,
        "inseparable": "inseparable" in levels,
        "design": list(table.design),
        "panel": study.panel,
        "size": final.size,
        "cost": final.costs[final.size],
        **scores,
        "across_batches": study.bootstrap.across_batches(held),
        "positive": final.saved.positive,
        "baselines": {name: study.baseline(name).mean_mcc() for name in study.baselines},
        "samples": len(table.samples),
        "no_call": sample_names(table, np.flatnonzero(~held.scored.all(axis=0))),
        "called": float(held.scored.mean()),
        "features": len(table.features),
        "groups": None if table.groups is None else len(set(table.groups)),
        "classes": dict(zip(data.classes, np.bincount(data.labels).tolist(), strict=True)),
        "class_balance": dict(zip(data.classes, final.saved.model.balance.tolist(), strict=True)),
        "confusion": held.confusion().mean(axis=0).tolist(),
    }


def stability(study: Study) -> dict[str, Any]:
    """Return how far the folds agree on the panel."""
    found = {
        "nogueira": study.stability_of(fold.model().features for fold in study.folds),
        "fold_sizes": [fold.fit.size for fold in study.folds],
        "selection_frequency": study.selection_frequency,
    }
    return {"stability": found}


#: Each function returns some keys of the summary.
STATISTICS: tuple[Callable[[Study], Mapping[str, Any]], ...] = (
    headline,
    lambda study: {"confirmed": study.confirmed, "fdr": study.options.fdr},
    lambda study: {"selector": study.final.path["selector"]},
    cohort.cohort,
    confounders.missingness,
    confounders.batches,
    markers,
    stability,
    lambda study: {"curve": curve(study)},
    compact_panel,
    compare_baselines,
    clinical_findings,
    model_findings,
    added_value,
    cohort.paired,
    cohort.subgroups,
    refits.tables,
    refits.learning_curve,
    permutation,
)


#: What a void study still says. It describes the samples, and claims nothing.
_DESCRIPTIVE = (
    "format_version", "dataset", "prepared_with_label", "inseparable", "design", "label", "cohort",
    "samples", "features", "groups", "classes", "positive", "missing", "missingness", "fdr",
    "selector", "annotations", "no_call",
)  # fmt: skip


def _voided(summary: Mapping[str, Any]) -> dict[str, Any]:
    """Return a summary with the same keys, but without any panel or score."""
    blank = dict.fromkeys(summary) | {"signal": False, "size": 0, "baselines": {}}
    blank |= {key: [] for key in ("panel", "confirmed", "markers", "compact_panel", "curve")}
    if batches := summary["batches"]:
        blank["batches"] = dict.fromkeys(batches) | {"classes": batches["classes"]}
    return blank | {key: summary[key] for key in _DESCRIPTIVE}


def summarise(study: Study) -> dict[str, Any]:
    """Return the figures of `summary.json`.

    The report adds the sentences under `notes` and `warnings`.
    """
    summary: dict[str, Any] = {}
    for statistic in STATISTICS:
        summary |= statistic(study)
    named = {*study.selection_frequency, *summary["missingness"]["dependent_features"]}
    named.update(*(point["panel"] for point in summary["curve"]))
    named.update(*(marker["substitutes"] for marker in summary["markers"]))
    summary["annotations"] = only(study.table.annotations, named)
    return _voided(summary) if any(finding.voids for finding in study.findings) else summary


#: The columns of an empty panel.
PANEL_COLUMNS = ("feature", "relevance", "selection_frequency", "required", "confirmed")


def panel_rows(study: Study, summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the rows of `panel.csv`."""
    return [panel_row(marker, study.table.annotations) for marker in summary["markers"]]


def prediction_rows(study: Study) -> Iterator[dict[str, Any]]:
    """Yield the rows of `predictions.csv`."""
    for fold in study.folds:
        for row in fold_predictions(study.table, fold.fit.saved, fold.test):
            yield {"sample": row["sample"], "repeat": fold.repeat, "fold": fold.fold} | row
