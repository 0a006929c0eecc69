"""The benchmarks' data sets, their folds, and the preparation that the peers need."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import arff
from sklearn import datasets
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sgmlvq.core.state import Array
from sgmlvq.options import FitOptions, ReadOptions
from sgmlvq.read.datasets import load_pnet
from sgmlvq.read.tables import read_study
from sgmlvq.table import Table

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
NARROW = (
    *(f"more/{name}" for name in ("crohn", "hiv", "csf_impairment", "cells")),
    *("wild/wdbc_kaggle", "sonar"),
)
#: The tables of counts and of intensities, without those that are logarithms already.
AMOUNTS = (*RAW[:6], "alon_colon", "gastric_nmr", "more/crohn", "more/hiv", "studies/crc_cohorts")
#: The studies of several sites: each one's file, how to read it, and its controls.
SITES: dict[str, tuple[str, dict[str, Any], str]] = {
    "colorectal": ("studies/crc_cohorts.csv.gz", {"label": "dx"}, "control"),
    "Alzheimer": (
        "studies/Alzheimer.xlsx",
        {"label": "_primary biochemical AD classification", "drop": ("_*",)},
        "biochemical control",
    ),
    "Baxter": (
        "studies/baxter.shared",
        {"label": "dx", "samples": "studies/baxter_metadata.tsv", "classes": ("cancer,normal",)},
        "normal",
    ),
}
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


def as_read(name: str, folder: Path, fitting: FitOptions | None = None) -> Table:
    """Return a table, or one of `SITES`, with the design that `sgmlvq run` would find in it."""
    if name in SITES:
        file, options = SITES[name][:2]
        sheet = {key: str(folder / options[key]) for key in options.keys() & {"samples"}}
        return read_study(str(folder / file), ReadOptions(**options | sheet), fitting)
    label = {"wild/wdbc_kaggle": "diagnosis", "studies/crc_cohorts": "dx"}.get(name, "class")
    return read_study(str(next(folder.glob(f"{name}.csv*"))), ReadOptions(label=label), fitting)


def folds(labels: Array, repeats: int, seed: int = 0) -> Iterator[tuple[Array, Array]]:
    """Yield the training and test rows of repeated, stratified 5-fold cross-validation."""
    splitter = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=seed)
    return splitter.split(labels, labels)


def standardised(train: Array, test: Array) -> tuple[Array, Array]:
    """Return both parts with the training part's medians filled in, as its z-scores."""
    steps = [SimpleImputer(strategy="median")] if np.isnan([train.sum(), test.sum()]).any() else []
    scaler = make_pipeline(*steps, StandardScaler()).fit(train)
    return scaler.transform(train), scaler.transform(test)
