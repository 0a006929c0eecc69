"""Panels of rising size, and the two greedy ways to find them: forward and backward."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import combinations, takewhile
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from sgmlvq.core.gmlvq import EXACT, LEAST_NOISE, Hyperparameters, fit_diagonal, fit_gmlvq, train_on
from sgmlvq.core.state import Array, FloatArray, Parameters, Samples
from sgmlvq.model.data import NothingUsableError
from sgmlvq.model.smooth_l0 import Constraints, History, Trace
from sgmlvq.options import FitOptions


@dataclass(frozen=True)
class Problem:
    """Training samples whose features are in the screen's order, and what a panel must obey."""

    samples: Samples
    constraints: Constraints
    hyperparameters: Hyperparameters
    options: FitOptions
    seed: int
    #: The sizes that are wanted, as far as there are features. A selector may stop beyond them.
    sizes: range
    #: Returns training and validation rows of `samples`, which keep each group whole.
    split: Callable[[], tuple[Array, Array]]
    #: For each table of ratios, the direction in which dilution moves the columns of `samples`.
    dilutions: FloatArray


@dataclass(frozen=True)
class Selection:
    """Panels of rising sizes, each with its features' numbers in the samples.

    Every panel holds the required features, and the first keeps to the budget. A size that has an
    entry in `models` is not trained again. `run` is the course of an l0 penalty.
    """

    panels: list[Array]
    models: dict[int, Parameters] = field(default_factory=dict)
    run: tuple[History, Trace] | None = None


class Selector(NamedTuple):
    """A way to find panels.

    Attributes
    ----------
    name : its key in `SELECTORS`.
    describe : returns a sentence or two for a methods paragraph.
    """

    name: str
    select: Callable[[Problem], Selection]
    describe: Callable[[FitOptions], str]


class SelectionPath:
    """Panels of rising size, up to all that the budget allows.

    The selector searches the first `n_searched` features. Panels beyond its largest are filled up
    in the screen's order.
    """

    def __init__(self, selector: Selector, problem: Problem, n_searched: int) -> None:
        self.problem, samples, constraints = problem, problem.samples, problem.constraints
        searched = replace(
            problem,
            samples=samples.head(n_searched),
            constraints=constraints.subset(slice(n_searched)),
            dilutions=problem.dilutions[:, : samples.starts[: n_searched + 1][-1]],
        )
        self.selector, self.n_searched = selector, searched.samples.n_features
        self.selection = selector.select(searched)
        required = np.flatnonzero(constraints.required)
        if not all(np.isin(required, panel).all() for panel in self.selection.panels):
            raise ValueError(f"A panel of the selector {selector.name} lacks a required feature.")
        affordable = takewhile(constraints.affordable, self.selection.panels)
        self._panels = {len(panel): panel for panel in affordable}
        self._largest = largest = self._panels[max(self._panels)]
        rest = np.setdiff1d(np.arange(samples.n_features), largest)
        spent = constraints.costs[largest].sum() + np.cumsum(constraints.costs[rest])
        # Filling up could leave a marker without another to form a ratio with.
        self._rest = rest[constraints.within_budget(spent) & (not len(problem.dilutions))]

    def nearest(self, size: int) -> int:
        """Return the largest size up to `size` that the path has, or else its smallest."""
        if size > len(self._largest):
            return min(size, len(self._largest) + len(self._rest))
        return max((own for own in self._panels if own <= size), default=min(self._panels))

    def panel(self, size: int) -> Array:
        """Return the features of the panel whose size is nearest to `size`."""
        if (size := self.nearest(size)) in self._panels:
            return self._panels[size]
        return np.concatenate([self._largest, self._rest[: size - len(self._largest)]])

    def model(self, size: int, tolerance: float = EXACT) -> Parameters:
        """Train a model on that panel, unless the selector brought one."""
        problem, panel = self.problem, self.panel(size)
        brought = self.selection.models.get(len(panel))
        if brought is not None and np.array_equal(brought.features, panel):
            return brought
        return fit_gmlvq(problem.samples, panel, problem.hyperparameters, problem.seed, tolerance)


# Forward selection: add the feature with the most gain for its penalty factor, one at a time.
# The gain is the class separation that a feature adds to the panel's, under the noise λ that the
# regulariser stands for. It has a closed form, which scores every candidate at once.


#: Each step costs more than the last, and beyond this many the screen's order is as good.
MOST_STEPS = 64
#: The ridge of the covariances in units of λ. A larger one would favour copies of a marker.
RIDGE = 0.25
#: Ratios are judged as if each sample were diluted at random, with this variance in logarithms.
_DILUTION = 1e4


def describe_forward(options: FitOptions) -> str:
    """Return the methods paragraph's sentence."""
    return (
        "A panel of each size was selected by forward selection on the regularised Mahalanobis "
        "distance between the classes, without the l0 penalty of Kaden et al."
    ) + options.ratios * (
        " That distance counted only the log ratios between a panel's markers. Each panel was then "
        "preprocessed again, relative to its own markers instead of the whole table, and the "
        "weights of their logarithms were constrained to sum to zero."
    )


class _Separation:
    """How far apart the classes lie, pair by pair, on a panel and with one feature more."""

    def __init__(self, samples: Samples, regularization: float, dilutions: FloatArray) -> None:
        self._samples, self._noise = samples, np.sqrt(_DILUTION) * dilutions
        members = samples.class_weights().astype(np.float64)
        shares = members.sum(axis=1)
        means = samples.values @ (members.T / shares)
        self._values = samples.values - means[:, samples.labels]
        self._weighted = self._values * samples.weights
        self._ridge = max(RIDGE * regularization, LEAST_NOISE)
        self._variances = np.einsum("ji,ji->j", self._weighted, self._values) + self._ridge
        first, second = np.triu_indices(samples.n_classes, 1)
        self._contrasts = means[:, first] - means[:, second]
        self._pair_weights = np.sqrt(shares[first] * shares[second])
        # The largest separation that noise gives among this many columns.
        variances = np.square(members).sum(axis=1) / np.square(shares)
        noise = 2 * np.log(samples.n_features + 1) * (variances[first] + variances[second])
        self.chance = np.diff(samples.starts)[:, None] * noise / (1 + self._ridge)
        self._wide = np.flatnonzero(np.diff(samples.starts) > 1)
        self._rows: dict[int, FloatArray] = {}

    def _covariances(self, feature: int) -> FloatArray:
        if feature not in self._rows:
            first, last = self._samples.starts[feature : feature + 2]
            rows = self._weighted[first:last] @ self._values.T
            rows += self._noise[:, first:last].T @ self._noise
            rows[:, first:last] += self._ridge * np.eye(last - first)
            self._rows[feature] = rows
        return self._rows[feature]

    def given(self, panel: list[int]) -> tuple[FloatArray, FloatArray]:
        """Return the panel's separation of each pair of classes, and what each feature adds."""
        starts, contrasts, variances = self._samples.starts, self._contrasts, self._variances
        known, reached = np.empty((0, len(variances))), np.zeros(contrasts.shape[1])
        if panel:  # regress the panel out of every other column
            columns, _ = self._samples.columns_of(np.array(panel))
            rows = np.concatenate([self._covariances(feature) for feature in panel])
            whiten = np.linalg.inv(np.linalg.cholesky(rows[:, columns]))
            known, apart = whiten @ rows, whiten @ contrasts[columns]
            reached = np.square(apart).sum(axis=0)
            contrasts = contrasts - known.T @ apart
            # A table's first marker is judged undiluted, since its partner is still to come.
            noise = self._noise[self._noise[:, columns].any(axis=1)]
            variances = variances + np.square(noise).sum(axis=0)
            variances -= np.einsum("kj,kj->j", known, known)
        added = (np.square(contrasts) / np.maximum(variances, 1e-9)[:, None])[starts[:-1]]
        for feature in set(self._wide.tolist()).difference(panel):
            own = slice(starts[feature], starts[feature + 1])
            block = self._covariances(feature)[:, own] - known[:, own].T @ known[:, own]
            added[feature] = np.sum(contrasts[own] * np.linalg.solve(block, contrasts[own]), axis=0)
        return reached, added

    def gains(self, reached: FloatArray, added: FloatArray) -> FloatArray:
        """Return how far each feature's added separation lowers the error, up to one factor."""
        # Two classes at squared Mahalanobis distance D are confused at the rate Φ(-√D / 2). The
        # ridge shrinks D, which the factor undoes. Logarithms avoid underflow where D is large.
        factor = (1 + 2 * self._ridge) / 4
        before = log_ndtr(-np.sqrt(factor * reached))
        after = log_ndtr(-np.sqrt(factor * (reached + added)))
        errors = self._pair_weights * np.exp(before - before.max())
        return np.asarray(-np.expm1(after - before) @ errors)


def select_forward(problem: Problem) -> Selection:
    """Return panels of rising size, from the required features on, while any can be added."""
    constraints, required = problem.constraints, problem.constraints.required
    separation = _Separation(
        problem.samples, problem.hyperparameters.regularization, problem.dilutions
    )
    factors = np.maximum(constraints.penalty_factors(), 1e-300)
    equal = required.all() or np.ptp(factors[~required]) == 0

    members = np.add.reduceat(problem.dilutions > 0, problem.samples.starts[:-1], 1, np.intp)

    def merits(panel: list[int], addable: Array) -> FloatArray:
        """Return each feature's gain for its penalty factor; minus infinity if it cannot enter."""
        reached, added = separation.given(panel)
        gain = separation.gains(reached, added)
        if not equal:  # cheap noise must not precede an expensive marker, so chance hardly counts
            real = added * (added > separation.chance)
            gain = separation.gains(reached, real) + 1e-6 * gain
        return np.where(addable, np.where(addable, gain, 0) / factors, -np.inf)

    panel: list[int] = np.flatnonzero(required).tolist()
    largest, panels = min(problem.sizes[-1], len(panel) + MOST_STEPS), []
    while True:
        if panel and (members[:, panel].sum(axis=1) != 1).all():
            panels.append(np.sort(panel))
        addable = _addable(constraints, panel, members)
        if not addable.any() or (len(panel) >= largest and panels):
            break
        panel.append(int(merits(panel, addable).argmax()))
    if not panels:
        raise NothingUsableError
    return Selection(panels)


def _addable(constraints: Constraints, panel: list[int], members: Array) -> Array:
    """Return a mask of the features that may come next, so that every ratio gets two markers.

    `members` has, for each table of ratios, the number of its columns in each feature.
    """
    addable, costs = constraints.addable(panel), constraints.costs
    for own in members:
        if own[panel].sum() == 1:
            return np.asarray(addable & (own > 0))
        if not own[panel].any():
            least, next_least = np.sort([*costs[own > 0], np.inf, np.inf])[:2]
            pair = costs + np.where(costs == least, next_least, least)
            addable &= (own != 1) | (
                constraints.within_budget(costs[panel].sum() + pair) & (pair < np.inf)
            )
    return addable


# Backward elimination: drop the features with the least relevance for their penalty factor.
# It suits several prototypes a class, where a feature may be useless alone. The metric is diagonal,
# which has few enough parameters to find such features among many.


#: Relevance is a poor guide to a very small panel, so all subsets of the last few are tried.
TRIED = 5


def describe_backward(options: FitOptions) -> str:
    """Return the methods paragraph's sentence."""
    return (
        "A panel of each size was selected by backward elimination of the features least relevant "
        f"to GMLVQ with a diagonal metric, trying every subset of the last {TRIED}, without the l0 "
        "penalty of Kaden et al."
    )


def select_backward(problem: Problem) -> Selection:
    """Drop a quarter of the features at a time, and try every subset of the last few."""
    samples, constraints = problem.samples, problem.constraints
    factors = constraints.without_cheap_noise(samples).penalty_factors()
    n_required = int(constraints.required.sum())
    everything = np.arange(samples.n_features)
    loss, model = fit_diagonal(samples, everything, problem.hyperparameters, problem.seed)
    panels = [everything]
    while (size := len(model.features)) > n_required + TRIED:
        order, target = _by_merit(model, factors), max(n_required + TRIED, size * 3 // 4)
        panels += [np.sort(order[:between]) for between in range(size - 1, target - 1, -1)]
        kept = model.keep(np.isin(model.features, panels[-1]))
        loss, model = train_on(samples, kept, problem.hyperparameters.regularization)
    for count in range(1, len(model.features) - max(1, n_required) + 1):
        panels.append(_best_subset(problem, model.features, loss, count, factors))
    return Selection(panels[::-1])


def _best_subset(
    problem: Problem, features: Array, loss: float, count: int, factors: FloatArray
) -> Array:
    """Return `features`, whose objective is `loss`, without the `count` that are worth least."""
    leaving = np.array(list(combinations(features[factors[features] > 0], count)))
    subsets = [np.setdiff1d(features, gone) for gone in leaving]
    values = np.array(
        [
            fit_diagonal(problem.samples, subset, problem.hyperparameters, problem.seed)[0]
            for subset in subsets
        ]
    )
    # Losses below one sample's share are ties, of which the most expensive features leave.
    losses = values - min(loss, values.min()) + 1 / problem.samples.count
    return subsets[int(np.argmin(losses / factors[leaving].sum(axis=1)))]


def _by_merit(model: Parameters, factors: FloatArray) -> Array:
    """Return the model's features, the one to keep longest first."""
    own = factors[model.features]
    merit = np.divide(model.relevances(), own, out=np.full(len(own), np.inf), where=own > 0)
    return model.features[np.argsort(-merit, kind="stable")]
