"""The panel's size, from the inner folds' scores."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.model.data import LabelledData
from sgmlvq.model.splits import INNER_FOLDS
from sgmlvq.model.tuning import SIZES, Tuning

#: The Brier skill that a doubling of the panel has to gain. Without it, copies are bought.
PRICE = 0.012
#: Inner scores share their training data, so a sample counts as only this much evidence.
_EVIDENCE = 0.1
#: A panel is nearly as good as another if its Brier skill is at most this much lower.
NEARLY = 0.05


def choose_size(data: LabelledData, rows: Array, tuning: Tuning) -> int:
    """Return `max_features`, or the size that `tolerance` allows, or that of the default rule."""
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
    return extra + default_size(sizes, tuning.skill, independent)


def describe(options: FitOptions) -> str:
    """Return the methods paragraph's sentence on the size."""
    if options.max_features:
        return f"The panel's size was set to {options.max_features} beforehand."
    inner = f"an inner cross-validation of up to {INNER_FOLDS} folds"
    if options.tolerance is None:
        return (
            f"The panel's size was the geometric mean of the sizes up to {SIZES[-1]}, each "
            f"weighted by its Brier score in {inner}, with a small penalty for each doubling."
        )
    within = "one standard error" if options.tolerance == "se" else f"{100 * options.tolerance:g}%"
    return (
        f"The panel's size was the smallest within {within} of the best Matthews correlation "
        f"coefficient (MCC) in {inner}."
    )


def default_size(sizes: Array, skill: FloatArray, n_samples: int) -> int:
    """Return the geometric mean of the sizes, each weighted by how well it did out of fold.

    The best size by itself would mostly be noise. With few samples many sizes share the weight,
    and with many the best one takes it all.
    """
    logs = np.log(np.arange(1, sizes[-1] + 1))
    errors = 1 - np.interp(logs, np.log(sizes), skill) + PRICE * logs / np.log(2)
    # Subtracting `logs` spaces the whole numbers evenly on the log scale.
    weights = softmax(-_EVIDENCE * n_samples * np.log(errors) - logs)
    return round(float(np.exp(weights @ logs)))


def compact_size(sizes: Sequence[int], skill: FloatArray, chosen: int) -> int:
    """Return the smallest of `sizes` that is nearly as good as `chosen`, or else `chosen`."""
    enough = np.interp(chosen, sizes, skill) - NEARLY
    return min([chosen, *(size for size, own in zip(sizes, skill, strict=True) if own >= enough)])


def tolerated_size(sizes: Sequence[int], scores: FloatArray, loss: float) -> int:
    """Return the smallest size whose score is at most `loss` below the best."""
    return sizes[int(np.argmax(scores >= scores.max() - loss - 1e-12))]
