"""Held-out scores with 95% intervals, by a Bayesian bootstrap over groups of samples."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from sgmlvq.core.metrics import confusion, mcc
from sgmlvq.core.state import Array, FloatArray

DRAWS = 2000
#: Cross-validated predictions share their training data, so they vary more than independent ones
#: would. Their intervals are made this much wider; `benchmarks/honesty.py` measures the coverage.
CROSS_VALIDATED = 1.5
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class HeldOut:
    """Predictions for samples that the model had not seen.

    Attributes
    ----------
    labels, groups, batches : for each sample, a number from zero.
    probabilities : repeats by samples by classes.
    log_odds : each class against the rest, shaped like `probabilities`. They rank the samples for
        the AUC, since probabilities tie once they round to 0 or 1.
    predicted : repeats by samples, if the predicted class is not simply the likeliest.
    """

    classes: Sequence[str]
    labels: Array
    probabilities: FloatArray
    groups: Array | None = None
    batches: Array | None = None
    log_odds: FloatArray | None = None
    predicted: Array | None = None

    @property
    def calls(self) -> Array:
        """The predicted classes, repeats by samples."""
        return self.probabilities.argmax(axis=2) if self.predicted is None else self.predicted

    @property
    def ranking(self) -> FloatArray:
        """What ranks the samples for each class: the log odds, or else the probabilities."""
        return self.probabilities if self.log_odds is None else self.log_odds


def log_odds(logits: FloatArray) -> FloatArray:
    """Return each class's log odds against the rest, from the logits on the last axis."""
    rest = [logsumexp(np.delete(logits, k, axis=-1), axis=-1) for k in range(logits.shape[-1])]
    return np.asarray(logits - np.stack(rest, axis=-1))


def auc(labels: Array, probabilities: FloatArray, weights: FloatArray) -> FloatArray:
    """Return, for each row of `weights`, the mean over classes of the area under the ROC curve."""
    areas = []
    present = np.unique(labels)
    for number in present[-1:] if probabilities.shape[1] == 2 else present:
        order = np.argsort(probabilities[:, number], kind="stable")
        ties = np.flatnonzero(np.diff(probabilities[order, number], prepend=-np.inf))
        ordered, own = weights[:, order], labels[order] == number
        cases, others = (np.add.reduceat(ordered * side, ties, axis=1) for side in (own, ~own))
        wins = (cases * (others.cumsum(axis=1) - others / 2)).sum(axis=1)
        areas.append(wins / (cases.sum(axis=1) * others.sum(axis=1)))
    return np.asarray(np.mean(areas, axis=0))


def _measure(
    held: HeldOut,
    repeat: int,
    weights: FloatArray,
    imagined: Callable[[float, int], FloatArray],
    positive: str | None,
    with_auc: bool,
) -> dict[tuple[str, ...], FloatArray]:
    """Return every score under each row of `weights`.

    `imagined(size, count)` gives the weights of made-up samples, right and wrong alike, as in
    Jeffreys' prior. They keep an interval open when no real sample was misjudged.
    """
    n_classes, present = len(held.classes), np.unique(held.labels)
    probabilities, labels = held.ranking[repeat], held.labels
    predicted = held.calls[repeat]
    imagined_true, imagined_predicted = (
        np.repeat(present, len(present)),
        np.tile(present, len(present)),
    )
    extra = imagined(2 / len(imagined_true), len(imagined_true))
    real, prior = (
        confusion(labels, predicted, n_classes, weights),
        confusion(imagined_true, imagined_predicted, n_classes, extra),
    )

    def rate(hits: FloatArray, total: FloatArray) -> FloatArray:
        right, wrong = imagined(0.5, 2).T
        return np.asarray((hits + right) / (total + right + wrong))

    totals, both = real.sum(axis=2), real + prior
    scores: dict[tuple[str, ...], FloatArray] = {}
    if len(present) > 1:
        scores["mcc",] = mcc(both)
        recalls = both[:, present, present] / both.sum(axis=2)[:, present]
        scores["balanced_accuracy",] = recalls.mean(axis=1)
    if len(present) > 1 and with_auc:
        scores["auc",] = auc(
            np.concatenate([labels, imagined_true]),
            np.vstack([probabilities, np.eye(n_classes)[imagined_predicted]]),
            np.hstack([weights, extra]),
        )
    for number in present:
        scores["recall", held.classes[number]] = rate(real[:, number, number], totals[:, number])
    if positive is not None:
        others = np.array(held.classes) != positive
        if ("recall", positive) in scores:
            scores["sensitivity",] = scores["recall", positive]
        if others[present].any() and n_classes == 2:
            scores["specificity",] = scores["recall", held.classes[others.argmax()]]
        elif others[present].any():
            cleared = real[:, others][:, :, others].sum(axis=(1, 2))
            scores["specificity",] = rate(cleared, totals[:, others].sum(axis=1))
    if held.batches is not None:
        members = (held.batches == batch for batch in np.unique(held.batches))
        strata = [confusion(labels[m], predicted[m], n_classes, weights[:, m]) for m in members]
        scores["mcc_within_batches",] = mcc(np.stack([*strata, prior], axis=1), strata=True)
    return scores


def score(
    held: HeldOut, widening: float = 1.0, positive: str | None = None, with_auc: bool = True
) -> dict[str, Any]:
    """Return each score under its name, and its interval under the name plus `_interval`.

    A score is the mean over repeats. Each draw weighs the groups anew and takes one repeat alone,
    so more repeats do not narrow an interval. The AUC takes most of the time.
    """
    repeats, count = held.probabilities.shape[:2]
    groups = np.arange(count) if held.groups is None else held.groups
    n_groups, shape = int(groups.max()) + 1, widening**-2
    rng = np.random.RandomState(0)  # its stream is frozen, so audits agree for good
    points, draws = defaultdict(list), defaultdict(list)

    def draw(repeat: int, size: int) -> dict[tuple[str, ...], FloatArray]:
        def imagined(share: float, number: int) -> FloatArray:
            return rng.gamma(shape * share, count / n_groups, (size, number)) + 1e-100

        weights = rng.gamma(shape, 1, (size, n_groups))[:, groups]
        return _measure(held, repeat, weights, imagined, positive, with_auc)

    each, at_once = -(-DRAWS // repeats), max(1, _CELLS_AT_ONCE // count)
    for repeat in range(repeats):
        plain = _measure(
            held, repeat, np.ones((1, count)), lambda _, n: np.zeros((1, n)), positive, with_auc
        )
        for key, value in plain.items():
            points[key].append(value)
        for first in range(0, each, at_once):
            for key, values in draw(repeat, min(at_once, each - first)).items():
                draws[key].append(values)

    result: dict[str, Any] = {}
    for key, values_by_repeat in points.items():
        point = float(np.mean(values_by_repeat))
        low, high = np.quantile(np.concatenate(draws[key]), [0.025, 0.975]).tolist()
        for name, entry in (
            (key[0], point),
            (f"{key[0]}_interval", [min(low, point), max(high, point)]),
        ):
            result[name] = {**result.get(name, {}), key[1]: entry} if key[1:] else entry
    return result
