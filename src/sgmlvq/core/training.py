"""The one way into the epoch loop."""

from dataclasses import dataclass

import numpy as np

from sgmlvq.core.compiling import kernels
from sgmlvq.core.state import Array, Float32Array, FloatArray, Parameters, Samples

#: Multiplications a kernel call; between calls Python sees Ctrl-C.
_WORK_A_CALL = 5e8
_ALL_AT_ONCE = np.zeros((0, 0), np.int32)


@dataclass(frozen=True)
class Objective:
    """The objective: (1 - γ) · mean sigmoid(slope · μ) + γ · Σ penalty factor · g(r).

    `regularization` is the λ in μ = (d+ - d-) / (d+ + d- + 2λ‖Ω ∘ s‖²). The smooth l0 term
    g is s / (s + width) if rational, and 1 - exp(-s / 2 width²) if `gaussian`.
    """

    slope: float = 4.0
    regularization: float = 0.0
    gaussian: bool = False
    width: float = 0.1


def train(
    samples: Samples,
    model: Parameters,
    objective: Objective,
    rates: FloatArray,
    *,
    gamma: float = 0.0,
    penalty_factors: Array | None = None,
    batch_size: int | None = None,
    rng: np.random.Generator | None = None,
    relative: bool = False,
    held_norm: float = 0.0,
) -> tuple[float, Float32Array]:
    """Train `model` in place; return the objective's last value and the last gradient.

    Each row of `rates` is an epoch's step sizes for Ω, r and the prototypes; zero freezes one.
    `penalty_factors` has an entry for each surviving feature. `rng` shuffles the batches. A
    `relative` step is a fraction of the norm of Ω, r or the prototypes, where Adam scales each
    entry by itself. A positive `held_norm` fixes the prototypes' norm.
    """
    size = model.omega.size + len(model.sqrt_s) + model.prototypes.size
    gradient = np.zeros(size, np.float32)
    if model.moments is None:
        model.moments, model.steps = np.zeros(2 * size, np.float32), 0
    factors = np.ones_like(model.sqrt_s) * (1 if penalty_factors is None else penalty_factors)
    stride = max(1, int(_WORK_A_CALL / (size * samples.count)))
    value = np.nan
    for first in range(0, len(rates), stride):
        part, orders = rates[first : first + stride], _ALL_AT_ONCE
        if rng is not None and batch_size is not None and batch_size < samples.count:
            orders = np.array([rng.permutation(samples.count) for _ in part], np.int32)
        value, model.steps = kernels().run_epochs(
            samples.values, samples.labels, samples.weights, orders, int(batch_size or 0),
            model.columns, model.column_to_feature, factors.astype(np.float32), model.classes,
            model.omega, model.sqrt_s, model.prototypes, gradient, model.moments, model.steps,
            part, float(gamma), float(objective.slope), float(objective.regularization),
            objective.gaussian, float(objective.width), model.diagonal, relative, float(held_norm),
        )  # fmt: skip
    return value, gradient


def descend(
    samples: Samples, model: Parameters, objective: Objective, epochs: int, step: float = 0.05
) -> float:
    """Train Ω and the prototypes on the full batch, in shrinking relative steps."""
    rates = np.zeros((epochs, 3))
    rates[:, 0] = rates[:, 2] = step * (1 - 0.8 * np.arange(epochs) / epochs)
    value, _ = train(samples, model, objective, rates, relative=True)
    model.moments = None
    return value


def embed(values: Float32Array, model: Parameters) -> Float32Array:
    """Return the embedded samples, rank by samples, without copying `values`."""
    rank = len(model.columns) if model.diagonal else len(model.omega)
    embedded = np.empty((rank, values.shape[1]), np.float32)
    kernels().embed(values, model.columns, model.mapping, model.diagonal, embedded)
    return embedded
