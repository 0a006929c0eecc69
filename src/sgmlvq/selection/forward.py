"""Forward selection: add the feature with the most gain for its penalty factor, one at a time.

The gain is the class separation that a feature adds to the panel's, under the noise λ that the
regulariser stands for. It has a closed form, which scores every candidate at once.
"""

import numpy as np
from scipy.special import log_ndtr

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.gmlvq import LEAST_NOISE
from sgmlvq.core.state import FloatArray, Samples
from sgmlvq.selection.path import Problem, Selection

#: Each step costs more than the last, and beyond this many the screen's order is as good.
MOST_STEPS = 64
#: The ridge of the covariances in units of λ. More would favour copies of one marker.
RIDGE = 0.25


def describe_forward(options: FitOptions) -> str:
    """Return the methods paragraph's sentence."""
    return (
        "A panel of each size was selected by forward selection on the regularised Mahalanobis "
        "distance between the classes, without the l0 penalty of Kaden et al."
    )


class _Separation:
    """How far apart the classes lie, pair by pair, on a panel and with one feature more."""

    def __init__(self, samples: Samples, regularization: float) -> None:
        self._samples = samples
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
            variances = variances - np.einsum("kj,kj->j", known, known)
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
    separation = _Separation(problem.samples, problem.hyperparameters.regularization)
    factors = np.maximum(constraints.penalty_factors(), 1e-300)
    equal = required.all() or np.ptp(factors[~required]) == 0

    def merits(panel: list[int]) -> FloatArray:
        """Return each feature's gain for its penalty factor; minus infinity if it cannot enter."""
        (reached, added), addable = separation.given(panel), constraints.addable(panel)
        gain = separation.gains(reached, added)
        if not equal:  # cheap noise must not precede an expensive marker, so chance hardly counts
            real = added * (added > separation.chance)
            gain = separation.gains(reached, real) + 1e-6 * gain
        return np.where(addable, np.where(addable, gain, 0) / factors, -np.inf)

    panel: list[int] = np.flatnonzero(required).tolist()
    panels = [np.array(panel)] if panel else []
    largest = min(problem.sizes[-1], len(panel) + MOST_STEPS)
    while len(panel) < largest and constraints.addable(panel).any():
        panel.append(int(merits(panel).argmax()))
        panels.append(np.sort(panel))
    return Selection(panels)
