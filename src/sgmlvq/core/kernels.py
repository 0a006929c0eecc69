"""The paper's epochs, compiled: the functions of `sgmlvq.core.equations` fused with Adam.

Everything jitted lives here, since numba's cache only notices edits to the defining file. Data
are float32 and laid out columns by samples, so each inner loop runs along the samples on vector
instructions, and a dropped column is simply never read. The arguments are the fields of the
objects in `sgmlvq.core.state`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from sgmlvq.core.state import Float32Array, Int32Array

Function = TypeVar("Function", bound=Callable[..., Any])

f32 = np.float32
ZERO, HALF, ONE, TWO = f32(0), f32(0.5), f32(1), f32(2)
HUGE, TINY = f32(1e30), f32(1e-12)
MOMENTUM, MEMORY = 0.9, 0.999


def _kernel(function: Function) -> Function:
    # Reordered sums are what lets reductions vectorise; NaN and infinity keep their meaning.
    flags = {"reassoc", "contract", "arcp", "nsz"}
    jit = numba.njit(cache=True, nogil=True, fastmath=flags, error_model="numpy")
    return cast(Function, jit(function))


@_kernel
def embed(
    values: Float32Array,
    columns: Int32Array,
    weights: Float32Array,
    diagonal: bool,
    out: Float32Array,
) -> None:
    """Write Ω(s ∘ x) for every sample; `weights` is Ω with s multiplied in."""
    size, width = out.shape[1], len(columns)
    if diagonal:
        for j in range(width):
            x, z, w = values[columns[j]], out[j], weights[0, j]
            for i in range(size):
                z[i] = w * x[i]
        return
    out.fill(ZERO)
    # Four columns a pass quarter the loads and stores of z. One from each quarter of the table
    # makes four long streams, which the processor can fetch ahead.
    quarter = width // 4
    for a in range(quarter):
        b, c, d = a + quarter, a + 2 * quarter, a + 3 * quarter
        x0, x1 = values[columns[a]], values[columns[b]]
        x2, x3 = values[columns[c]], values[columns[d]]
        for k in range(len(out)):
            z = out[k]
            w0, w1, w2, w3 = weights[k, a], weights[k, b], weights[k, c], weights[k, d]
            for i in range(size):
                z[i] += w0 * x0[i] + w1 * x1[i] + w2 * x2[i] + w3 * x3[i]
    for j in range(4 * quarter, width):
        for k in range(len(out)):
            x, z, w = values[columns[j]], out[k], weights[k, j]
            for i in range(size):
                z[i] += w * x[i]


@_kernel
def _omega_gradient(
    values: Float32Array,
    columns: Int32Array,
    by_embedded: Float32Array,
    diagonal: bool,
    out: Float32Array,
) -> None:
    """Turn the gradient by embedded sample into the gradient by entry of Ω ∘ s."""
    size, width = by_embedded.shape[1], len(columns)
    quarter = 0 if diagonal else width // 4
    for a in range(quarter):
        b, c, d = a + quarter, a + 2 * quarter, a + 3 * quarter
        x0, x1 = values[columns[a]], values[columns[b]]
        x2, x3 = values[columns[c]], values[columns[d]]
        for k in range(len(out)):
            gradient = by_embedded[k]
            g0 = g1 = g2 = g3 = ZERO
            for i in range(size):
                g0 += gradient[i] * x0[i]
                g1 += gradient[i] * x1[i]
                g2 += gradient[i] * x2[i]
                g3 += gradient[i] * x3[i]
            out[k, a], out[k, b], out[k, c], out[k, d] = g0, g1, g2, g3
    for j in range(4 * quarter, width):
        for k in range(len(out)):
            x, gradient = values[columns[j]], by_embedded[j if diagonal else k]
            total = ZERO
            for i in range(size):
                total += gradient[i] * x[i]
            out[k, j] = total


@_kernel
def _update_nearest(
    distance: Float32Array,
    labels: Int32Array,
    own: np.int32,
    alike: bool,
    index: np.int32,
    best: Float32Array,
    winners: Int32Array,
) -> None:
    """Record prototype `index` where it is the nearest correct (or else wrong) one so far."""
    for i in range(len(distance)):
        # Arithmetic in place of branches, which would keep this loop scalar.
        offered = distance[i] + HUGE * f32((labels[i] == own) != alike)
        held = best[i]
        winners[i] += np.int32(offered < held) * (index - winners[i])
        best[i] = min(offered, held)


@_kernel
def _find_nearest(
    embedded: Float32Array,
    labels: Int32Array,
    prototypes: Float32Array,
    classes: Int32Array,
    work: Float32Array,
    winners: Int32Array,
) -> None:
    """Find each sample's nearest correct and nearest wrong prototype, with d+ and d-."""
    size = embedded.shape[1]
    plus, minus, distance = work[0], work[1], work[2]
    correct, wrong = winners[0], winners[1]
    for i in range(size):
        plus[i] = minus[i] = HUGE
    for p in range(len(prototypes)):
        z, centre = embedded[0], prototypes[p, 0]
        for i in range(size):
            distance[i] = (z[i] - centre) * (z[i] - centre)
        for k in range(1, len(embedded)):
            z, centre = embedded[k], prototypes[p, k]
            for i in range(size):
                distance[i] += (z[i] - centre) * (z[i] - centre)
        _update_nearest(distance, labels, classes[p], True, np.int32(p), plus, correct)
        _update_nearest(distance, labels, classes[p], False, np.int32(p), minus, wrong)


@_kernel
def cluster(
    embedded: Float32Array,
    labels: Int32Array,
    sample_weights: Float32Array,
    prototypes: Float32Array,
    classes: Int32Array,
    rounds: int,
) -> None:
    """Move the prototypes by k-means, each among the samples of its own class."""
    size = embedded.shape[1]
    work, winners = np.zeros((3, size), f32), np.zeros((2, size), np.int32)
    mass, total = np.zeros(len(prototypes), f32), np.zeros(len(prototypes), f32)
    for _ in range(rounds):
        _find_nearest(embedded, labels, prototypes, classes, work, winners)
        mass.fill(ZERO)
        for i in range(size):
            mass[np.uint32(winners[0, i])] += sample_weights[i]
        for k in range(len(embedded)):
            total.fill(ZERO)
            for i in range(size):
                total[np.uint32(winners[0, i])] += sample_weights[i] * embedded[k, i]
            for p in range(len(prototypes)):
                if mass[p] > 0:
                    prototypes[p, k] = total[p] / mass[p]


@_kernel
def _margins(
    work: Float32Array, sample_weights: Float32Array, floor: np.float32, slope: np.float32
) -> tuple[np.float32, np.float32]:
    """Sum the weighted sigmoid of μ = (d+ - d-) / (d+ + d- + floor).

    Replaces d+ and d- by the derivatives by them; returns the sum and its derivative by `floor`.
    """
    plus, minus = work[0], work[1]
    loss = by_floor = ZERO
    for i in range(len(plus)):
        inverse = ONE / (plus[i] + minus[i] + floor + TINY)
        mu = (plus[i] - minus[i]) * inverse
        # exp(16 t) by a series and four squarings: libm's exp would keep this loop scalar.
        t = slope * mu * f32(-1 / 16)
        e = f32(1 / 120) + t * (f32(1 / 720) + t * f32(1 / 5040))
        e = ONE + t * (ONE + t * (HALF + t * (f32(1 / 6) + t * (f32(1 / 24) + t * e))))
        e *= e
        e *= e
        e *= e
        e *= e
        sigmoid = ONE / (ONE + e)
        loss += sample_weights[i] * sigmoid
        common = sample_weights[i] * slope * sigmoid * (ONE - sigmoid) * inverse
        plus[i] = common * (ONE - mu)
        minus[i] = -common * (ONE + mu)
        by_floor -= common * mu
    return loss, by_floor


@_kernel
def _embedding_gradient(
    embedded: Float32Array,
    prototypes: Float32Array,
    work: Float32Array,
    winners: Int32Array,
    by_prototypes: Float32Array,
) -> None:
    """Replace the embedded samples by the gradient by them, and fill that by the prototypes."""
    plus, minus = work[0], work[1]
    correct, wrong = winners[0], winners[1]
    by_prototypes.fill(ZERO)
    if len(prototypes) <= 12:  # masked vector passes beat scattering while prototypes are few
        share, by_embedded = work[2], work[3]
        for k in range(len(embedded)):
            z = embedded[k]
            by_embedded.fill(ZERO)
            for p in range(len(prototypes)):
                centre, index, total = prototypes[p, k], np.int32(p), ZERO
                for i in range(len(z)):
                    attracted, repelled = plus[i], minus[i]
                    part = attracted if correct[i] == index else ZERO
                    part += repelled if wrong[i] == index else ZERO
                    share[i] = TWO * part * (z[i] - centre)
                for i in range(len(z)):
                    by_embedded[i] += share[i]
                    total += share[i]
                by_prototypes[p, k] = -total
            for i in range(len(z)):
                z[i] = by_embedded[i]
        return
    for i in range(embedded.shape[1]):
        a, b = np.uint32(correct[i]), np.uint32(wrong[i])
        for k in range(len(embedded)):
            towards = TWO * plus[i] * (embedded[k, i] - prototypes[a, k])
            away = TWO * minus[i] * (embedded[k, i] - prototypes[b, k])
            by_prototypes[a, k] -= towards
            by_prototypes[b, k] -= away
            embedded[k, i] = towards + away


@_kernel
def _squared_norm(array: Float32Array) -> np.float32:
    total = ZERO
    for i in range(len(array)):
        total += array[i] * array[i]
    return total


@_kernel
def _adam(
    parameters: Float32Array, gradient: Float32Array, moments: Float32Array, rate: float, step: int
) -> None:
    """Take one step."""
    mean, square = moments[: len(parameters)], moments[len(parameters) :]
    keep, forget = f32(MOMENTUM), f32(1 - MOMENTUM)
    length = f32(rate / (1 - MOMENTUM**step))
    unbias = f32(1 / (1 - MEMORY**step))
    for i in range(len(parameters)):
        mean[i] = keep * mean[i] + forget * gradient[i]
        square[i] = f32(MEMORY) * square[i] + f32(1 - MEMORY) * gradient[i] * gradient[i]
        parameters[i] -= length * mean[i] / (np.sqrt(square[i] * unbias) + f32(1e-8))


@_kernel
def _penalise(
    sqrt_s: Float32Array,
    penalty_factors: Float32Array,
    gamma: float,
    gaussian: bool,
    width: float,
    by_sqrt_s: Float32Array,
) -> float:
    """Return Σ factor · g(r) of equation 3, and add γ times its derivative to `by_sqrt_s`."""
    total = 0.0
    for f in range(len(sqrt_s)):
        s = sqrt_s[f] * sqrt_s[f]
        if gaussian:
            rest = np.exp(-s / (2 * width * width))
            value, by_s = 1 - rest, rest / (2 * width * width)
        else:
            value, by_s = s / (s + width), width / (s + width) ** 2
        total += penalty_factors[f] * value
        by_sqrt_s[f] += gamma * penalty_factors[f] * by_s * 2 * sqrt_s[f]
    return total


@_kernel
def run_epoch(
    values: Float32Array,
    labels: Int32Array,
    sample_weights: Float32Array,
    order: Int32Array,
    batch_size: int,
    columns: Int32Array,
    column_to_feature: Int32Array,
    penalty_factors: Float32Array,
    classes: Int32Array,
    omega: Float32Array,
    sqrt_s: Float32Array,
    prototypes: Float32Array,
    gradients: Float32Array,
    moments: Float32Array,
    steps: int,
    rates: NDArray[np.float64],
    gamma: float,
    slope: float,
    regularization: float,
    gaussian: bool,
    width: float,
    diagonal: bool,
    held_norm: float,
) -> tuple[float, int]:
    """Train in place for one epoch; return its mean loss and the step count.

    The objective is (1 - γ) · mean sigmoid(μ) + γ · Σ factor · g(r), equation 2. `rates`
    holds the step sizes of Ω, r and the prototypes. `gradients` is left holding the last batch's,
    in that order. With no `order`, a batch is all samples and nothing is copied.
    """
    rank, n_columns = prototypes.shape[1], len(columns)
    flat_omega, flat_prototypes = omega.reshape(-1), prototypes.reshape(-1)
    first, second = omega.size, omega.size + len(sqrt_s)
    by_omega = gradients[:first].reshape(omega.shape)
    by_sqrt_s = gradients[first:second]
    by_prototypes = gradients[second:].reshape(prototypes.shape)

    whole = len(order) == 0
    size = values.shape[1] if whole else batch_size
    n_batches = 1 if whole else -(-len(order) // batch_size)
    batch, batch_columns, batch_labels, batch_weights = values, columns, labels, sample_weights
    if not whole:
        batch, batch_columns = np.zeros((n_columns, size), f32), np.zeros_like(columns)
        batch_labels, batch_weights = np.zeros(size, np.int32), np.zeros(size, f32)
        for j in range(n_columns):
            batch_columns[j] = j
    embedded, work = np.zeros((rank, size), f32), np.zeros((4, size), f32)
    winners = np.zeros((2, size), np.int32)
    weights, scales = np.zeros(omega.shape, f32), np.zeros(n_columns, f32)

    loss = 0.0
    for number in range(n_batches):
        share = 1.0
        if not whole:
            members = order[number * batch_size : (number + 1) * batch_size]
            share = len(members) / len(order)
            batch_weights.fill(ZERO)
            for i in range(len(members)):
                batch_labels[i] = labels[members[i]]
                batch_weights[i] = sample_weights[members[i]] / share
            for j in range(n_columns):
                for i in range(len(members)):
                    batch[j, i] = values[np.uint32(columns[j]), np.uint32(members[i])]

        for j in range(n_columns):
            root = sqrt_s[np.uint32(column_to_feature[j])]
            scales[j] = root * root
        for k in range(len(omega)):
            for j in range(n_columns):
                weights[k, j] = omega[k, j] * scales[j]
        embed(batch, batch_columns, weights, diagonal, embedded)
        _find_nearest(embedded, batch_labels, prototypes, classes, work, winners)
        floor = f32(2 * regularization * _squared_norm(weights.reshape(-1)))
        mean, by_floor = _margins(work, batch_weights, floor, f32(slope))
        _embedding_gradient(embedded, prototypes, work, winners, by_prototypes)
        _omega_gradient(batch, batch_columns, embedded, diagonal, by_omega)

        shrink = f32(4 * regularization * by_floor)
        for k in range(len(omega)):
            for j in range(n_columns):
                by_omega[k, j] += shrink * weights[k, j]

        keep = f32(1 - gamma)
        loss += share * float(keep * mean)
        if rates[1] > 0 or gamma > 0:
            by_sqrt_s.fill(ZERO)
            for k in range(len(omega)):
                for j in range(n_columns):
                    f = np.uint32(column_to_feature[j])
                    by_sqrt_s[f] += keep * TWO * sqrt_s[f] * by_omega[k, j] * omega[k, j]
            loss += (
                share
                * gamma
                * _penalise(sqrt_s, penalty_factors, gamma, gaussian, width, by_sqrt_s)
            )
        for k in range(len(omega)):
            for j in range(n_columns):
                by_omega[k, j] = keep * (by_omega[k, j] * scales[j])
        for i in range(second, len(gradients)):
            gradients[i] *= keep

        steps += 1
        for block in range(3):
            parameters = flat_omega if block == 0 else sqrt_s if block == 1 else flat_prototypes
            start = 0 if block == 0 else first if block == 1 else second
            stop, rate = start + len(parameters), rates[block]
            if rate > 0:
                state = moments[2 * start : 2 * stop]
                _adam(parameters, gradients[start:stop], state, rate, steps)
        if held_norm > 0:
            factor = f32(held_norm) / (np.sqrt(_squared_norm(flat_prototypes)) + TINY)
            for i in range(len(flat_prototypes)):
                flat_prototypes[i] *= factor
    return loss, steps
