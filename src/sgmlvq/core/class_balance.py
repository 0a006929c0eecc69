"""Unequal classes under one prototype each.

The objective counts errors, so training readily gives up on a rare class, and puts the decision
boundary far beyond where the odds are even. Training therefore sees only the square roots of the
class shares, and Bayes' rule then moves the boundary by the other half of their logarithms.
"""

from dataclasses import replace

import numpy as np

from sgmlvq.core.state import FloatArray, Parameters, Samples
from sgmlvq.core.training import embed

#: Damps moves along directions in which the prototypes hardly differ, and so must go far.
_DAMPING = 1e-3


def _shares(samples: Samples) -> FloatArray:
    return np.asarray(np.bincount(samples.labels, samples.weights), np.float64)


def tempered(samples: Samples) -> Samples:
    """Return the samples with each class's weight in proportion to the root of its share."""
    roots = np.sqrt(_shares(samples))
    factors = (1 / (roots * roots.sum())).astype(np.float32)
    return replace(samples, weights=samples.weights * factors[samples.labels])


def restore_odds(samples: Samples, model: Parameters) -> None:
    """Move all prototypes of a model trained on `tempered(samples)` by one common vector.

    A move by t adds 2 t · p to the distance from each prototype p, apart from a common term.
    """
    shares = _shares(samples)
    centred = model.prototypes - model.prototypes.sum(axis=0, dtype=np.float64) / len(shares)
    scores = centred @ embed(samples.values, model)
    weighted = scores * samples.weights
    means = np.array([np.bincount(samples.labels, row) for row in weighted]) / shares
    within = np.vdot(weighted, scores) - np.vdot(means * shares, means)
    if min(within, between := means.trace()) <= 0:
        return
    # For Gaussian classes, a distance of 2 · within / between is one unit of log odds.
    offsets = np.log(shares) * (-0.5 * within / between)
    gram = centred @ centred.T
    gram.flat[:: len(gram) + 1] += _DAMPING * gram.trace()
    model.prototypes += np.linalg.solve(gram, offsets) @ centred
