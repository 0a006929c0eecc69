"""The checks that a nested study of any format gets: its predictions and its point scores.

They rest on the stored files and on scikit-learn, and never on fitting, settings or our own
statistics, so those can change without failing a run that an earlier release made.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.metrics import matthews_corrcoef, recall_score, roc_auc_score

from sgmlvq.audit.agreement import expect, expect_rows
from sgmlvq.audit.folds import check_split
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.io.files import read_csv, read_json, reading
from sgmlvq.model.folds import sample_names
from sgmlvq.prediction.predicting import Predictions
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.prediction.threshold import log_odds_of
from sgmlvq.runs.folder import Folder


class CheckedFold(NamedTuple):
    """A fold's rows of the study's `predictions.csv`, and the logits behind them."""

    repeat: int
    rows: list[dict[str, Any]]
    classes: tuple[str, ...]
    logits: FloatArray


def check_predictions(study: Folder, repeat: int, fold: int, no_call: set[str]) -> CheckedFold:
    """Check a fold's split, and predict its held-out samples with its stored model.

    The rules for giving no call change between releases. So a row may be empty, but only for a
    sample in `no_call`, which are those that the summary says it left out.
    """
    table, folder = study.table, study.fold(repeat, fold)
    test, path = (
        check_split(study, repeat, fold, folder / "split.json")[1],
        folder / "predictions.csv",
    )
    found = Predictions.of(SavedModel.read(folder / "model.json"), table, test)
    with reading(path):
        empty = {place for place, row in enumerate(read_csv(path)) if not row["predicted"]}
    labels, probabilities, rows = table.labels or (), found.probabilities.tolist(), []
    for place, (name, call) in enumerate(zip(sample_names(table, test), found.calls, strict=True)):
        cells = {"predicted": found.classes[call]}
        cells |= zip((f"p_{k}" for k in found.classes), probabilities[place], strict=True)
        if place in empty and name in no_call:
            cells = dict.fromkeys(cells, "")
        rows.append({"sample": name, "label": labels[test[place]], **cells})
    expect_rows(path, rows)
    rows = [{"repeat": repeat, "fold": fold, **row} for row in rows]
    return CheckedFold(repeat, rows, found.classes, found.logits)


def check_scores(study: Folder, folds: list[CheckedFold], version: int) -> None:
    """Check that `predictions.csv` joins the folds' rows, and that they give the point scores."""
    expect_rows(study.root / "predictions.csv", (row for fold in folds for row in fold.rows))
    classes, by_repeat = folds[0].classes, []
    for repeat in sorted({fold.repeat for fold in folds}):
        own = [fold for fold in folds if fold.repeat == repeat]
        rows = [row for fold in own for row in fold.rows]
        labels, calls = (np.array([row[key] for row in rows]) for key in ("label", "predicted"))
        logits, called = np.vstack([fold.logits for fold in own]), calls != ""
        ranking = np.column_stack([log_odds_of(logits, k) for k in range(len(classes))])
        if version == 1:  # It ranked by the probabilities, which tie once they round to 0 or 1.
            ranking = softmax(logits, axis=1)
        by_repeat.append(_scores(classes, labels[called], calls[called], ranking[called]))
    fresh = dict(zip(("mcc", "balanced_accuracy", "auc"), np.mean(by_repeat, axis=0), strict=True))
    path = study.root / "summary.json"
    with reading(path):
        stored = read_json(path)
        expect(path, {"format_version": stored["format_version"]}, {"format_version": version})
        if stored["mcc"] is not None:  # A void study has no score.
            pooled = stored.get("across_batches") or stored
            expect(path, {key: pooled[key] for key in fresh}, fresh)


def _scores(
    classes: tuple[str, ...], labels: Array, calls: Array, ranking: FloatArray
) -> tuple[float, float, float]:
    """Return the MCC, the balanced accuracy and the AUC of the samples that got a call."""
    if not len(labels):
        return 0, 0, 0.5
    # A class in which no sample got a call counts, with a recall of zero.
    balanced = recall_score(labels, calls, labels=classes, average="macro", zero_division=0)
    present = [k for k, name in enumerate(classes) if name in labels]
    if len(present) < 2:
        return 0, balanced, 0.5
    ranked = present[1:] if len(classes) == 2 else present
    areas = [roc_auc_score(labels == classes[k], ranking[:, k]) for k in ranked]
    return matthews_corrcoef(labels, calls), balanced, float(np.mean(areas))
