"""The panel's size, from the inner folds' scores."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betainc, softmax

from sgmlvq.core.state import Array, FloatArray, Samples
from sgmlvq.model.data import LabelledData
from sgmlvq.model.folds import INNER_FOLDS
from sgmlvq.model.tuning import MOST_SEARCHED, SIZES, Tuning
from sgmlvq.options import FitOptions

#: The largest first guess of the size. Half of it loses AUC, and twice it only adds markers.
TYPICAL_SIZE = 12
#: The Bonferroni level at which a feature stands out. Weak studies would get tiny panels without.
_STANDS_OUT = 0.01
#: The usual level of a test. More would count the noise.
_LEVEL = 0.05
#: Features that correlate this much within the classes carry one signal, and count as one.
_COPY = 0.65
#: How far the size may stray from the guess, in its logarithm. More lets the seed choose it.
_SPREAD = 0.5
#: The Brier skill that a doubling of the panel has to gain. Without it, copies are bought.
PRICE = 0.025
#: Inner scores share their training data, so a sample counts as only this much evidence.
_EVIDENCE = 0.08
#: A panel is nearly as good as another if its Brier skill is at most this much lower.
NEARLY = 0.05


def choose_size(data: LabelledData, rows: Array, order: Array, tuning: Tuning) -> int:
    """Return `max_features`, or the size that `tolerance` allows, or that of the default rule.

    `order` is the screen's.
    """
    options = data.options
    if options.max_features:
        return options.max_features
    if options.tolerance == "se":
        return tolerated_size(tuning.sizes, tuning.scores, tuning.errors[tuning.scores.argmax()])
    if options.tolerance is not None:
        loss = float(options.tolerance) * abs(tuning.scores.max())
        return tolerated_size(tuning.sizes, tuning.scores, loss)
    extra = data.constraints.extra_required
    independent = len(rows if data.groups is None else np.unique(data.groups[rows]))
    sizes = np.maximum(np.array(tuning.sizes) - extra, 1)
    best = data.training_set(rows, order[: MOST_SEARCHED + extra], for_new_rows=False)
    widths = np.bincount(data.table.sources[order])  # Several tables share the level equally.
    tested = np.count_nonzero(widths) * widths[data.table.sources[best.feature_groups]]
    guess = first_guess(best.samples, best.constraints.required, tested)
    return extra + default_size(sizes, tuning.skill, guess, independent)


def describe(options: FitOptions) -> str:
    """Return the methods paragraph's sentence on the size."""
    if options.max_features:
        return f"The panel's size was set to {options.max_features} beforehand."
    inner = f"an inner cross-validation of up to {INNER_FOLDS} folds"
    if options.tolerance is None:
        return (
            f"The panel's size was the geometric mean of the sizes up to {SIZES[-1]}, weighted by "
            f"their Brier scores in {inner} and by their nearness to a first guess: "
            f"the number of distinct features that differed by class, up to {TYPICAL_SIZE}."
        )
    within = "one standard error" if options.tolerance == "se" else f"{100 * options.tolerance:g}%"
    return (
        f"The panel's size was the smallest within {within} of the best Matthews correlation "
        f"coefficient (MCC) in {inner}."
    )


def first_guess(samples: Samples, required: Array, n_tested: Array | int) -> int:
    """Return the number of distinct features that differ by class, up to `TYPICAL_SIZE`.

    Each feature of `samples` is among the best of `n_tested`. Required ones count as one in all.
    Only where one feature stands out is the test strict enough to allow for all of them.
    """
    values = samples.values[samples.starts[:-1]]
    within = values - samples.class_means(values).T[:, samples.labels].astype(values.dtype)
    within *= np.sqrt(samples.weights)
    unexplained = np.square(within).sum(axis=1, dtype=float)
    total = np.square(values - (values @ samples.weights)[:, None]) @ samples.weights
    # The p-values of an analysis of variance.
    freedom = max(samples.count - samples.n_classes, 1), samples.n_classes - 1
    p_values = betainc(freedom[0] / 2, freedom[1] / 2, np.minimum(unexplained / total, 1))
    limits = np.full(len(p_values), _LEVEL)
    if (p_values * n_tested).min() <= _STANDS_OUT:  # Benjamini and Hochberg's rule
        p_values, limits = p_values * n_tested, limits * np.arange(1, len(limits) + 1)
    order = np.argsort(p_values, kind="stable")
    left = order[: np.flatnonzero(p_values[order] <= limits).max(initial=0) + 1]
    left, count = left[~required[left]], int(required.any())
    within /= np.sqrt(unexplained)[:, None] + 1e-30
    while len(left) and count < TYPICAL_SIZE:
        copies = np.abs(within @ within[left[0]]) >= _COPY
        left, count = left[1:][~copies[left[1:]]], count + 1
    return count


def default_size(sizes: Array, skill: FloatArray, guess: int, n_samples: int) -> int:
    """Return the geometric mean of the sizes, weighted by their `skill` and nearness to `guess`.

    The best size by itself would mostly be noise. This mean stays near the guess in a small study,
    and follows the scores in a large one.
    """
    logs = np.log(np.arange(1, sizes[-1] + 1))
    errors = 1 - np.interp(logs, np.log(sizes), skill) + PRICE * logs / np.log(2)
    evidence = -_EVIDENCE * n_samples * np.log(errors)
    nearness = -np.square((logs - np.log(guess)) / _SPREAD) / 2
    # Subtracting `logs` spaces the whole numbers evenly on the log scale.
    return round(float(np.exp(softmax(evidence + nearness - logs) @ logs)))


def compact_size(sizes: Sequence[int], skill: FloatArray, chosen: int) -> int:
    """Return the smallest of `sizes` that is nearly as good as `chosen`, or else `chosen`."""
    enough = np.interp(chosen, sizes, skill) - NEARLY
    return min([chosen, *(size for size, own in zip(sizes, skill, strict=True) if own >= enough)])


def tolerated_size(sizes: Sequence[int], scores: FloatArray, loss: float) -> int:
    """Return the smallest size whose score is at most `loss` below the best."""
    return sizes[int(np.argmax(scores >= scores.max() - loss - 1e-12))]
