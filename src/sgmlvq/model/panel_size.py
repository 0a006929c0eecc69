"""The panel's size, from the inner folds' scores."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincc

from sgmlvq.core.state import Array, FloatArray, Samples

#: The prior's centre for a signal that is spread over many features, and its width in log size.
TYPICAL_SIZE, _PRIOR_WIDTH = 12, 0.5
#: Features that correlate this much within the classes carry the same signal.
_COPY = 0.65
#: The Brier skill that a doubling of the panel has to gain.
PRICE = 0.02
#: Inner scores share their training data, so a sample counts as only this much evidence.
_EVIDENCE = 0.15
#: A panel is nearly as good as another if its Brier skill is at most this much lower.
NEARLY = 0.05


def differential(explained: FloatArray, n_samples: int, n_classes: int) -> Array:
    """Return the features that differ by class, from their shares of variance between classes.

    In a clear case they stand far out of the noise. If most are close to chance, more such
    features remain undetected, so all with p < 0.1 count. The strongest come first.
    """
    between, within = (n_classes - 1) / 2, max(n_samples - n_classes, 1) / 2
    order = np.argsort(-explained, kind="stable")
    expected = len(order) * betaincc(between, within, explained[order].clip(0, 1))
    # Benjamini and Hochberg's discoveries, at a false discovery rate of 5%.
    passed = np.flatnonzero(expected <= 0.05 * np.arange(1, len(order) + 1))
    clear = len(passed) and 3 * (expected < 0.005).sum() > passed[-1]
    return np.asarray(order[: passed[-1] + 1] if clear else order[expected < 0.1 * len(order)])


def prior_size(samples: Samples, required: Array) -> int:
    """Return how many of these differential features are no copy of a stronger one.

    Required features count as one in all, and the count stops at `TYPICAL_SIZE`.
    """
    values, members = samples.values[samples.starts[:-1]], samples.class_weights()
    within = values - (values @ members.T / members.sum(axis=1))[:, samples.labels]
    within *= np.sqrt(samples.weights)
    within /= np.linalg.norm(within, axis=1, keepdims=True) + 1e-30
    left, count = ~required, int(required.any())
    while left.any() and count < TYPICAL_SIZE:
        first, count = left.argmax(), count + 1
        left &= np.abs(within @ within[first]) < _COPY
        left[first] = False
    return max(count, 1)


def posterior_size(sizes: Array, skill: FloatArray, prior: int, n_samples: int) -> int:
    """Return the posterior mean of the log size, given the out-of-fold Brier skill by size.

    The best size by itself would mostly be noise. This mean stays near the `prior` in a small
    study, and follows the scores in a large one.
    """
    logs = np.log(np.arange(1, sizes[-1] + 1))
    skill = np.interp(logs, np.log(sizes), skill)
    merit = skill - PRICE * logs / np.log(2)
    # Subtracting `logs` spaces the whole numbers evenly on the log scale.
    belief = _EVIDENCE * n_samples * merit - ((logs - np.log(prior)) / _PRIOR_WIDTH) ** 2 / 2 - logs
    size = round(float(np.exp(np.average(logs, weights=np.exp(belief - belief.max())))))
    # A panel that is almost perfect leaves nothing for a larger one to gain.
    unbeatable = merit[:size] > 1 - PRICE * np.log2(size)
    return int(merit[:size].argmax()) + 1 if unbeatable.any() else size


def compact_size(sizes: Sequence[int], skill: FloatArray, chosen: int) -> int:
    """Return the smallest of `sizes` that is nearly as good as `chosen`, or else `chosen`."""
    enough = np.interp(chosen, sizes, skill) - NEARLY
    return min([chosen, *(size for size, own in zip(sizes, skill, strict=True) if own >= enough)])


def tolerated_size(sizes: Sequence[int], scores: FloatArray, loss: float) -> int:
    """Return the smallest size whose score is at most `loss` below the best."""
    return sizes[int(np.argmax(scores >= scores.max() - loss - 1e-12))]
