"""The one way into the epoch loop."""

from dataclasses import dataclass

import numpy as np

from sgmlvq.core.compiling import kernels
from sgmlvq.core.state import Array, Floats, Parameters, Reals, Samples

#: Multiplications a kernel call; between calls Python sees Ctrl-C.
_WORK_A_CALL = 5e8
_ALL_AT_ONCE = np.zeros((0, 0), np.int32)


@dataclass(frozen=True)
class Cost:
    """The cost function: (1 - γ) · mean sigmoid(slope · μ) + γ · Σ price · g(r).

    `regularization` is the λ in μ = (d+ - d-) / (d+ + d- + 2λ‖Ω‖²). The smooth l0 term g is
    s / (s + width) if rational, and 1 - exp(-s / 2 width²) if `gaussian`.
    """

    slope: float = 4.0
    regularization: float = 0.0
    gaussian: bool = False
    width: float = 0.1


def train(
    samples: Samples,
    model: Parameters,
    cost: Cost,
    rates: Floats,
    *,
    gamma: float = 0.0,
    prices: Array | None = None,
    batch_size: int | None = None,
    rng: np.random.Generator | None = None,
    relative: bool = False,
    held_norm: float = 0.0,
) -> tuple[float, Reals]:
    """Train `model` in place; return the last epoch's cost and the last gradient.

    Each row of `rates` is an epoch's step sizes for Ω, r and the prototypes; zero freezes one.
    `prices` weigh the surviving features in the penalty. `rng` shuffles batches smaller than the
    whole. `relative` steps are a fraction of their block's norm, with one scale a block where
    Adam has one an entry. A positive `held_norm` fixes the prototypes' norm.
    """
    size = model.omega.size + len(model.roots) + model.prototypes.size
    gradient = np.zeros(size, np.float32)
    if model.moments is None:
        model.moments, model.steps = np.zeros(2 * size, np.float32), 0
    prices = np.ones_like(model.roots) if prices is None else prices.astype(np.float32)
    stride = max(1, int(_WORK_A_CALL / (size * samples.count)))
    value = np.nan
    for first in range(0, len(rates), stride):
        part, orders = rates[first : first + stride], _ALL_AT_ONCE
        if rng is not None and batch_size is not None and batch_size < samples.count:
            orders = np.array([rng.permutation(samples.count) for _ in part], np.int32)
        value, model.steps = kernels().run_epochs(
            samples.values, samples.labels, samples.weights, orders, int(batch_size or 0),
            model.columns, model.owners, prices, model.classes,
            model.omega, model.roots, model.prototypes, gradient, model.moments, model.steps,
            part, float(gamma), float(cost.slope), float(cost.regularization),
            cost.gaussian, float(cost.width), model.diagonal, relative, float(held_norm),
        )  # fmt: skip
    return value, gradient


def descend(
    samples: Samples, model: Parameters, cost: Cost, epochs: int, step: float = 0.05
) -> float:
    """Train Ω and the prototypes on the full batch, in shrinking relative steps."""
    rates = np.zeros((epochs, 3))
    rates[:, 0] = rates[:, 2] = step * (1 - 0.8 * np.arange(epochs) / epochs)
    value, _ = train(samples, model, cost, rates, relative=True)
    model.moments = None
    return value


def embed(values: Reals, model: Parameters) -> Reals:
    """Return the embedded samples, rank by samples, without copying `values`."""
    rank = len(model.columns) if model.diagonal else len(model.omega)
    embedded = np.empty((rank, values.shape[1]), np.float32)
    kernels().embed(values, model.columns, model.mapping, model.diagonal, embedded)
    return embedded
