"""The nested protocol's fits, read back from their folders."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.io.files import read_json, reading
from sgmlvq.model.frozen import Model
from sgmlvq.prediction.predicting import Predictions
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.runs.folder import read_split
from sgmlvq.study.baselines import ALL_FEATURES
from sgmlvq.table import Table

#: The format of new runs. The audit recomputes an earlier run by the rules of its own format.
FORMAT_VERSION = 2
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

    @property
    def format_version(self) -> int:
        """The format of the run that this fit belongs to."""
        return int(self.path.get("format_version", 1))


@dataclass(frozen=True)
class BaselinePanel:
    """A baseline's panel in one fold: its cost, and its predictions. Format 1 has no log odds."""

    cost: float
    predicted: Array
    log_odds: FloatArray | None


@dataclass(frozen=True)
class StoredFold:
    """An outer fold: its held-out rows, its fit, and the models that it is compared with."""

    repeat: int
    fold: int
    test: Array
    fit: StoredFit
    baselines: dict[str, dict[int, BaselinePanel]]
    added_value: dict[str, Any] | None

    @classmethod
    def read(cls, table: Table, repeat: int, fold: int, files: FoldFiles) -> "StoredFold":
        """Read the fold's files, with whichever baselines they hold."""
        test, fit = read_split(files.split, table)[1], StoredFit.read(files)
        stored, classes = read_json(files.baselines), np.arange(len(fit.saved.model.classes))

        def panel(entry: dict[str, Any]) -> BaselinePanel:
            predicted, log_odds = classes[entry["predicted"]].reshape(len(test)), None
            if fit.format_version > 1:
                rows = np.array(entry["log_odds"], float)
                rows = np.vstack([-rows, rows]) if len(classes) == 2 else rows
                log_odds = rows.reshape(len(classes), len(test)).T
            return BaselinePanel(float(entry["cost"]), predicted, log_odds)

        def by_size(name: str) -> dict[int, BaselinePanel]:
            if name != ALL_FEATURES:
                return {int(size): panel(entry) for size, entry in stored[name].items()}
            entry = {
                "cost": 0,
                "predicted": stored[name],
                "log_odds": stored.get(f"{name}_log_odds"),
            }
            return {fit.size: panel(entry)}

        with reading(files.baselines):
            panels = {name: by_size(name) for name in stored.get("baselines", _FORMAT_1_BASELINES)}
        return cls(repeat, fold, test, fit, panels, stored.get("added_value"))

    def scored_size(self, size: int | None) -> int:
        """Return the stored size that stands for `size`. None means the fold's own choice."""
        return nearest(self.fit.models, size or self.fit.size)

    def baseline(self, name: str, size: int | None) -> BaselinePanel:
        """Return a baseline's panel that is nearest to `size`, or else to the fold's own choice."""
        return self.baselines[name][nearest(self.baselines[name], size or self.fit.size)]


def fold_predictions(table: Table, saved: SavedModel, rows: Array) -> list[dict[str, Any]]:
    """Return each held-out sample's label, predicted class and probabilities."""
    labels, predicted = table.labels or (), Predictions.of(saved, table, rows).rows()
    return [
        {"sample": table.samples[row], "label": labels[row], **call}
        for row, call in zip(rows, predicted, strict=True)
    ]
