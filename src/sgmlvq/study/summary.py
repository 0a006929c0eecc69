"""What a nested study found: `summary.json`, `panel.csv` and `predictions.csv`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.core.metrics import confusion
from sgmlvq.io.files import read_json, reading, write_csv, write_json
from sgmlvq.preprocessing.diagnostics import step_notes, value_warnings
from sgmlvq.report.verdict import warnings
from sgmlvq.stats.stability import frequencies, nogueira
from sgmlvq.study.added_value import added_value
from sgmlvq.study.comparison import (
    compact_panel,
    compare_baselines,
    curve,
    mean_mcc,
    shows_signal,
)
from sgmlvq.study.confounders import batch_findings, missing_findings
from sgmlvq.study.markers import describe_markers, panel_row
from sgmlvq.study.operating_point import clinical_findings, model_findings
from sgmlvq.study.outcome import Outcome
from sgmlvq.study.records import fold_predictions

FILES = ("summary.json", "panel.csv", "predictions.csv")
#: Each returns further keys of the summary. Runs of format 1 have none of them.
FINDINGS: tuple[Callable[[Outcome], Mapping[str, Any]], ...] = (
    compact_panel,
    compare_baselines,
    clinical_findings,
    model_findings,
    added_value,
)


def summarise(outcome: Outcome) -> dict[str, Any]:
    """Return the content of `summary.json`."""
    table, data, final = outcome.table, outcome.data, outcome.final
    held, classes = outcome.held_out(), data.classes
    scores = outcome.bootstrap.scores(held)
    signal = shows_signal(scores)
    if final.saved.threshold and not signal:  # an extreme threshold lowers any model's MCC
        signal = shows_signal(outcome.bootstrap.scores(replace(held, predicted=None)))
    panels = [fold.fit.saved.model.features for fold in outcome.folds]
    frequency = frequencies(panels)
    markers = describe_markers(outcome, frequency)
    # Required features are in every panel, so they say nothing about the selection's stability.
    choices = [[name for name in panel if not data.is_required(name)] for panel in panels]
    candidates = max(final.path["all_features"]["usable"], len(frequency))
    candidates -= sum(map(data.is_required, frequency))
    matrices = confusion(data.labels, held.calls, len(classes))
    content = {
        "format_version": outcome.format_version,
        "dataset": outcome.name,
        "signal": signal,
        "panel": [marker["feature"] for marker in markers],
        "size": final.size,
        "cost": final.costs[final.size],
        **scores,
        "positive": final.saved.positive,
        "baselines": {name: mean_mcc(outcome.baseline(name)) for name in outcome.baselines},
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
        "curve": curve(outcome),
        "notes": list(table.notes),
    }
    if outcome.format_version == 1:  # only the audit gets here, and it does not compare sentences
        return content | {"warnings": []}
    for finding in FINDINGS:
        content |= finding(outcome)
    summary = content
    named = {*frequency, *(name for point in summary["curve"] for name in point["panel"])}
    named |= {name for marker in markers for name in marker["substitutes"]}
    named |= {*summary["missingness"]["dependent_features"]}
    summary["annotations"] = {
        name: text for name, text in table.annotations.items() if name in named
    }
    summary["notes"] += step_notes(outcome.prepared.steps or ())
    summary["warnings"] = [
        *table.warnings,
        *value_warnings(table, data.options),
        *warnings(summary),
    ]
    return summary


def publish(root: Path, target: Path) -> None:
    """Score the study in `root`, and write `FILES` into `target`."""
    write_summary(Outcome.read(root), *(target / name for name in FILES))


def write_summary(outcome: Outcome, summary: Path, panel: Path, predictions: Path) -> None:
    """Score a study, and write `summary.json`, `panel.csv` and `predictions.csv`."""
    content = summarise(outcome)
    rows = (
        {"sample": row["sample"], "repeat": fold.repeat, "fold": fold.fold} | row
        for fold in outcome.folds
        for row in fold_predictions(outcome.table, fold.fit.saved, fold.test)
    )
    write_csv(predictions, rows)
    write_csv(
        panel, (panel_row(marker, outcome.table.annotations) for marker in content["markers"])
    )
    write_json(summary, content)


def overview(summaries: Iterable[Path]) -> list[dict[str, Any]]:
    """Return the headline figures of each `summary.json`."""
    rows, stored = [], {path: read_json(path) for path in summaries}
    baselines: dict[str, float] = {}  # data sets can have different ones
    for path, summary in stored.items():
        with reading(path):
            baselines |= summary["baselines"]
    for path, summary in stored.items():
        with reading(path):
            low, high = summary["mcc_interval"]
            rows.append(
                {key: summary[key] for key in ("dataset", "samples", "features", "size", "mcc")}
                | {"mcc_low": low, "mcc_high": high}
                | {key: summary[key] for key in ("balanced_accuracy", "auc", "signal")}
                | {name: summary["baselines"].get(name) for name in baselines}
                | {
                    "nogueira": summary["stability"]["nogueira"],
                    "panel": "; ".join(summary["panel"]),
                }
            )
    return rows
