"""Ridge logistic regression, from which two classes with one prototype each start their training.

Fisher's discriminant assumes normal classes, which rare events and counts that are mostly zero are
not. The likelihood assumes nothing about the features. A fit needs some two hundred of these small
regressions, for which scikit-learn's checks alone would take longer than all the rest.
"""

import numpy as np

from sgmlvq.core.state import Array, FloatArray, Samples

_STEPS, _CONVERGED = 10, 1e-4


def logistic_weights(samples: Samples, columns: Array, ridge: float) -> tuple[float, FloatArray]:
    """Return the intercept and the weights of `columns` in the log odds of the second class.

    The ridge shrinks the weights but not the intercept, which favours the commoner class. So the
    intercept and one common scale are fitted again without it, on slightly smoothed targets.
    """
    count = samples.count
    values, labels, shares = (
        a[..., :count] for a in (samples.values[columns], samples.labels, samples.weights)
    )
    weights = _newton(values, labels, shares, ridge)[1:]
    intercept, scale = _newton(
        weights[None] @ values, (labels * count + 1) / (count + 2), shares, 0
    )
    return float(intercept), scale * weights


def _newton(values: Array, targets: Array, shares: Array, ridge: float) -> FloatArray:
    """Return the intercept and weights of the least log loss. `values` is columns by samples."""
    design = np.vstack([np.ones(len(targets)), values])
    ridges = np.append(0, np.full(len(values), ridge)) + 1e-12

    def loss_at(point: FloatArray) -> float:
        logits = point @ design
        return float((np.logaddexp(0, logits) - targets * logits) @ shares + ridges @ point**2 / 2)

    point = np.zeros(len(design))
    loss = loss_at(point)
    for _ in range(_STEPS):
        fitted = (1 + np.tanh(point @ design / 2)) / 2  # scipy's import would slow the paper's jobs
        hessian = (design * (fitted * (1 - fitted) * shares)) @ design.T + np.diag(ridges)
        step = np.linalg.solve(hessian, design @ ((fitted - targets) * shares) + ridges * point)
        while (lower := loss_at(point - step)) > loss + 1e-12:
            step /= 2
        point, gain, loss = point - step, loss - lower, lower
        if gain < _CONVERGED:
            break
    return point
