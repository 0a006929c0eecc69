"""The default answer on raw studies, beside a lasso: python benchmarks/raw.py DATA_FOLDER.

Ours is the fit of `sgmlvq run` at its defaults, from the same reader, design and outer folds.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import skew
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import l1_min_c
from tables import RAW, standardised
from threadpoolctl import threadpool_limits

from sgmlvq.core.state import Array
from sgmlvq.model.data import LabelledData
from sgmlvq.model.fitting import fit_sparse
from sgmlvq.model.folds import outer_folds
from sgmlvq.options import ReadOptions, StudyOptions
from sgmlvq.read.tables import read_study
from sgmlvq.settings import REPEATS, Settings

SEEDS = 10


def lasso(train: Array, labels: Array, test: Array, seed: int) -> tuple[Array, int]:
    """Return the log odds of `test`, and the number of markers, as a careful user gets them.

    That is logs where they lower the skew, medians, z-scores, and the strongest L1 penalty whose
    log loss on five inner folds is within one standard error of the best.
    """
    measured = (np.isnan(train).mean(axis=0) <= 0.5) & (np.nanmax(train, axis=0) > 0)
    train, test = train[:, measured], test[:, measured]
    floor = train.min(axis=0, where=train > 0, initial=np.inf) / 2
    logs = [np.log(np.maximum(part, floor)) for part in (train, test)]
    after, before = (np.abs(skew(part, nan_policy="omit")) for part in (logs[0], train))
    logged = (np.nanmin(train, axis=0) >= 0) & (after < before)
    train, test = standardised(np.where(logged, logs[0], train), np.where(logged, logs[1], test))

    def fitted(rows: Array | slice, strength: float) -> LogisticRegression:
        model = LogisticRegression(C=strength, l1_ratio=1, solver="liblinear", random_state=0)
        return model.set_params(intercept_scaling=10).fit(train[rows], labels[rows])

    strengths = l1_min_c(train, labels, loss="log") * np.logspace(0.1, 2.3, 16)
    losses = np.array(
        [
            [log_loss(labels[b], fitted(a, c).predict_proba(train[b])) for c in strengths]
            for a, b in StratifiedKFold(5, shuffle=True, random_state=seed).split(train, labels)
        ]
    )
    mean, error = losses.mean(axis=0), losses.std(axis=0, ddof=1) / np.sqrt(len(losses))
    model = fitted(slice(None), strengths[np.argmax(mean <= mean.min() + error[mean.argmin()])])
    return model.decision_function(test), np.count_nonzero(model.coef_)


def compare(path: Path, first_seed: int, selector: str) -> dict[str, float]:
    """Return both methods' mean AUC and markers over the outer folds, and our sizes by seed."""
    table = read_study(str(path), ReadOptions(label="class"))
    data, found = LabelledData.of(table, StudyOptions(selector=selector)), []
    for seed in range(first_seed, first_seed + REPEATS["nested"]):
        assigned = outer_folds(table, Settings.folds, seed)
        for fold in range(Settings.folds):
            train, test = np.flatnonzero(assigned != fold), np.flatnonzero(assigned == fold)
            fit, truth = fit_sparse(data, train, seed), data.labels[test]
            ours = -np.diff(fit.models[fit.size].distances(table, test))
            theirs, markers = lasso(
                table.values[train], data.labels[train], table.values[test], seed
            )
            found.append(
                (roc_auc_score(truth, ours), fit.size, roc_auc_score(truth, theirs), markers)
            )
    rows = np.arange(len(data.labels))
    sizes = [fit_sparse(data, rows, first_seed + seed).size for seed in range(SEEDS)]
    names = "AUC", "markers", "lasso AUC", "lasso markers", "least size", "greatest size"
    return dict(zip(names, [*np.mean(found, axis=0), min(sizes), max(sizes)], strict=True))


def main() -> None:
    """Print a row for each study, and their mean."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/benchmarks.md describes")
    parser.add_argument("--seed", type=int, default=0, help="of the folds; tune on other seeds")
    parser.add_argument("--selector", default="auto")
    given = parser.parse_args()
    with threadpool_limits(1):
        paths = {name: given.data / f"{name}.csv.gz" for name in RAW}
        rows = {name: compare(path, given.seed, given.selector) for name, path in paths.items()}
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
