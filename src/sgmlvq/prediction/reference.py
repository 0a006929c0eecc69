"""Statistics of a model's training samples, for detecting outliers and shifts in new ones."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.model.frozen import Model
from sgmlvq.preprocessing.pipeline import apply_steps
from sgmlvq.table import Table

#: Added to the correlation matrix's diagonal, so that a small step in a direction in which the
#: training samples hardly varied does not count as far.
_SHRINKAGE = 0.1
#: A narrow range of values, in training standard deviations.
NARROW = 0.5
#: A model has seen samples without a feature if more than this share of training lacked it.
_PATCHY = 0.05


@dataclass(frozen=True)
class Reference:
    """Statistics of the training samples on the panel. It holds no sample's name or values.

    Attributes
    ----------
    class_sizes : the samples of each class.
    class_means : classes by standardised columns, over the values that were measured.
    missing : each feature's missing share.
    whitening, radius : a sample is far if ‖whitening · z‖ exceeds the radius.
    names, values : a short hash for each sample; `names` is empty if they were row numbers.
    coincidence : the chance that a fresh sample has the very values of some training sample.
    crowding : for each standardised column, the largest share of one class's values that lies
        within `NARROW`.
    patchy : the features of the size factor that training samples lacked too.
    """

    class_sizes: list[int]
    class_means: list[list[float]]
    missing: list[float]
    whitening: list[list[float]]
    radius: float
    names: list[str]
    values: list[str]
    coincidence: float
    crowding: list[float]
    patchy: list[str]

    def is_far(self, standardised: FloatArray) -> Array:
        """Return which samples lie well outside everything that training saw."""
        return np.asarray(_norms(standardised, np.array(self.whitening)) > self.radius)


def _norms(standardised: FloatArray, whitening: FloatArray) -> FloatArray:
    whitened = standardised * whitening if len(whitening) == 1 else standardised @ whitening.T
    return np.asarray(np.linalg.norm(whitened, axis=1))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def name_hashes(samples: Sequence[str]) -> list[str]:
    """Return a hash of each name, or none at all if the names are just row numbers."""
    numbers = [int(name) for name in samples if name.isdecimal() and len(name) < 8]
    counters = len(numbers) == len(samples) and max(numbers) <= 2 * len(samples)
    return [] if counters else [_hash(name.casefold()) for name in samples]


def value_hashes(raw: FloatArray) -> list[str]:
    """Return a hash of each row, to six digits, so that a spreadsheet's rounding is harmless."""
    return [_hash(" ".join(f"{value:.6g}" for value in row)) for row in raw.tolist()]


def raw_values(model: Model, table: Table, rows: Array | None = None) -> FloatArray:
    """Return samples by the model's features, as measured. An unknown level is missing."""
    return table.coded_as(model.features, model.preprocessing.levels, rows)


def size_factor_inputs(model: Model) -> list[str]:
    """Return the features that the model reads in order to normalise a sample."""
    return [name for step in model.preprocessing.steps for name in step.inputs]


def is_missing(model: Model, table: Table, rows: Array | None = None) -> Array:
    """Return a mask, samples by the model's features, of the values that it has to impute."""
    preprocessing = model.preprocessing
    prepared = apply_steps(preprocessing.steps, table.take(rows, preprocessing.inputs))
    return np.asarray(np.isnan(raw_values(model, prepared)))


def most_within_narrow_range(values: FloatArray) -> int:
    """Return the largest number of standardised values that fit into a range of `NARROW`."""
    ordered = np.sort(values[~np.isnan(values)])
    ends = np.searchsorted(ordered, ordered + NARROW, side="right")
    return int((ends - np.arange(len(ordered))).max(initial=0))


def _crowding(values: FloatArray, labels: Array) -> float:
    by_class = (values[(labels == k) & ~np.isnan(values)] for k in np.unique(labels))
    return max((most_within_narrow_range(own) + 1) / (len(own) + 2) for own in by_class)


def measured(model: Model, table: Table, rows: Array | None = None) -> FloatArray:
    """Return the standardised columns, with NaN where the model would impute."""
    absent = is_missing(model, table, rows)[:, model.preprocessing.column_to_feature]
    return np.where(absent, np.nan, model.preprocessing.transform(table, rows))


def _tied_pairs(items: Sequence[Any]) -> float:
    return sum(count * (count - 1) / 2 for count in Counter(items).values())


def describe(
    model: Model, table: Table, rows: Array, labels: Array, samples: Sequence[str]
) -> Reference:
    """Describe the training `rows`, which have these `labels` and the names `samples`."""
    raw, standardised = raw_values(model, table, rows), model.preprocessing.transform(table, rows)
    seen, width = measured(model, table, rows), standardised.shape[1]
    members = (labels == np.arange(len(model.classes))[:, None]).astype(float)
    means = members @ np.nan_to_num(seen) / np.maximum(members @ np.isfinite(seen), 1)
    whitening = np.ones((1, width))
    if width <= 100:  # A larger covariance matrix would swell the file, and be poorly estimated.
        covariance = standardised.T @ standardised / len(rows) + _SHRINKAGE * np.eye(width)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    radius = max(1.25 * _norms(standardised, whitening).max(), np.sqrt(width) + 3.5)
    hashes, pairs = value_hashes(raw), max(1, len(rows) * (len(rows) - 1) / 2)
    by_feature = [(_tied_pairs(list(map(str, column))) + 1) / (pairs + 1) for column in raw.T]
    coincidence = len(rows) * max(float(np.prod(by_feature)), _tied_pairs(hashes) / pairs)
    inputs = size_factor_inputs(model)
    lacking = np.isnan(table.block(rows, table.positions_of(inputs))).mean(axis=0)
    return Reference(
        np.bincount(labels).tolist(),
        means.tolist(),
        np.isnan(raw).mean(axis=0).tolist(),
        whitening.tolist(),
        float(radius),
        name_hashes(samples),
        hashes,
        float(min(coincidence, 1)),
        [_crowding(column, labels) for column in seen.T],
        [name for name, share in zip(inputs, lacking, strict=True) if share > _PATCHY],
    )
