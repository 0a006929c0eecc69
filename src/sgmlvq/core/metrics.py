"""Confusion matrices and the Matthews correlation coefficient, for many of them at once."""

import numpy as np

from sgmlvq.core.state import Array, FloatArray


def confusion(
    labels: Array, predicted: Array, n_classes: int, weights: Array | None = None
) -> FloatArray:
    """Return true by predicted classes. Leading axes of `predicted` or `weights` are kept."""
    cells, amounts = np.broadcast_arrays(
        labels * n_classes + predicted, 1.0 if weights is None else weights
    )
    leading = cells.shape[:-1]
    count, area = int(np.prod(leading)), n_classes * n_classes
    places = cells.reshape(count, -1) + area * np.arange(count)[:, None]
    totals = np.bincount(places.ravel(), amounts.ravel(), count * area)
    return totals.astype(np.float64).reshape(*leading, n_classes, n_classes)


def mcc(matrices: Array, strata: bool = False) -> FloatArray:
    """Return the MCC of each confusion matrix, and zero where it is undefined.

    With `strata`, the third axis from the end holds strata, such as batches. Each is centred on
    its own class shares, so that agreement between the strata counts for nothing.
    """
    true, predicted = matrices.sum(axis=-1), matrices.sum(axis=-2)
    total = true.sum(axis=-1)
    inverse = np.divide(1, total, out=np.zeros(np.shape(total)), where=total > 0)
    parts = np.array(
        [
            np.trace(matrices, axis1=-2, axis2=-1) - (true * predicted).sum(axis=-1) * inverse,
            total - np.square(true).sum(axis=-1) * inverse,
            total - np.square(predicted).sum(axis=-1) * inverse,
            total,
        ]
    )
    covariance, of_true, of_predicted, total = parts.sum(axis=-1) if strata else parts
    defined = np.minimum(of_true, of_predicted) > 1e-12 * total
    scale = np.sqrt(np.where(defined, of_true * of_predicted, 1))
    return np.where(defined, np.clip(covariance / scale, -1, 1), 0.0)


def brier_skill(labels: Array, probabilities: FloatArray, weights: FloatArray) -> float:
    """Return 1 for probabilities that are sure and right, and 0 for the class shares."""
    truth = np.eye(probabilities.shape[1])[labels]
    shares = np.average(truth, axis=0, weights=weights)
    brier = np.average(np.square(probabilities - truth).sum(axis=1), weights=weights)
    return float(1 - brier / max(1 - shares @ shares, 1e-12))
