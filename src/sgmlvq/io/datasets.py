"""A run's data sets as tables: the paper's, or the user's. Each imports only what it needs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.config.checking import check
from sgmlvq.config.fitting import FitOptions
from sgmlvq.config.reading import ReadOptions
from sgmlvq.io.store import load_table
from sgmlvq.table import Table


def table_of(name: str, source: Mapping[str, Any] | None, downloads: Iterable[Path]) -> Table:
    """Return a data set. `source` says how to read a user's table, or where it lies `read`."""
    if source is None:
        return load_dataset(name, {file.name: file for file in downloads})
    reading = dict(source)
    data, fitting, read = (reading.pop(key) for key in ("data", "fitting", "read"))
    if read:
        return load_table(Path(read))
    from sgmlvq.design.step import refuse_undecided
    from sgmlvq.io.reading.study import read_study

    table = read_study(data, check(ReadOptions, reading), check(FitOptions, fitting))
    refuse_undecided(table)
    return table


def load_dataset(name: str, paths: Mapping[str, Path]) -> Table:
    """Return a data set of the catalogue. `paths` has each of its files, by the file's name."""
    if name == "pnet":
        from sgmlvq.io.pnet import load_pnet

        return load_pnet(paths)
    if name == "pima":
        from sgmlvq.io.reading.formats.registry import load
        from sgmlvq.io.reading.layouts.arrange import arrange
        from sgmlvq.io.reading.reader import training_table

        # The paper takes its tables as they are, without the design that `read_study` would find.
        path, options = paths["diabetes.arff"], ReadOptions(label="class")
        return training_table(path, arrange(load(path, options), options), options)
    from sklearn.datasets import load_breast_cancer, load_wine

    bundled = {"wdbc": load_breast_cancer, "wine": load_wine}[name]()
    return Table(
        samples=tuple(str(row + 1) for row in range(len(bundled.data))),
        features=tuple(map(str, bundled.feature_names)),
        values=np.asarray(bundled.data, np.float64),
        labels=tuple(map(str, bundled.target_names[bundled.target])),
    )
