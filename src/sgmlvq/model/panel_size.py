"""The panel's size, from the inner folds' scores."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.model.data import LabelledData
from sgmlvq.model.folds import INNER_FOLDS
from sgmlvq.model.tuning import SIZES, Tuning
from sgmlvq.options import FitOptions

#: Where the inner scores are mostly noise, a panel stays near this size.
TYPICAL_SIZE = 12
#: Before any score, the weight of a size falls with this power of its ratio to the typical one.
_PULL = 2
#: The Brier skill that a doubling of the panel has to gain. Without this price, the panel gains
#: markers that only repeat one it has.
PRICE = 0.025
#: Inner scores share their training data, so a sample counts as only this much evidence.
_EVIDENCE = 1 / 8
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
            f"The panel's size was a weighted geometric mean of the sizes from 1 to {SIZES[-1]}. A "
            f"size weighed more if it had a better Brier score in {inner} within the training "
            f"samples, and if it was near a preset size of {TYPICAL_SIZE}."
        )
    within = "one standard error" if options.tolerance == "se" else f"{100 * options.tolerance:g}%"
    return (
        f"The panel's size was the smallest within {within} of the best Matthews correlation "
        f"coefficient (MCC) in {inner}."
    )


def default_size(sizes: Array, skill: FloatArray, n_samples: int) -> int:
    """Return the geometric mean of the sizes, weighted by their `skill` and by being typical.

    The best size by itself would mostly be noise. This mean stays near the typical size in a small
    study with a weak signal, and otherwise follows the scores.
    """
    logs = np.log(np.arange(1, sizes[-1] + 1))
    errors = 1 - np.interp(logs, np.log(sizes), skill) + PRICE * logs / np.log(2)
    evidence = -_EVIDENCE * n_samples * np.log(errors)
    nearness = -_PULL * np.abs(logs - np.log(TYPICAL_SIZE))
    # Subtracting `logs` spaces the whole numbers evenly on the log scale.
    mean = softmax(evidence + nearness - logs) @ logs
    return 1 + int(np.abs(logs - mean).argmin())


def compact_size(sizes: Sequence[int], skill: FloatArray, chosen: int) -> int:
    """Return the smallest of `sizes` that is nearly as good as `chosen`, or else `chosen`."""
    enough = np.interp(chosen, sizes, skill) - NEARLY
    return min([chosen, *(size for size, own in zip(sizes, skill, strict=True) if own >= enough)])


def tolerated_size(sizes: Sequence[int], scores: FloatArray, loss: float) -> int:
    """Return the smallest size whose score is at most `loss` below the best."""
    return sizes[int(np.argmax(scores >= scores.max() - loss - 1e-12))]
