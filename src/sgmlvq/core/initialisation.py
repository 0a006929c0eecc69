"""Where training starts: the initial Ω and prototypes."""

import numpy as np

from sgmlvq.core.compiling import kernels
from sgmlvq.core.logistic import logistic_weights
from sgmlvq.core.state import Array, Parameters, Samples
from sgmlvq.core.training import embed

#: Up to this many columns the start allows for correlations, which takes a square matrix.
MOST_CORRELATED = 256


def initialise(
    samples: Samples,
    features: Array,
    omega: Array,
    prototypes_per_class: tuple[int, ...],
    seed: int,
    diagonal: bool = False,
) -> Parameters:
    """Return a model with this Ω, s = 1, and prototypes at the centres of their classes."""
    columns, column_to_feature = samples.columns_of(features)
    classes = np.repeat(np.arange(len(prototypes_per_class), dtype=np.int32), prototypes_per_class)
    omega = np.ascontiguousarray(omega, np.float32)
    sqrt_s, empty = np.ones(len(features), np.float32), np.empty((0, 0), np.float32)
    model = Parameters(
        features, columns, column_to_feature, omega, sqrt_s, empty, classes, diagonal
    )
    _centre_prototypes(samples, model, seed)
    return model


def _centre_prototypes(samples: Samples, model: Parameters, seed: int) -> None:
    """Put the prototypes at their class's mean, or, where it has several, at its k-means."""
    embedded, classes = embed(samples.values, model), model.classes
    rounds, model.prototypes = 1, np.zeros((len(classes), len(embedded)), np.float32)
    if len(classes) > samples.n_classes:
        order = np.random.default_rng(seed).permutation(samples.count)
        order = order[np.argsort(samples.labels[order], kind="stable")]
        sizes = np.bincount(samples.labels[order])
        turn = np.arange(len(classes)) - np.searchsorted(classes, classes)
        drawn = order[(np.cumsum(sizes) - sizes)[classes] + turn % sizes[classes]]
        rounds, model.prototypes = 5, np.ascontiguousarray(embedded[:, drawn].T)
    kernels().cluster(embedded, samples.labels, samples.weights, model.prototypes, classes, rounds)


def _discriminants(samples: Samples, columns: Array, regularization: float) -> Array:
    """Return Fisher's discriminant directions, with a ridge, the best first."""
    members = samples.class_weights()
    shares = members.sum(axis=1)
    if len(columns) > MOST_CORRELATED:
        means = (samples.values @ members.T)[columns] / shares
        directions = means = means - means.mean(axis=1, keepdims=True)
    else:
        values = samples.values[columns]
        means = values @ members.T / shares
        within = ((values * samples.weights) @ values.T - (means * shares) @ means.T).astype(float)
        # The error of a covariance matrix grows as columns / samples, and so does its ridge.
        within.flat[:: len(columns) + 1] += regularization + 2 * len(columns) / samples.count
        means = means - means.mean(axis=1, keepdims=True)
        directions = np.linalg.solve(within, means)
    if samples.n_classes == 2:
        return np.asarray(directions[:, :1].T)
    variances, axes = np.linalg.eigh(means.T @ directions)
    variances = np.maximum(variances, 1e-6 * variances[-1] + 1e-30)
    return np.asarray((directions @ (axes / np.sqrt(variances))).T[:0:-1])


def discriminant_omega(
    samples: Samples, columns: Array, regularization: float, rank: int, noise: float, seed: int
) -> Array:
    """Return an Ω of the discriminants. Any further rows are random, with the norm `noise`."""
    omega = _discriminants(samples, columns, regularization)[:rank]
    omega = omega / (np.linalg.norm(omega) + 1e-30)
    if rank == len(omega) and omega.any():
        return np.asarray(omega)
    padded = np.random.default_rng(seed).normal(size=(rank, len(columns)))
    padded *= noise / np.sqrt(padded.size)
    if omega.any():
        padded[: len(omega)] = omega
    return padded


def logistic_model(samples: Samples, features: Array, ridge: float, seed: int) -> Parameters | None:
    """Return a model of two prototypes that classifies as logistic regression does.

    They are as far apart as the class means. Returns None if no feature tells the classes apart.
    """
    intercept, weights = logistic_weights(samples, samples.columns_of(features)[0], ridge)
    if (norm := np.linalg.norm(weights)) < 1e-9:
        return None
    model = initialise(samples, features, weights[None] / norm, (1, 1), seed)
    model.prototypes -= model.prototypes.mean() + intercept / norm
    return model


def diagonal_omega(
    samples: Samples,
    features: Array,
    weights: Array,
    rank: int,
    prototypes_per_class: tuple[int, ...],
    seed: int,
) -> Array:
    """Return the diagonal metric `weights` or, at a lower rank, its part along the prototypes."""
    if rank == len(weights):
        return np.diag(weights)
    model = initialise(samples, features, weights[None], prototypes_per_class, seed, diagonal=True)
    spanning = np.linalg.svd(model.prototypes, full_matrices=False)[2][:rank] * weights
    strongest = np.argsort(-weights, kind="stable")[: rank - len(spanning)]
    return np.vstack([spanning, (np.arange(len(weights)) == strongest[:, None]) * weights])
