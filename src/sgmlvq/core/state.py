"""What training works on: samples in the kernels' layout, and a model's parameters."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Float32Array = NDArray[np.float32]
Int32Array = NDArray[np.int32]
FloatArray = NDArray[np.float64]
Array = NDArray[Any]

#: Samples are padded to a multiple of this, with weight zero, so that no loop has a scalar tail.
LANES = 32


def blank_values(n_columns: int, n_samples: int) -> Float32Array:
    """Return zeros in the layout of `Samples.values`."""
    length = -(-n_samples // LANES) * LANES
    return np.zeros((n_columns, length), np.float32)


@dataclass(frozen=True)
class Samples:
    """Standardised, labelled samples.

    `values` is columns by padded samples. Feature f spans the columns `starts[f]` to
    `starts[f + 1]`. The weights sum to one, and the first `count` samples are real.
    """

    values: Float32Array
    starts: Int32Array
    labels: Int32Array
    weights: Float32Array
    count: int
    n_classes: int

    @classmethod
    def of(cls, values: Float32Array, starts: Array, labels: Array, weights: Array) -> "Samples":
        """Pad `labels` (0 to C - 1) and `weights` to fit `values`, which `blank_values` made."""
        padded_labels = np.zeros(values.shape[1], np.int32)
        padded_weights = np.zeros(values.shape[1], np.float32)
        count = len(labels)
        padded_labels[:count], padded_weights[:count] = labels, weights / weights.sum()
        n_classes = int(labels.max()) + 1
        return cls(values, starts.astype(np.int32), padded_labels, padded_weights, count, n_classes)

    @property
    def n_features(self) -> int:
        """How many features there are; a feature of several columns counts once."""
        return len(self.starts) - 1

    def class_weights(self) -> Float32Array:
        """Return, classes by samples, each sample's weight in its own class's row."""
        return np.asarray((self.labels == np.arange(self.n_classes)[:, None]) * self.weights)

    def columns_of(self, features: Array) -> tuple[Int32Array, Int32Array]:
        """Return the columns of `features`, and for each its feature's place in `features`."""
        places = np.arange(len(features), dtype=np.int32)
        if self.n_features == len(self.values):
            return features.astype(np.int32), places
        widths = self.starts[features + 1] - self.starts[features]
        column_to_feature = np.repeat(places, widths)
        within = np.arange(len(column_to_feature)) - np.repeat(np.cumsum(widths) - widths, widths)
        columns = self.starts[features][column_to_feature] + within
        return columns.astype(np.int32), column_to_feature

    def take(self, rows: Array) -> "Samples":
        """Return a copy of some samples, among which every class must be."""
        values = blank_values(len(self.values), len(rows))
        values[:, : len(rows)] = self.values[:, rows]
        return Samples.of(values, self.starts, self.labels[rows], self.weights[rows])

    def thinned(self, most: int, seed: int) -> "Samples":
        """Return about `most` random samples, weighted so that each class keeps its share."""
        if self.count <= most:
            return self
        order = np.random.default_rng(seed).permutation(self.count)
        by_class = (order[self.labels[order] == label] for label in range(self.n_classes))
        fewer = self.take(np.concatenate([rows[: -(-most // self.n_classes)] for rows in by_class]))
        factors = self.class_weights().sum(axis=1) / fewer.class_weights().sum(axis=1)
        return replace(fewer, weights=fewer.weights * factors[fewer.labels])

    def head(self, n_features: int) -> "Samples":
        """Return a view of the first `n_features` features."""
        starts = self.starts[: n_features + 1]
        return replace(self, values=self.values[: starts[-1]], starts=starts)


@dataclass
class Parameters:
    """A model in training, on its surviving features only.

    `omega` is rank by columns, or a single row if `diagonal`. The sparseness vector is
    s = `sqrt_s`², with an entry for each feature. `prototypes` lie in the embedded space, and have
    the labels `classes`. `moments` and `steps` are Adam's memory.
    """

    features: Array
    columns: Int32Array
    column_to_feature: Int32Array
    omega: Float32Array
    sqrt_s: Float32Array
    prototypes: Float32Array
    classes: Int32Array
    diagonal: bool = False
    moments: Float32Array | None = None
    steps: int = 0

    @property
    def mapping(self) -> Float32Array:
        """Ω with s multiplied into its columns, equation 1."""
        return self.omega * (self.sqrt_s * self.sqrt_s)[self.column_to_feature]

    def relevances(self) -> FloatArray:
        """Return each feature's part of the diagonal of Λ."""
        by_column = np.square(self.mapping).sum(axis=0)
        return np.bincount(self.column_to_feature, by_column, len(self.features)).astype(np.float64)

    def keep(self, kept: Array) -> "Parameters":
        """Return a copy without the features where the mask `kept` is false."""
        in_use = kept[self.column_to_feature]
        dimensions = in_use if self.diagonal else np.ones(self.prototypes.shape[1], bool)
        moments = self.moments
        if moments is not None:
            blocks = (
                np.tile(in_use, 2 * len(self.omega)),
                np.tile(kept, 2),
                np.tile(dimensions, 2 * len(self.prototypes)),
            )
            moments = moments[np.concatenate(blocks)]
        return replace(
            self,
            features=self.features[kept],
            columns=self.columns[in_use],
            column_to_feature=(np.cumsum(kept, dtype=np.int32) - 1)[self.column_to_feature[in_use]],
            omega=np.compress(in_use, self.omega, axis=1),
            sqrt_s=self.sqrt_s[kept],
            prototypes=np.compress(dimensions, self.prototypes, axis=1),
            moments=moments,
        )


def prototype_distances(embedded: Array, prototypes: Array) -> FloatArray:
    """Return squared distances, samples by prototypes. Leading axes are broadcast."""
    embedded, prototypes = np.asarray(embedded, np.float64), np.asarray(prototypes, np.float64)
    distances = embedded @ np.swapaxes(-2 * prototypes, -1, -2)
    distances += np.square(prototypes).sum(axis=-1)[..., None, :]
    distances += np.square(embedded).sum(axis=-1)[..., None]
    return np.asarray(np.maximum(distances, 0))


def class_distances(embedded: Array, prototypes: Array, classes: Array) -> FloatArray:
    """Return each sample's squared distance to the nearest prototype of each of the classes.

    `classes` holds the prototypes' labels, in sorted order.
    """
    distances = prototype_distances(embedded, prototypes)
    if len(classes) == classes[-1] + 1:
        return distances
    firsts = np.searchsorted(classes, np.arange(classes[-1] + 1))
    return np.asarray(np.minimum.reduceat(distances, firsts, axis=-1))
