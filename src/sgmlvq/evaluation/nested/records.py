"""The nested protocol's fits, read back from their folders."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.evaluation.baselines import ALL_FEATURES
from sgmlvq.evaluation.folder import read_split
from sgmlvq.io.files import read_json, reading
from sgmlvq.model.frozen import Model
from sgmlvq.prediction.predicting import calls
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.table import Table

#: The baselines of a run of format 1, which does not list them.
_FORMAT_1_BASELINES = (ALL_FEATURES, "l1_logistic", "random_forest")


class FitFiles(NamedTuple):
    """The files of the final fit."""

    model: Path
    path: Path

    @classmethod
    def inside(cls, folder: Path) -> "FitFiles":
        """Return the files under their usual names."""
        return cls(folder / "model.json", folder / "path.json")


class FoldFiles(NamedTuple):
    """The files of an outer fold."""

    model: Path
    path: Path
    split: Path
    predictions: Path
    baselines: Path

    @classmethod
    def inside(cls, folder: Path) -> "FoldFiles":
        """Return the files under their usual names."""
        others = (folder / name for name in ("split.json", "predictions.csv", "baselines.json"))
        return cls(*FitFiles.inside(folder), *others)


def nearest(sizes: Iterable[int], size: int) -> int:
    """Return the size that is closest to `size`; of two, the smaller."""
    return min(sizes, key=lambda other: (abs(other - size), other))


@dataclass(frozen=True)
class StoredFit:
    """The chosen model, and a model and a cost for each size. `path` is all of `path.json`."""

    saved: SavedModel
    size: int
    models: dict[int, Model]
    costs: dict[int, float]
    path: dict[str, Any]

    @classmethod
    def read(cls, files: FitFiles | FoldFiles) -> "StoredFit":
        """Read the fit of an outer fold, or the final fit."""
        saved, path = SavedModel.read(files.model), read_json(files.path)
        with reading(files.path):
            steps = {"steps": path.get("steps", ())}
            models = {panel["size"]: Model.from_json(panel | steps) for panel in path["panels"]}
            costs = {panel["size"]: panel["cost"] for panel in path["panels"]}
            if models[path["size"]].to_json() != saved.model.to_json():
                raise ValueError("its chosen panel is not the one in model.json")
            return cls(saved, path["size"], models, costs, path)


@dataclass(frozen=True)
class BaselinePanel:
    """A baseline's panel in one fold: its cost, and the classes that it predicted."""

    cost: float
    predicted: Array


@dataclass(frozen=True)
class StoredFold:
    """An outer fold: its held-out rows, its fit, and each baseline's panels by size."""

    repeat: int
    fold: int
    test: Array
    fit: StoredFit
    baselines: dict[str, dict[int, BaselinePanel]]

    @classmethod
    def read(cls, table: Table, repeat: int, fold: int, files: FoldFiles) -> "StoredFold":
        """Read the fold's files, with whichever baselines they hold."""
        test, fit = read_split(files.split, table)[1], StoredFit.read(files)
        stored, classes = read_json(files.baselines), np.arange(len(fit.saved.model.classes))

        def panel(name: str, size: int) -> BaselinePanel:
            whole = name == ALL_FEATURES
            entry = {"cost": 0, "predicted": stored[name]} if whole else stored[name][str(size)]
            predicted = classes[entry["predicted"]].reshape(len(test))
            return BaselinePanel(float(entry["cost"]), predicted)

        with reading(files.baselines):
            names = stored.get("baselines", _FORMAT_1_BASELINES)
            panels = {name: {size: panel(name, size) for size in fit.models} for name in names}
        return cls(repeat, fold, test, fit, panels)

    def scored_size(self, size: int | None) -> int:
        """Return the stored size that stands for `size`. None means the fold's own choice."""
        return nearest(self.fit.models, size or self.fit.size)


def fold_predictions(table: Table, model: Model, rows: Array) -> list[dict[str, Any]]:
    """Return each held-out sample's label, predicted class and probabilities."""
    labels, predicted = table.labels or (), calls(model.classes, model.probabilities(table, rows))
    return [
        {"sample": table.samples[row], "label": labels[row], **call}
        for row, call in zip(rows, predicted, strict=True)
    ]
