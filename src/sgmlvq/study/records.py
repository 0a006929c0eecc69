"""The records of a study's tasks, and the fits that they describe."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.io.files import reading
from sgmlvq.model.frozen import Model
from sgmlvq.prediction.predicting import Predictions, reasons_for_no_call
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.study.baselines import ALL_FEATURES
from sgmlvq.table import Table


class Records(dict[str, Any]):
    """What the tasks returned, by name."""

    def source(self, name: str) -> Path:
        """Return what a message calls a record."""
        return Path(name)

    def parsing(self, name: str) -> AbstractContextManager[None]:
        """Blame this record for any error in making sense of it."""
        return reading(self.source(name))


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
    def of(cls, records: Records, start: str = "") -> "StoredFit":
        """Return the fit whose records' names have this start: by default the final one."""
        model, name = start + "model.json", start + "path.json"
        saved, path = SavedModel.from_json(records[model], records.source(model)), records[name]
        with records.parsing(name):
            steps = {"steps": path.get("steps", ())}
            models = {panel["size"]: Model.from_json(steps | panel) for panel in path["panels"]}
            costs = {panel["size"]: panel["cost"] for panel in path["panels"]}
            if models[path["size"]].to_json() != saved.model.to_json():
                raise ValueError("its chosen panel is not the one in model.json")
            return cls(saved, path["size"], models, costs, path)


@dataclass(frozen=True)
class BaselinePanel:
    """A baseline's panel in one fold: its cost, and its predictions."""

    cost: float
    predicted: Array
    log_odds: FloatArray


def baseline_panels(
    stored: Mapping[str, Any], n_samples: int
) -> dict[str, dict[int, BaselinePanel]]:
    """Return the panels of each baseline in a fold's `baselines.json`, by size."""
    classes = np.arange(len(stored["classes"]))

    def panel(cost: float, predicted: list[int], log_odds: list[list[float]]) -> BaselinePanel:
        rows = np.array(log_odds, float)
        rows = np.vstack([-rows, rows]) if len(classes) == 2 else rows
        calls = classes[predicted].reshape(n_samples)
        return BaselinePanel(float(cost), calls, rows.reshape(len(classes), n_samples).T)

    def by_size(name: str) -> dict[int, BaselinePanel]:
        if name == ALL_FEATURES:
            return {0: panel(0, stored[name], stored[f"{name}_log_odds"])}
        return {
            int(size): panel(entry["cost"], entry["predicted"], entry["log_odds"])
            for size, entry in stored[name].items()
        }

    return {name: by_size(name) for name in stored["baselines"]}


@dataclass(frozen=True)
class StoredFold:
    """An outer fold: its held-out rows, its fit, and the models that it is compared with."""

    repeat: int
    fold: int
    test: Array
    fit: StoredFit
    baselines: dict[str, dict[int, BaselinePanel]]
    added_value: dict[str, Any] | None

    def scored_size(self, size: int | None) -> int:
        """Return the stored size that stands for `size`. None means the fold's own choice."""
        return nearest(self.fit.models, size or self.fit.size)

    def model(self, size: int | None = None) -> Model:
        """Return the model of the stored size that stands for `size`."""
        return self.fit.models[self.scored_size(size)]

    def baseline(self, name: str, size: int | None) -> BaselinePanel:
        """Return a baseline's panel that is nearest to `size`, or else to the fold's own choice."""
        return self.baselines[name][nearest(self.baselines[name], size or self.fit.size)]


def fold_predictions(table: Table, saved: SavedModel, rows: Array) -> list[dict[str, Any]]:
    """Return each held-out sample's label, predicted class and probabilities."""
    no_call = reasons_for_no_call(saved.model, table, rows)
    labels, predicted = table.labels or (), Predictions.of(saved, table, rows).rows(no_call)
    return [
        {"sample": table.samples[row], "label": labels[row], **call}
        for row, call in zip(rows, predicted, strict=True)
    ]
