"""Confounders that can imitate a marker: the batch, and the pattern of missing values."""

from typing import Any

import numpy as np
from scipy.stats import f, false_discovery_control, kruskal

from sgmlvq.core.metrics import confusion, mcc
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.io.files import read_json, reading
from sgmlvq.model.frozen import Model
from sgmlvq.prediction.reference import measured
from sgmlvq.runs.folder import sample_rows
from sgmlvq.study.outcome import Outcome

_ALPHA = 0.01
#: A marker is reported if a confounder explains this share of its variance within the classes.
TRACKING = 0.1


def _dummies(codes: Array) -> FloatArray:
    return np.asarray(codes[:, None] == np.unique(codes), float)


def explained(values: FloatArray, known: FloatArray, added: FloatArray) -> tuple[float, float]:
    """Return the partial η² of the columns `added` beside `known`, and its F-test's p-value."""
    residuals, ranks = [], []
    for design in known, np.hstack([known, added]):
        weights, _, rank, _ = np.linalg.lstsq(design, values, rcond=None)
        residuals.append(float(np.square(values - design @ weights).sum()))
        ranks.append(rank)
    gained, left = ranks[1] - ranks[0], len(values) - ranks[1]
    if min(gained, left) < 1 or residuals[0] < 1e-12:
        return 0.0, 1.0
    share = max(0.0, 1 - residuals[1] / residuals[0])
    return share, float(f.sf(share / gained / (max(1 - share, 1e-300) / left), gained, left))


def markers_following(outcome: Outcome, confounder: FloatArray) -> dict[str, float]:
    """Return the markers that are associated with `confounder` within classes, with their η²."""
    model, labels = outcome.final.saved.model, outcome.data.labels
    values, found = measured(model, outcome.table), dict[str, float]()
    for column, source in zip(values.T, model.preprocessing.column_to_feature, strict=True):
        rows, name = np.isfinite(column), model.features[source]
        share, p_value = explained(column[rows], _dummies(labels[rows]), confounder[rows])
        if share >= TRACKING and p_value < _ALPHA / values.shape[1]:
            found[name] = max(share, found.get(name, 0))
    return found


def _left_out(outcome: Outcome) -> tuple[float | None, dict[str, float | None]]:
    """Return the MCC of models on batches that they never saw: pooled, and for each batch."""
    table, data = outcome.table, outcome.data
    path, matrices, by_batch = outcome.batch_fits, [], dict[str, float | None]()
    assert path is not None
    with reading(path):
        for stored in read_json(path):
            by_batch[stored["batch"]], rows = None, sample_rows(table, stored["test"])
            if stored["model"] is not None:
                predicted = Model.from_json(stored["model"]).distances(table, rows).argmin(axis=1)
                matrices.append(confusion(data.labels[rows], predicted, len(data.classes)))
                if len(np.unique(data.labels[rows])) > 1:
                    by_batch[stored["batch"]] = float(mcc(matrices[-1]))
    scored = any(score is not None for score in by_batch.values())
    pooled = float(mcc(np.array(matrices), strata=True)) if scored else None
    return pooled, by_batch


def batch_findings(outcome: Outcome) -> dict[str, Any] | None:
    """Return class by batch, leave-one-batch-out MCC, and the markers that track the batch."""
    if outcome.table.batches is None:
        return None
    data = outcome.data
    names, batches = np.unique(outcome.table.batches, return_inverse=True)
    counts = (_dummies(batches).T @ _dummies(data.labels)).astype(int).tolist()
    by_batch = [dict(zip(data.classes, row, strict=True)) for row in counts]
    pooled, mcc_by_batch = _left_out(outcome)
    return {
        "classes": dict(zip(names.tolist(), by_batch, strict=True)),
        "leave_one_out_mcc": pooled,
        "mcc_by_batch": mcc_by_batch,
        "tracking": markers_following(outcome, _dummies(batches)),
    }


def _differs(shares: FloatArray, labels: Array) -> float:
    """Return the Kruskal-Wallis p-value for a difference in these shares between the classes."""
    if np.ptp(shares) == 0:
        return 1.0
    return float(kruskal(*(shares[labels == label] for label in np.unique(labels))).pvalue)


def missing_findings(outcome: Outcome) -> dict[str, Any]:
    """Return how much is missing in each class, and whether that depends on the class.

    The test takes each group as one observation. It looks at a sample's missing share, and at each
    feature, since gaps in different features can cancel.
    """
    data, values = outcome.data, outcome.table.values
    absent = np.isnan(values)
    incomplete = np.flatnonzero(absent.any(axis=0))
    gaps, members = absent[:, incomplete], _dummies(data.labels).astype(np.float32)
    by_class = (members.T @ gaps).astype(float) / np.bincount(data.labels)[:, None]
    too_sparse = data.mostly_missing(np.arange(len(values)), incomplete)
    overall, dependent = 1.0, []
    if len(incomplete):
        units = np.arange(len(gaps)) if data.groups is None else data.groups
        keys, unit = np.unique(units * len(data.classes) + data.labels, return_inverse=True)
        labels = keys % len(data.classes)
        shares = np.zeros((len(keys), len(incomplete)), np.float32)
        np.add.at(shares, unit, gaps)
        shares /= np.bincount(unit)[:, None]
        overall = _differs(shares.mean(axis=1), labels)
        # The test's χ² approximation fails for a feature with very few missing values.
        tested = np.flatnonzero(
            (np.count_nonzero(shares, axis=0) >= 5) & (np.ptp(shares, axis=0) > 0)
        )
        if len(tested):
            classes = (shares[labels == label][:, tested] for label in np.unique(labels))
            p_values = false_discovery_control(kruskal(*classes).pvalue, method="by")
            order = np.argsort(p_values, kind="stable")[: (p_values < _ALPHA).sum()]
            dependent = [data.table.features[j] for j in incomplete[tested[order]]]
    share_by_class = by_class.sum(axis=1) / values.shape[1]
    return {
        "below_detection": int((values == -np.inf).sum()),
        "share_by_class": dict(zip(data.classes, share_by_class.tolist(), strict=True)),
        "left_out": [data.table.features[j] for j in incomplete[too_sparse]],
        "depends_on_class": bool(overall < _ALPHA or dependent),
        "dependent_features": dependent,
    }
