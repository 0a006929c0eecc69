"""What a nested study found: `summary.json`, `panel.csv` and `predictions.csv`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sgmlvq.formats import VERSION
from sgmlvq.model.folds import sample_names
from sgmlvq.preprocessing.columns import only
from sgmlvq.study import cohort, confounders, refits
from sgmlvq.study.added_value import added_value
from sgmlvq.study.comparison import compact_panel, compare_baselines, curve, shows_signal
from sgmlvq.study.markers import markers, panel_row
from sgmlvq.study.operating_point import clinical_findings, model_findings
from sgmlvq.study.outcome import Study
from sgmlvq.study.permutation import permutation
from sgmlvq.study.records import fold_predictions


def headline(outcome: Study) -> dict[str, Any]:
    """Return the panel, its held-out scores, and the counts that they rest on."""
    table, data, final, held = outcome.table, outcome.data, outcome.final, outcome.held_out()
    scores = outcome.bootstrap.scores(held)
    signal = shows_signal(scores)
    if final.saved.threshold and not signal:  # an extreme threshold lowers any model's MCC
        signal = shows_signal(outcome.bootstrap.scores(replace(held, predicted=None)))
    levels = {finding.level for finding in outcome.findings}
    return {
        "format_version": VERSION,
        "dataset": outcome.name,
        "signal": signal and bool(outcome.panel),
        "prepared_with_label": "prepared" in levels,
        "inseparable": "inseparable" in levels,
        "design": list(table.design),
        "panel": outcome.panel,
        "size": final.size,
        "cost": final.costs[final.size],
        **scores,
        "across_batches": outcome.bootstrap.across_batches(held),
        "positive": final.saved.positive,
        "baselines": {name: outcome.baseline(name).mean_mcc() for name in outcome.baselines},
        "samples": len(table.samples),
        "no_call": sample_names(table, np.flatnonzero(~held.scored.all(axis=0))),
        "called": float(held.scored.mean()),
        "features": len(table.features),
        "groups": None if table.groups is None else len(set(table.groups)),
        "classes": dict(zip(data.classes, np.bincount(data.labels).tolist(), strict=True)),
        "class_balance": dict(zip(data.classes, final.saved.model.balance.tolist(), strict=True)),
        "confusion": held.confusion().mean(axis=0).tolist(),
    }


def stability(outcome: Study) -> dict[str, Any]:
    """Return how far the folds agree on the panel."""
    found = {
        "nogueira": outcome.stability_of(fold.model().features for fold in outcome.folds),
        "fold_sizes": [fold.fit.size for fold in outcome.folds],
        "selection_frequency": outcome.selection_frequency,
    }
    return {"stability": found}


#: Each function returns some keys of the summary.
STATISTICS: tuple[Callable[[Study], Mapping[str, Any]], ...] = (
    headline,
    lambda outcome: {"confirmed": outcome.confirmed, "fdr": outcome.options.fdr},
    lambda outcome: {"selector": outcome.final.path["selector"]},
    cohort.cohort,
    confounders.missingness,
    confounders.batches,
    markers,
    stability,
    lambda outcome: {"curve": curve(outcome)},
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


def summarise(outcome: Study) -> dict[str, Any]:
    """Return the figures of `summary.json`.

    The report adds the sentences under `notes` and `warnings`.
    """
    summary: dict[str, Any] = {}
    for statistic in STATISTICS:
        summary |= statistic(outcome)
    named = {*outcome.selection_frequency, *summary["missingness"]["dependent_features"]}
    named.update(*(point["panel"] for point in summary["curve"]))
    named.update(*(marker["substitutes"] for marker in summary["markers"]))
    summary["annotations"] = only(outcome.table.annotations, named)
    return _voided(summary) if any(finding.voids for finding in outcome.findings) else summary


#: The columns of an empty panel.
PANEL_COLUMNS = ("feature", "relevance", "selection_frequency", "required", "confirmed")


def panel_rows(outcome: Study, summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the rows of `panel.csv`."""
    return [panel_row(marker, outcome.table.annotations) for marker in summary["markers"]]


def prediction_rows(outcome: Study) -> Iterator[dict[str, Any]]:
    """Yield the rows of `predictions.csv`."""
    for fold in outcome.folds:
        for row in fold_predictions(outcome.table, fold.fit.saved, fold.test):
            yield {"sample": row["sample"], "repeat": fold.repeat, "fold": fold.fold} | row
