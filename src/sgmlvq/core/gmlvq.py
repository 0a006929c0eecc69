"""GMLVQ on given features: initialise, and train on the full batch."""

from dataclasses import dataclass

import numpy as np

from sgmlvq.core.class_balance import restore_odds, tempered
from sgmlvq.core.initialisation import (
    MOST_CORRELATED,
    diagonal_omega,
    discriminant_omega,
    initialise,
    logistic_model,
)
from sgmlvq.core.state import Array, Parameters, Samples
from sgmlvq.core.training import Objective, descend

#: Non-linear decision boundaries bend in more directions than there are classes.
_MULTI_PROTOTYPE_RANK = 8
DIAGONAL_STEP = 0.15
#: Several prototypes a class train on this many samples, and only end on all of them.
_ENOUGH_SAMPLES = 10_000
#: The ridge of the logistic start, in units of λ.
_LOGISTIC_RIDGE = 0.1


@dataclass(frozen=True)
class Hyperparameters:
    """The prototypes of each class, λ, and the rank of Ω (None: it follows from the classes)."""

    prototypes_per_class: tuple[int, ...]
    regularization: float
    rank: int | None = None

    @property
    def multi_prototype(self) -> bool:
        """Whether any class has several prototypes."""
        return max(self.prototypes_per_class) > 1

    @property
    def objective(self) -> Objective:
        """The objective that trains such a model."""
        return Objective(regularization=self.regularization)


def initial_model(
    samples: Samples,
    features: Array,
    hyperparameters: Hyperparameters,
    seed: int,
    weights: Array | None = None,
) -> Parameters:
    """Return a model on `features` that is ready to train.

    Ω starts from Fisher's discriminants or, with several prototypes a class, from the diagonal
    metric `weights` where that is given.
    """
    columns, _ = samples.columns_of(features)
    several, per_class = hyperparameters.multi_prototype, hyperparameters.prototypes_per_class
    usual = max(samples.n_classes - 1, _MULTI_PROTOTYPE_RANK if several else 1)
    rank = min(hyperparameters.rank or usual, len(columns))
    if several and weights is not None:
        omega = diagonal_omega(samples, features, weights, rank, per_class, seed)
    else:
        ridge, noise = hyperparameters.regularization, 0.5 if several else 0.05
        omega = discriminant_omega(samples, columns, ridge, rank, noise, seed)
    return initialise(samples, features, omega / np.linalg.norm(omega), per_class, seed)


def fit_gmlvq(
    samples: Samples,
    features: Array,
    hyperparameters: Hyperparameters,
    seed: int,
    weights: Array | None = None,
) -> Parameters:
    """Train GMLVQ afresh on `features` alone."""
    if hyperparameters.multi_prototype:
        fewer = samples.thinned(_ENOUGH_SAMPLES, seed)
        model = initial_model(fewer, features, hyperparameters, seed, weights)
        descend(fewer, model, hyperparameters.objective, epochs=60, step=0.15)
        if fewer is not samples:
            descend(samples, model, hyperparameters.objective, epochs=8, step=0.03)
        return model
    narrow = len(samples.columns_of(features)[0]) <= MOST_CORRELATED
    if samples.n_classes == 2 and hyperparameters.rank in (None, 1) and narrow:
        ridge = max(_LOGISTIC_RIDGE * hyperparameters.regularization, 1e-4)
        if start := logistic_model(samples, features, ridge, seed):
            # The objective counts errors, so longer training would spoil the ranking.
            descend(samples, start, hyperparameters.objective, epochs=3, step=0.02)
            return start
    reweighted = tempered(samples)
    model = initial_model(reweighted, features, hyperparameters, seed)
    descend(reweighted, model, hyperparameters.objective, epochs=30, step=0.05)
    restore_odds(samples, model)
    return model


def fit_diagonal(
    samples: Samples, features: Array, hyperparameters: Hyperparameters, seed: int, epochs: int
) -> tuple[float, Parameters]:
    """Train a diagonal Ω on `features`; return the objective's value and the model."""
    ones = np.ones((1, len(samples.columns_of(features)[0])))
    per_class, objective = hyperparameters.prototypes_per_class, hyperparameters.objective
    model = initialise(samples, features, ones, per_class, seed, diagonal=True)
    if hyperparameters.multi_prototype:
        return descend(samples, model, objective, epochs, DIAGONAL_STEP), model
    loss = descend(tempered(samples), model, objective, epochs, DIAGONAL_STEP)
    restore_odds(samples, model)
    return loss, model
