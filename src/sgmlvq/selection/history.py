"""The record of the paper's procedure: enough to predict again at every epoch."""

from dataclasses import dataclass

import numpy as np

from sgmlvq.core.metrics import confusion, mcc
from sgmlvq.core.state import Array, FloatArray, class_distances


@dataclass(frozen=True)
class Trace:
    """For each epoch: its phase (1 to 3), γ, the training objective and the validation MCC."""

    phase: Array
    gamma: FloatArray
    loss: FloatArray
    mcc: FloatArray


@dataclass(frozen=True)
class History:
    """A model for every epoch.

    `omega` has an entry for each epoch of the first phase; the last is the frozen Ω. `s` is
    epochs by features, and exactly zero where a feature was dropped. If `diagonal`, Ω is one row
    and the prototypes have an entry for every column.
    """

    omega: Array
    s: Array
    prototypes: Array
    prototype_classes: Array
    column_to_feature: Array
    diagonal: bool

    def sizes(self) -> Array:
        """Return ‖s‖₀ at every epoch."""
        return np.asarray(np.count_nonzero(self.s, axis=1))

    def mappings(self, epochs: Array) -> FloatArray:
        """Return Ω with s multiplied in, for each of `epochs` (counted from zero)."""
        omega = self.omega[np.minimum(epochs, len(self.omega) - 1)].astype(np.float64)
        return np.asarray(omega * self.s[epochs][:, None, self.column_to_feature])

    def predict(self, values: Array, epochs: Array) -> Array:
        """Return, epochs by samples, the classes of standardised `values` (samples by columns)."""
        mappings = self.mappings(epochs)
        embedded = values * mappings if self.diagonal else values @ mappings.transpose(0, 2, 1)
        distances = class_distances(embedded, self.prototypes[epochs], self.prototype_classes)
        return np.asarray(distances.argmin(axis=-1))

    def scores(self, values: Array, labels: Array) -> FloatArray:
        """Return the MCC on these samples at every epoch."""
        n_classes, total = int(self.prototype_classes[-1]) + 1, len(self.s)
        stride = max(1, 2_000_000 // values.size)
        blocks = (np.arange(first, min(first + stride, total)) for first in range(0, total, stride))
        return np.concatenate(
            [mcc(confusion(labels, self.predict(values, block), n_classes)) for block in blocks]
        )
