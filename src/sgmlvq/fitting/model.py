"""The frozen model: all that prediction needs, for the estimators, the jobs and the audit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgmlvq.core.state import Array, Floats, Parameters, Samples, class_distances
from sgmlvq.core.training import embed
from sgmlvq.fitting.calibration import probabilities
from sgmlvq.fitting.frame import Frame
from sgmlvq.fitting.scaling import Preprocessing
from sgmlvq.fitting.task import Part, Task


@dataclass(frozen=True)
class Model:
    """Prototypes in a learned space.

    `omega` is rank by columns with s multiplied in, or a single row if `diagonal`. It gives the
    training samples a total variance of one. `balance` holds the class shares that the
    probabilities assume.
    """

    classes: tuple[Any, ...]
    preprocessing: Preprocessing
    omega: Floats
    prototypes: Floats
    prototype_classes: Array
    temperature: float
    balance: Floats
    diagonal: bool = False

    @property
    def features(self) -> tuple[str, ...]:
        """The features that it reads."""
        return self.preprocessing.features

    def embed(self, frame: Frame, rows: Array | None = None) -> Floats:
        """Return the samples in the learned space."""
        return project(self.preprocessing.apply(frame, rows), self.omega, self.diagonal)

    def distances(self, frame: Frame, rows: Array | None = None) -> Floats:
        """Return each sample's squared distance to the nearest prototype of each class."""
        return class_distances(self.embed(frame, rows), self.prototypes, self.prototype_classes)

    def probabilities(self, frame: Frame, rows: Array | None = None) -> Floats:
        """Return samples by classes. The largest entry of a row is the nearest prototype's."""
        return probabilities(self.distances(frame, rows), self.temperature)

    def relevances(self) -> Floats:
        """Return each feature's share of the diagonal of Λ = ΩᵀΩ."""
        totals = np.bincount(self.preprocessing.scaler.source, np.square(self.omega).sum(axis=0))
        return np.asarray(totals / totals.sum())

    def to_json(self) -> dict[str, Any]:
        """Return plain lists, numbers and texts. The diagonal case is never stored."""
        return {
            "classes": list(self.classes),
            **self.preprocessing.to_json(),
            "omega": self.omega.tolist(),
            "prototypes": self.prototypes.tolist(),
            "prototype_classes": self.prototype_classes.tolist(),
            "temperature": self.temperature,
            "balance": self.balance.tolist(),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Model":
        """Undo `to_json`. Raises `ValueError` and its like if `stored` is not sound."""
        preprocessing, classes = Preprocessing.from_json(stored), tuple(stored["classes"])
        keys = ("omega", "prototypes", "balance", "temperature")
        omega, prototypes, balance, temperature = arrays = [
            np.array(stored[k], float) for k in keys
        ]
        owners = np.array(stored["prototype_classes"], np.intp)
        if not (
            omega.shape == (len(omega), len(preprocessing.scaler.source))
            and prototypes.shape == (len(owners), len(omega))
            and balance.shape == (len(set(classes)),)
            and np.array_equal(np.unique(owners), np.arange(len(classes)))
            and (np.diff(owners) >= 0).all()
        ):
            raise ValueError("its arrays do not fit one another")
        if not all(np.isfinite(a).all() for a in arrays) or min(temperature, *balance) <= 0:
            raise ValueError("it holds a number that cannot be")
        return cls(classes, preprocessing, omega, prototypes, owners, float(temperature), balance)


def project(values: Floats, omega: Floats, diagonal: bool) -> Floats:
    """Return Ω x for each row of standardised values."""
    return values * omega if diagonal else values @ omega.T


def normalised(samples: Samples, trained: Parameters) -> tuple[Floats, Floats]:
    """Return Ω ∘ s and the prototypes at the scale at which one temperature fits every fold."""
    embedded = embed(samples.values, trained).ravel()
    spread = float(np.sqrt(embedded @ embedded / samples.count)) or 1.0
    return trained.mapping.astype(float) / spread, trained.prototypes.astype(float) / spread


def held_out_distances(part: Part, trained: Parameters, blocks: Iterable[Floats]) -> Floats:
    """Return the class distances of blocks of rows, which the part's scaler has standardised."""
    omega, prototypes = normalised(part.samples, trained)
    embedded = (project(block[:, trained.columns], omega, trained.diagonal) for block in blocks)
    return np.vstack([class_distances(rows, prototypes, trained.classes) for rows in embedded])


def freeze(task: Task, part: Part, trained: Parameters, temperature: float) -> Model:
    """Return the model that predicts, with its columns in the order of the table."""
    omega, prototypes = normalised(part.samples, trained)
    order = np.argsort(part.scaler.source[trained.columns], kind="stable")
    preprocessing = Preprocessing.of(part.scaler.take(trained.columns[order]), task.frame)
    balance = np.bincount(part.samples.labels, part.samples.weights)
    return Model(
        task.classes,
        preprocessing,
        np.ascontiguousarray(omega[:, order]),
        prototypes[:, order] if trained.diagonal else prototypes,
        trained.classes,
        temperature,
        balance / balance.sum(),
        trained.diagonal,
    )
