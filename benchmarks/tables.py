"""The benchmarks' data sets, their folds, and the preparation that the peers need."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import arff
from sklearn import datasets
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sgmlvq.core.state import Array
from sgmlvq.read.datasets import load_pnet

SUITE = (
    "wdbc",
    "wine",
    "sonar",
    "gastric_nmr",
    "alon_colon",
    "khan_srbct",
    "golub_leukemia",
    "singh_prostate",
)
CURVED = ("segment", "clumps")
RAW = (
    *(f"raw/{name}" for name in ("mtbls404", "mtbls547", "mtbls92", "st000369")),
    *("raw/baxter", "raw/alzheimer", "raw/covid", "alon_colon"),
)
_BUNDLED = {
    "wdbc": datasets.load_breast_cancer,
    "wine": datasets.load_wine,
    "digits": datasets.load_digits,
}


def load(name: str, folder: Path) -> tuple[Array, Array]:
    """Return samples by features, and labels numbered from zero."""
    if name in _BUNDLED:
        return _BUNDLED[name](return_X_y=True)
    if name == "clumps":
        return datasets.make_classification(
            600, 100, n_informative=4, n_redundant=0, n_clusters_per_class=4, class_sep=1.5,
            random_state=0,
        )  # fmt: skip
    if name == "pnet":
        table = load_pnet({p.name.removesuffix(".gz"): p for p in (folder / "pnet").iterdir()})
        return table.values, np.unique(table.labels, return_inverse=True)[1]
    if name == "segment":
        frame = pd.DataFrame(arff.loadarff(folder / "wild" / "segment.arff")[0])
    else:
        frame = pd.read_csv(folder / f"{name}.csv.gz")
    labels = np.unique(frame.pop("class"), return_inverse=True)[1]
    return np.ascontiguousarray(frame.to_numpy(float)), labels


def folds(labels: Array, repeats: int, seed: int = 0) -> Iterator[tuple[Array, Array]]:
    """Yield the training and test rows of repeated, stratified 5-fold cross-validation."""
    splitter = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=seed)
    return splitter.split(labels, labels)


def standardised(train: Array, test: Array) -> tuple[Array, Array]:
    """Return both parts with the training part's medians filled in, as its z-scores."""
    steps = [SimpleImputer(strategy="median")] if np.isnan([train.sum(), test.sum()]).any() else []
    scaler = make_pipeline(*steps, StandardScaler()).fit(train)
    return scaler.transform(train), scaler.transform(test)
