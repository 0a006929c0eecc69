"""The paper's data sets as tables."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.io.pnet import load_pnet
from sgmlvq.io.reading.reader import read_table
from sgmlvq.table import Table


def load_dataset(name: str, paths: Mapping[str, Path]) -> Table:
    """Return a data set of the catalogue. `paths` has each of its files, by the file's name."""
    if name == "pnet":
        return load_pnet(paths)
    if name == "pima":
        return read_table(paths["diabetes.arff"], ReadOptions(label="class"))
    from sklearn.datasets import load_breast_cancer, load_wine

    bundled = {"wdbc": load_breast_cancer, "wine": load_wine}[name]()
    return Table(
        samples=tuple(str(row + 1) for row in range(len(bundled.data))),
        features=tuple(map(str, bundled.feature_names)),
        values=np.asarray(bundled.data, np.float64),
        labels=tuple(map(str, bundled.target_names[bundled.target])),
    )
