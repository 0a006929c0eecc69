"""Where the estimators' training starts, and the fit of a model on given features."""

from dataclasses import dataclass

import numpy as np

from sgmlvq.core.balance import restore_odds, tempered
from sgmlvq.core.compiling import kernels
from sgmlvq.core.state import Array, Parameters, Reals, Samples
from sgmlvq.core.training import Cost, descend, embed

#: Up to this many columns the start allows for correlations, which takes a square matrix.
_WHITENED = 256
#: The least default rank with several prototypes a class, whose borders bend in more directions.
_CURVED_RANK = 8
DIAGONAL_STEP = 0.15


@dataclass(frozen=True)
class Shape:
    """A model's form: the prototypes of each class, λ, and the rank (None: by the classes)."""

    counts: tuple[int, ...]
    regularization: float
    rank: int | None = None

    @property
    def curved(self) -> bool:
        """Whether any class has several prototypes."""
        return max(self.counts) > 1

    @property
    def cost(self) -> Cost:
        """The cost function that trains this form."""
        return Cost(regularization=self.regularization)


def untrained(
    samples: Samples,
    features: Array,
    omega: Array,
    counts: tuple[int, ...],
    seed: int,
    diagonal: bool = False,
) -> Parameters:
    """Return a model with this Ω, s = 1, and prototypes at the centres of their classes."""
    columns, owners = samples.columns_of(features)
    classes = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    omega = np.ascontiguousarray(omega, np.float32)
    roots, nowhere = np.ones(len(features), np.float32), np.empty((0, 0), np.float32)
    model = Parameters(features, columns, owners, omega, roots, nowhere, classes, diagonal)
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


def class_indicators(samples: Samples) -> Reals:
    """Return, classes by samples, each sample's weight in its own class's row."""
    return np.asarray((samples.labels == np.arange(samples.n_classes)[:, None]) * samples.weights)


def _discriminants(samples: Samples, columns: Array, regularization: float) -> Array:
    """Return the directions that part the class means, best first, as Fisher's with a ridge."""
    members = class_indicators(samples)
    shares = members.sum(axis=1)
    if len(columns) > _WHITENED:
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
    spread, axes = np.linalg.eigh(means.T @ directions)
    spread = np.maximum(spread, 1e-6 * spread[-1] + 1e-30)
    return np.asarray((directions @ (axes / np.sqrt(spread))).T[:0:-1])


def _rows_of_diagonal(scales: Array, rows: Array) -> Array:
    return np.asarray((np.arange(len(scales)) == rows[:, None]) * scales)


def start(
    samples: Samples, features: Array, shape: Shape, seed: int, scales: Array | None = None
) -> Parameters:
    """Return a model on `features` that is ready to train.

    With one prototype a class, Ω starts from the discriminants. With several it starts from the
    columns themselves, weighted by `scales`, where the rank has room for all of them.
    """
    columns, _ = samples.columns_of(features)
    usual = max(samples.n_classes - 1, _CURVED_RANK if shape.curved else 1)
    rank = min(shape.rank or usual, len(columns))
    if shape.curved and scales is not None:
        if rank == len(columns):
            omega = np.diag(scales)
        else:
            axes = untrained(samples, features, scales[None], shape.counts, seed, diagonal=True)
            spanning = np.linalg.svd(axes.prototypes, full_matrices=False)[2][:rank] * scales
            strongest = np.argsort(-scales, kind="stable")[: rank - len(spanning)]
            omega = np.vstack([spanning, _rows_of_diagonal(scales, strongest)])
    else:
        omega = _discriminants(samples, columns, shape.regularization)[:rank]
        omega = omega / (np.linalg.norm(omega) + 1e-30)
        if rank > len(omega) or not omega.any():
            noise = np.random.default_rng(seed).normal(size=(rank, len(columns)))
            noise *= (0.5 if shape.curved else 0.05) / np.sqrt(noise.size)
            noise[: len(omega)] = omega if omega.any() else noise[: len(omega)]
            omega = noise
    return untrained(samples, features, omega / np.linalg.norm(omega), shape.counts, seed)


def fit_panel(
    samples: Samples, features: Array, shape: Shape, seed: int, scales: Array | None = None
) -> Parameters:
    """Train GMLVQ afresh on `features` alone."""
    if shape.curved:
        model = start(samples, features, shape, seed, scales)
        descend(samples, model, shape.cost, epochs=60, step=0.15)
        return model
    evener = tempered(samples)
    model = start(evener, features, shape, seed)
    descend(evener, model, shape.cost, epochs=30, step=0.05)
    restore_odds(samples, model)
    return model


def fit_diagonal(
    samples: Samples, features: Array, shape: Shape, seed: int, epochs: int
) -> tuple[float, Parameters]:
    """Train relevance learning, the diagonal case, on `features`; return its cost and the model."""
    ones = np.ones((1, len(samples.columns_of(features)[0])))
    model = untrained(samples, features, ones, shape.counts, seed, diagonal=True)
    if shape.curved:
        return descend(samples, model, shape.cost, epochs, DIAGONAL_STEP), model
    cost = descend(tempered(samples), model, shape.cost, epochs, DIAGONAL_STEP)
    restore_odds(samples, model)
    return cost, model
