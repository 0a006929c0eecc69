"""What a nested study found: `summary.json`, `panel.csv` and `predictions.csv`."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import numpy as np

from sgmlvq.core.metrics import confusion
from sgmlvq.evaluation.baselines import ALL_FEATURES
from sgmlvq.evaluation.intervals import CROSS_VALIDATED, score
from sgmlvq.evaluation.nested.confounders import batch_findings, missing_findings
from sgmlvq.evaluation.nested.outcome import Outcome
from sgmlvq.evaluation.nested.records import fold_predictions
from sgmlvq.evaluation.nested.schema import Marker, Summary
from sgmlvq.evaluation.nested.stability import frequencies, nogueira
from sgmlvq.evaluation.nested.verdict import warnings
from sgmlvq.io.files import write_csv, write_json
from sgmlvq.model.substitutes import substitutes
from sgmlvq.prediction.reference import raw_values

FILES = ("summary.json", "panel.csv", "predictions.csv")


def _curve(outcome: Outcome) -> list[dict[str, Any]]:
    """Return, for each size, the final fit's panel and how the folds' panels of that size did."""
    points, folds = [], outcome.folds
    for size, model in outcome.final.models.items():
        held = replace(outcome.held_out(size), batches=None)
        scores = score(held, CROSS_VALIDATED, with_auc=False)
        point = {"size": size, "mcc": scores["mcc"], "mcc_interval": scores["mcc_interval"]}
        point["cost"] = outcome.final.costs[size]
        point["mean_cost"] = fmean(fold.fit.costs[fold.scored_size(size)] for fold in folds)
        for name in (name for name in folds[0].baselines if name != ALL_FEATURES):
            panels = (fold.baselines[name][fold.scored_size(size)] for fold in folds)
            point[name] = outcome.baseline_mcc(name, size)
            point[f"{name}_mean_cost"] = fmean(panel.cost for panel in panels)
        points.append(point | {"panel": list(model.features)})
    return points


def _markers(outcome: Outcome, frequency: dict[str, float]) -> list[Marker]:
    """Describe each member of the final panel, the most relevant first."""
    data, model = outcome.data, outcome.final.saved.model
    related = substitutes(data, np.arange(len(data.labels)), model.features)
    absent, relevances = np.isnan(raw_values(model, data.table)), model.relevances()
    markers: list[Marker] = []
    for j in np.argsort(-relevances, kind="stable"):
        name = model.features[j]
        missing = np.bincount(data.labels, absent[:, j]) / np.bincount(data.labels)
        markers.append(
            {
                "feature": name,
                "relevance": float(relevances[j]),
                "selection_frequency": frequency.get(name, 0.0),
                "required": data.is_required(name),
                "substitutes": {k: r for k, r in related[name].items() if k not in model.features},
                "missing": dict(zip(data.classes, missing.tolist(), strict=True)),
            }
        )
    return markers


def summarise(outcome: Outcome) -> Summary:
    """Return the content of `summary.json`."""
    table, data, final = outcome.table, outcome.data, outcome.final
    held, classes = outcome.held_out(), data.classes
    scores = score(held, CROSS_VALIDATED, final.saved.positive)
    lower_limits = [
        scores[k][0] for k in ("mcc_interval", "mcc_within_batches_interval") if k in scores
    ]
    panels = [fold.fit.saved.model.features for fold in outcome.folds]
    frequency = frequencies(panels)
    markers = _markers(outcome, frequency)
    # Required features are in every panel, so they say nothing about the selection's stability.
    choices = [[name for name in panel if not data.is_required(name)] for panel in panels]
    candidates = max(final.path["all_features"]["usable"], len(frequency))
    candidates -= sum(map(data.is_required, frequency))
    matrices = confusion(data.labels, held.probabilities.argmax(axis=2), len(classes))
    content = {
        "format_version": 1,
        "dataset": outcome.name,
        "signal": min(lower_limits) > 0,
        "panel": [marker["feature"] for marker in markers],
        "size": final.size,
        "cost": final.costs[final.size],
        **scores,
        "positive": final.saved.positive,
        "baselines": {name: outcome.baseline_mcc(name) for name in outcome.folds[0].baselines},
        "samples": len(table.samples),
        "features": len(table.features),
        "groups": None if table.groups is None else len(set(table.groups)),
        "classes": dict(zip(classes, np.bincount(data.labels).tolist(), strict=True)),
        "class_balance": dict(zip(classes, final.saved.model.balance.tolist(), strict=True)),
        "confusion": matrices.mean(axis=0).tolist(),
        "missing": int(np.isnan(table.values).sum()),
        "missingness": missing_findings(outcome),
        "batches": batch_findings(outcome),
        "markers": markers,
        "stability": {
            "nogueira": nogueira(choices, candidates),
            "fold_sizes": [fold.fit.size for fold in outcome.folds],
            "selection_frequency": frequency,
        },
        "curve": _curve(outcome),
        "notes": list(table.notes),
    }
    summary = cast(Summary, content)
    summary["warnings"] = [*table.warnings, *warnings(summary)]
    return summary


def _panel_row(marker: Marker) -> dict[str, Any]:
    row = {key: value for key, value in marker.items() if key != "missing"}
    row["substitutes"] = "; ".join(f"{k} (r = {r:.2f})" for k, r in marker["substitutes"].items())
    return row | {f"missing_{name}": share for name, share in marker["missing"].items()}


def publish(root: Path, target: Path) -> None:
    """Score the study in `root`, and write `FILES` into `target`."""
    write_summary(Outcome.read(root), *(target / name for name in FILES))


def write_summary(outcome: Outcome, summary: Path, panel: Path, predictions: Path) -> None:
    """Score a study, and write `summary.json`, `panel.csv` and `predictions.csv`."""
    content = summarise(outcome)
    rows = (
        {"sample": row["sample"], "repeat": fold.repeat, "fold": fold.fold} | row
        for fold in outcome.folds
        for row in fold_predictions(outcome.table, fold.fit.saved.model, fold.test)
    )
    write_csv(predictions, rows)
    write_csv(panel, map(_panel_row, content["markers"]))
    write_json(summary, content)
