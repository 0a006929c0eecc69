"""One temperature turns distances into probabilities, and never changes the nearest class."""

import numpy as np

from sgmlvq.core.state import Array, Floats

#: The bounds of the inverse temperature, for an embedding of unit variance.
_FLATTEST, _SHARPEST = 1e-3, 1e4


def probabilities(distances: Floats, temperature: float) -> Floats:
    """Return softmax(-d / T) of the distances, which are samples by classes."""
    odds = np.exp((distances.min(axis=1, keepdims=True) - distances) / temperature)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def fit_temperature(distances: Floats, labels: Array, weights: Floats) -> float:
    """Return the T of least log loss on held-out distances.

    The targets are smoothed as in Platt's method, so that T stays positive when no sample is wrong.
    """
    n_classes = distances.shape[1]
    # Classes by samples, so that each reduction adds whole rows.
    gaps = np.ascontiguousarray(distances.T)
    gaps = gaps - gaps.min(axis=0)
    weights = weights / weights.sum()
    doubt = 1 / (len(labels) + 2)
    own = gaps[labels, np.arange(len(labels))]
    # The loss is convex in β = 1 / T, and least where the expected gap equals the observed one.
    observed = weights @ ((1 - doubt) * own + doubt * (gaps.sum(axis=0) - own) / (n_classes - 1))
    beta, lowest, highest = 2.0, _FLATTEST, _SHARPEST
    for _ in range(50):
        odds = np.exp(-beta * gaps)
        odds /= odds.sum(axis=0)
        odds *= gaps
        mean = odds.sum(axis=0)
        expected, variance = weights @ mean, weights @ ((odds * gaps).sum(axis=0) - mean * mean)
        lowest, highest = (beta, highest) if expected > observed else (lowest, beta)
        guess = np.nan
        if min(expected, observed, variance) > 0:  # Newton's step, on logarithms of both
            guess = beta * np.exp(min(5, np.log(expected / observed) * expected / variance / beta))
        previous, beta = beta, guess if lowest <= guess <= highest else np.sqrt(lowest * highest)
        if abs(beta - previous) < 1e-3 * beta:
            break
    return float(1 / beta)
