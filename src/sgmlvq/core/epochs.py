"""How the paper trains: epochs of stochastic gradient descent, in the compiled kernels."""

import numpy as np

from sgmlvq.config.l0 import Schedule
from sgmlvq.core.compiling import kernels
from sgmlvq.core.state import Array, Float32Array, Parameters, Samples

_ALL_AT_ONCE = np.zeros(0, np.int32)


def random_start(
    samples: Samples,
    schedule: Schedule,
    per_class: tuple[int, ...],
    rng: np.random.Generator,
    seed: int,
) -> Parameters:
    """Return a model on all features: a random Ω, s = 1, and each class's k-means."""
    width = len(samples.values)
    model = Parameters.blank(samples, np.arange(samples.n_features), per_class, schedule.diagonal)
    rank = width if schedule.diagonal else min(schedule.rank or width, width)
    if schedule.diagonal:
        model.omega = np.full((1, width), width**-0.5, np.float32)
    else:
        model.omega = rng.normal(0, width**-0.5, (rank, width)).astype(np.float32)
    embedded, classes = np.empty((rank, samples.count), np.float32), model.classes
    kernels().embed(samples.values, model.columns, model.omega, model.diagonal, embedded)

    rounds, model.prototypes = 1, np.zeros((len(classes), rank), np.float32)
    if len(classes) > samples.n_classes:
        order = np.random.default_rng(seed).permutation(samples.count)
        by_class = (order[samples.labels[order] == label] for label in range(samples.n_classes))
        drawn = np.concatenate(list(map(np.resize, by_class, per_class)))
        rounds, model.prototypes = 5, np.ascontiguousarray(embedded[:, drawn].T)
    kernels().cluster(embedded, samples.labels, samples.weights, model.prototypes, classes, rounds)
    return model


def train_epoch(
    samples: Samples,
    model: Parameters,
    schedule: Schedule,
    rates: Array,
    rng: np.random.Generator,
    *,
    gamma: float,
    penalty_factors: Array,
    held_norm: float = 0.0,
) -> tuple[float, Float32Array]:
    """Train `model` in place by Adam; return the mean of equation 2, and the last gradient.

    `rates` holds the step sizes of Ω, r and the prototypes; zero freezes one. `penalty_factors`
    has an entry for each surviving feature. A positive `held_norm` fixes the prototypes' norm.
    """
    size = model.omega.size + len(model.sqrt_s) + model.prototypes.size
    gradient, order = np.zeros(size, np.float32), _ALL_AT_ONCE
    if model.moments is None:
        model.moments, model.steps = np.zeros(2 * size, np.float32), 0
    if schedule.batch_size is not None and schedule.batch_size < samples.count:
        order = rng.permutation(samples.count).astype(np.int32)
    value, model.steps = kernels().run_epoch(
        samples.values, samples.labels, samples.weights, order, int(schedule.batch_size or 0),
        model.columns, model.column_to_feature, penalty_factors.astype(np.float32), model.classes,
        model.omega, model.sqrt_s, model.prototypes, gradient, model.moments, model.steps,
        rates, float(gamma), float(schedule.slope), float(schedule.regularization),
        schedule.penalty == "gaussian", float(schedule.l0_width), model.diagonal, float(held_norm),
    )  # fmt: skip
    return value, gradient
