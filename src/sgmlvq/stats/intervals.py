"""Held-out scores with 95% intervals, by a Bayesian bootstrap over groups of samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from sgmlvq.core.equations import confusion, mcc
from sgmlvq.core.state import Array, FloatArray

DRAWS = 2000
#: Cross-validated predictions share their training data, so they vary more than independent ones
#: would. Their intervals are made this much wider; `benchmarks/honesty.py` measures the coverage.
CROSS_VALIDATED = 1.5
#: Keeps the score of a class in which no sample was called at zero.
_TINY = 1e-300


@dataclass(frozen=True)
class HeldOut:
    """Predictions for samples that the model had not seen.

    Attributes
    ----------
    labels, groups, batches : for each sample, a number from zero.
    probabilities : repeats by samples by classes.
    log_odds : each class against the rest, shaped like `probabilities`. They rank the samples for
        the AUC, since probabilities tie once they round to 0 or 1.
    predicted : repeats by samples, if a threshold or another method makes the calls.
    called : a mask, repeats by samples, if some samples get no call. No score counts those.
    strata : the batches, if they go with the class. Every score then compares samples only within
        a batch, so that recognising the batch earns nothing.
    nearest : the calls without `predicted`, if they are not simply the likeliest classes.
    """

    classes: Sequence[str]
    labels: Array
    probabilities: FloatArray
    groups: Array | None = None
    batches: Array | None = None
    log_odds: FloatArray | None = None
    predicted: Array | None = None
    called: Array | None = None
    strata: Array | None = None
    nearest: Array | None = None

    @cached_property
    def scored(self) -> Array:
        """A mask of the predictions that count, repeats by samples."""
        return np.ones(self.calls.shape, bool) if self.called is None else self.called

    @cached_property
    def calls(self) -> Array:
        """The predicted classes, repeats by samples."""
        calls = self.nearest if self.predicted is None else self.predicted
        return self.probabilities.argmax(axis=2) if calls is None else calls

    @property
    def ranking(self) -> FloatArray:
        """What ranks the samples for each class: the log odds, or else the probabilities."""
        return self.probabilities if self.log_odds is None else self.log_odds

    def pooled(self, values: Array) -> Array:
        """Return the entries of the predictions that count, with the repeats end to end.

        `values` is by sample, or by repeat and sample.
        """
        by_repeat = np.broadcast_to(values, self.scored.shape) if values.ndim == 1 else values
        return np.asarray(by_repeat[self.scored])

    def take(self, rows: Array) -> "HeldOut":
        """Return the predictions of some samples. Of the batches, only `strata` stay."""
        groups = (
            None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1]
        )
        return HeldOut(
            self.classes,
            self.labels[rows],
            self.probabilities[:, rows],
            groups,
            log_odds=self.ranking[:, rows],
            predicted=self.calls[:, rows],
            called=self.scored[:, rows],
            strata=None if self.strata is None else self.strata[rows],
        )

    def confusion(self) -> FloatArray:
        """Return each repeat's matrix of true by predicted classes."""
        return confusion(self.labels, self.calls, len(self.classes), self.scored)

    def mean_mcc(self) -> float:
        """Return the MCC, pooled within each repeat and then averaged."""
        strata = 0 * self.labels if self.strata is None else self.strata
        members = strata == np.unique(strata)[:, None, None]
        matrices = confusion(self.labels, self.calls, len(self.classes), members & self.scored)
        return float(mcc(matrices.swapaxes(0, 1), strata=True).mean())

    def mean_auc(self) -> float:
        """Return the AUC, pooled within each repeat and then averaged."""
        return fmean(map(self.auc, range(len(self.scored))))

    def auc(self, repeat: int) -> float:
        """Return one repeat's AUC."""
        kept = self.scored[repeat]
        strata = None if self.strata is None else self.strata[kept]
        return auc(self.labels[kept], self.ranking[repeat, kept], strata)


def log_odds(logits: FloatArray) -> FloatArray:
    """Return each class's log odds against the rest, from the logits on the last axis."""
    rest = [logsumexp(np.delete(logits, k, axis=-1), axis=-1) for k in range(logits.shape[-1])]
    return np.asarray(logits - np.stack(rest, axis=-1))


def auc(labels: Array, ranking: FloatArray, strata: Array | None = None) -> float:
    """Return the area under the ROC curve: for more than two classes, the mean of each one's.

    With `strata`, it is the mean of their areas, with van Elteren's weights: a stratum's cases
    times its other samples, over one more than their sum.
    """
    if len(np.unique(labels)) < 2:
        return 0.5
    one_unit = np.zeros(len(labels), np.intp)
    return float(_weighted_auc(labels, ranking, one_unit, np.ones((1, 1)), None, strata)[0])


def _totals(cells: Array, n_cells: int, units: Array, weights: FloatArray) -> FloatArray:
    """Return the samples' total weight in each cell, as cells by draws."""
    if weights.shape[1] == 1:  # Building the sparse matrix would take most of the time.
        return np.bincount(cells, weights[units, 0], n_cells).astype(np.float64)[:, None]
    counts = csr_array((np.ones(len(cells)), (cells, units)), (n_cells, len(weights)))
    return np.asarray(counts @ weights)


def _merge_runs(ranks: Array, is_case: Array) -> Array:
    """Give one rank to each run of only cases, or of only others. The AUC stays the same."""
    share = np.bincount(ranks, is_case) / np.bincount(ranks)
    starts_run = (np.diff(share, prepend=-1) != 0) | (share % 1 > 0)
    return np.asarray(np.cumsum(starts_run)[ranks] - 1)


def _weighted_auc(
    labels: Array,
    ranking: FloatArray,
    units: Array,
    weights: FloatArray,
    most_ranks: int | None,
    strata: Array | None,
) -> FloatArray:
    """Return the AUC for each column of `weights`, which has a row for each unit."""

    def ordered(number: int, rows: Array) -> FloatArray:
        """Return the weight of the pairs that are ordered rightly, and that of all pairs."""
        ranks = np.unique(ranking[rows, number], return_inverse=True)[1]
        if most_ranks and ranks.max() >= most_ranks:
            ranks = ranks * most_ranks // (ranks.max() + 1)
        sides = labels[rows] == number, labels[rows] != number
        ranks = _merge_runs(ranks, sides[0])
        cases, others = (_totals(ranks[s], ranks.max() + 1, units[rows][s], weights) for s in sides)
        wins = np.einsum("ij,ij->j", cases, others.cumsum(axis=0) - others / 2)
        sizes = cases.sum(axis=0), others.sum(axis=0)
        total = (sizes[0] + sizes[1]) * (1 + 1 / np.count_nonzero(rows))
        return np.asarray(np.array([wins, sizes[0] * sizes[1]]) / total)

    areas, present = [], np.unique(labels)
    strata = 0 * labels if strata is None else strata
    for number in present[-1:] if ranking.shape[1] == 2 else present:
        wins, pairs = np.sum(
            [ordered(number, strata == each) for each in np.unique(strata)], axis=0
        )
        areas.append((wins + _TINY / 2) / (pairs + _TINY))
    return np.asarray(np.mean(areas, axis=0))


def _evened(labels: Array, strata: Array, n_classes: int) -> FloatArray:
    """Return weights, strata by classes, that give each stratum the same mix of classes.

    These are Li and Li's (2019) overlap weights. A stratum that lacks a class gets none, unless
    every stratum lacks one. Each class keeps its total.
    """
    counts = np.zeros((strata.max() + 1, n_classes))
    np.add.at(counts, (strata, labels), 1)
    inverses = np.divide(1, counts, out=np.zeros_like(counts), where=counts > 0)
    mixed, every = np.count_nonzero(counts, axis=1), np.count_nonzero(counts.sum(axis=0))
    is_used = mixed >= (every if (mixed == every).any() else 2)
    weights = is_used[:, None] * inverses / inverses.sum(axis=1, keepdims=True).clip(_TINY)
    return np.asarray(weights * counts.sum(axis=0) / (weights * counts).sum(axis=0).clip(1e-12))


class _Weights(NamedTuple):
    """The weights of the real units and of the imagined samples, each with a column per draw.

    The imagined samples are right and wrong alike, as in Jeffreys' prior. They keep an interval
    open when no real sample was misclassified. `confusion` has one for each true and predicted
    class, and `rates` has a right and a wrong one for each recall and for the specificity.
    """

    units: FloatArray
    confusion: FloatArray
    rates: FloatArray


class Bootstrap:
    """One set of random weights for the samples of `held`, which can score any predictions of them.

    A score is the mean over repeats. Each draw weighs the groups anew and takes one repeat alone,
    so more repeats do not narrow an interval. `widening` widens the intervals by that factor.
    """

    #: More groups than this are merged at random into this many units, which share a weight. That
    #: keeps the expected variance, and makes the time independent of the number of samples.
    resolution = 1000

    def __init__(self, held: HeldOut, widening: float = 1.0, positive: str | None = None) -> None:
        self._positive = positive
        self._present = np.unique(held.labels)
        repeats, count = held.calls.shape
        rng = np.random.RandomState(0)  # numpy never changes this stream, so audits always agree
        self._units = np.arange(count) if held.groups is None else held.groups
        n_groups, shape = int(self._units.max()) + 1, widening**-2
        if n_groups > self.resolution:
            self._units = rng.permutation(n_groups)[self._units] % self.resolution
        n_units, n_cells = int(self._units.max()) + 1, len(self._present) ** 2
        n_rates = len(self._present) + (positive is not None and len(held.classes) > 2)

        each = -(-DRAWS // repeats)

        def imagined(share: float, number: int) -> FloatArray:
            return rng.gamma(shape * share, count / n_groups, (each, number)).T + 1e-100

        def draw() -> _Weights:
            units, cells = rng.gamma(shape, 1, (each, n_units)).T, imagined(2 / n_cells, n_cells)
            rates = np.array([imagined(0.5, 2) for _ in range(n_rates)])
            return _Weights(*map(np.ascontiguousarray, (units, cells, rates)))

        self._weights = [draw() for _ in range(repeats)]
        self._plain = _Weights(
            np.ones((n_units, 1)), np.zeros((n_cells, 1)), np.zeros((n_rates, 2, 1))
        )

    def scores(self, held: HeldOut, with_auc: bool = True) -> dict[str, Any]:
        """Return each score under its name, and its interval under the name plus `_interval`."""
        result: dict[str, Any] = {}
        for (name, *of_class), (point, draws) in self._draws(held, self._weights, with_auc).items():
            for key, entry in (name, point), (f"{name}_interval", interval(point, draws)):
                result[key] = {**result.get(key, {}), of_class[0]: entry} if of_class else entry
        return result

    def across_batches(self, held: HeldOut) -> dict[str, Any] | None:
        """Return the pooled scores, if `scores` compares only within batches."""
        if held.strata is None:
            return None
        scores = self.scores(replace(held, strata=None, batches=None))
        return {key: scores[key] for key in scores if key.startswith(("mcc", "auc", "balanced"))}

    def difference(self, first: HeldOut, second: HeldOut, comparisons: int = 1) -> dict[str, Any]:
        """Return the first's MCC and AUC minus the second's, with paired intervals.

        Both get the same weights for the real samples, but their own for the imagined ones.
        Otherwise a single sample on which they disagree would count as a clear difference.
        The intervals are corrected for this many `comparisons`.
        """
        others = [w._replace(confusion=np.roll(w.confusion, 1, axis=1)) for w in self._weights]
        ours, theirs = self._draws(first, self._weights), self._draws(second, others)
        result: dict[str, Any] = {}
        for name in "mcc", "auc":
            point, draws = ours[name,][0] - theirs[name,][0], ours[name,][1] - theirs[name,][1]
            result |= {name: point, f"{name}_interval": interval(point, draws, comparisons)}
        return result

    def totals(self, values: FloatArray) -> FloatArray:
        """Return each draw's weighted sum of `values`, which is repeats by samples."""
        by_unit = (np.bincount(self._units, row) for row in values)
        return np.concatenate([u @ w.units for u, w in zip(by_unit, self._weights, strict=True)])

    def draws(self, held: HeldOut) -> dict[tuple[str, ...], tuple[float, FloatArray]]:
        """Return the estimate and the draws of each score but the AUC, for scores made of them."""
        return self._draws(held, self._weights, with_auc=False)

    def _draws(
        self, held: HeldOut, weights: Sequence[_Weights], with_auc: bool = True
    ) -> dict[tuple[str, ...], tuple[float, FloatArray]]:
        points = [self._measure(held, r, self._plain, with_auc) for r in range(len(weights))]
        draws = [self._measure(held, r, drawn, with_auc) for r, drawn in enumerate(weights)]
        return {
            key: (float(np.mean([p[key] for p in points])), np.concatenate([d[key] for d in draws]))
            for key in points[0]
        }

    def _measure(
        self, held: HeldOut, repeat: int, weights: _Weights, with_auc: bool
    ) -> dict[tuple[str, ...], FloatArray]:
        """Return every score of one repeat, under each draw of `weights`."""
        n, present, positive = len(held.classes), self._present, self._positive
        batches = next(b for b in (held.strata, held.batches, 0 * held.labels) if b is not None)
        cells = (batches * n + held.labels) * n + held.calls[repeat]
        kept = held.scored[repeat]
        strata = _totals(cells[kept], (batches.max() + 1) * n * n, self._units[kept], weights.units)
        strata = strata.T.reshape(strata.shape[1], -1, n, n)
        real, prior = strata.sum(axis=1), np.zeros((len(strata), n, n))
        if held.strata is not None and len(present) > 1:
            real = (strata * _evened(held.labels, batches, n)[:, :, None]).sum(axis=1)
        prior[:, present[:, None], present] = weights.confusion.T.reshape(
            len(prior), len(present), -1
        )
        totals, both = real.sum(axis=2), real + prior

        def rate(number: int, hits: FloatArray, total: FloatArray) -> FloatArray:
            right, wrong = weights.rates[number]
            return np.asarray((hits + right) / np.maximum(total + right + wrong, _TINY))

        scores: dict[tuple[str, ...], FloatArray] = {}
        if len(present) > 1:
            scores["mcc",] = mcc(both)
            recalls = both[:, present, present] / both.sum(axis=2)[:, present].clip(_TINY)
            scores["balanced_accuracy",] = recalls.mean(axis=1)
        if len(present) > 1 and with_auc:
            scores["auc",] = self._auc(held, repeat, weights)
        for place, k in enumerate(present):
            scores["recall", held.classes[k]] = rate(place, real[:, k, k], totals[:, k])
        if positive is not None:
            others = np.array(held.classes) != positive
            if ("recall", positive) in scores:
                scores["sensitivity",] = scores["recall", positive]
            if others[present].any() and n == 2:
                scores["specificity",] = scores["recall", held.classes[others.argmax()]]
            elif others[present].any():
                cleared = real[:, others][:, :, others].sum(axis=(1, 2))
                scores["specificity",] = rate(-1, cleared, totals[:, others].sum(axis=1))
        if held.batches is None and held.strata is None:
            return scores
        within = mcc(np.hstack([strata, prior[:, None]]), strata=True)
        if held.batches is not None:
            scores["mcc_within_batches",] = within
        if held.strata is not None and len(present) > 1:
            scores["mcc",] = within
        return scores

    def _auc(self, held: HeldOut, repeat: int, weights: _Weights) -> FloatArray:
        present, kept = self._present, held.scored[repeat]
        labels, ranking = held.labels[kept], held.ranking[repeat, kept]
        if weights is self._plain:
            return np.array([held.auc(repeat)])
        imagined = np.full(len(present) ** 2, -1)  # They are a stratum of their own.
        # Each class's imagined samples rank as its median member.
        medians = np.array([np.median(held.ranking[repeat, held.labels == k], 0) for k in present])
        return _weighted_auc(
            np.concatenate([labels, present.repeat(len(present))]),
            np.vstack([ranking, *[medians] * len(present)]),
            np.concatenate([self._units[kept], len(weights.units) + np.arange(len(present) ** 2)]),
            np.vstack([weights.units, weights.confusion]),
            2 * self.resolution,
            None if held.strata is None else np.concatenate([held.strata[kept], imagined]),
        )


def interval(point: float, draws: FloatArray, comparisons: int = 1) -> list[float]:
    """Return the central 95% of the draws, stretched to include the point estimate.

    Several `comparisons` share the 5% outside (Bonferroni), so their intervals hold together.
    """
    tail = 0.025 / comparisons
    low, high = np.quantile(draws, [tail, 1 - tail]).tolist()
    return [min(low, point), max(high, point)]
