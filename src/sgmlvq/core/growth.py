"""Panels for one prototype a class: the l0 path walked upwards, from the empty panel.

As γ falls, the next feature to enter is the one with the most gain for its charge. With one
prototype a class the gain has a closed form: the class separation that a feature adds to the
panel's, under the noise λ that the regulariser stands for. That scores every candidate at once.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import log_ndtr

from sgmlvq.core.prices import Prices
from sgmlvq.core.starting import class_indicators
from sgmlvq.core.state import Array, Floats, Samples

#: Panels up to this size are improved by swaps; in larger ones no single member matters enough.
SWAPPED = 8
#: A swap must beat the member that it replaces by this share, or it would chase noise.
MARGIN = 0.05
#: Keeps the covariance of collinear columns invertible, whatever λ is.
LEAST_RIDGE = 1e-3


class _Separation:
    """How far apart the classes lie, pair by pair, on a panel and with one feature more."""

    def __init__(self, samples: Samples, regularization: float) -> None:
        self._samples = samples
        members = class_indicators(samples).astype(np.float64)
        shares = members.sum(axis=1)
        means = samples.values @ (members.T / shares)
        self._values = samples.values - means[:, samples.labels]
        self._weighted = self._values * samples.weights
        self._ridge = max(regularization, LEAST_RIDGE)
        self._variances = np.einsum("ji,ji->j", self._weighted, self._values) + self._ridge
        first, second = np.triu_indices(samples.n_classes, 1)
        self._contrasts = means[:, first] - means[:, second]
        self._pair_weights = np.sqrt(shares[first] * shares[second])
        # The largest separation that noise gives among this many columns.
        blur = np.square(members).sum(axis=1) / np.square(shares)
        luck = 2 * np.log(samples.n_features + 1) * (blur[first] + blur[second])
        self.chance = np.diff(samples.starts)[:, None] * luck / (1 + self._ridge)
        self._wide = np.flatnonzero(np.diff(samples.starts) > 1)
        self._rows: dict[int, Floats] = {}

    def _covariances(self, feature: int) -> Floats:
        if feature not in self._rows:
            first, last = self._samples.starts[feature : feature + 2]
            rows = self._weighted[first:last] @ self._values.T
            rows[:, first:last] += self._ridge * np.eye(last - first)
            self._rows[feature] = rows
        return self._rows[feature]

    def given(self, panel: list[int]) -> tuple[Floats, Floats]:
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

    def gains(self, reached: Floats, added: Floats) -> Floats:
        """Return how far each feature's added separation lowers the error, up to one factor."""
        # Two classes at squared Mahalanobis distance D are confused at the rate Φ(-√D / 2). The
        # ridge shrinks D, which the factor undoes. Logarithms keep far classes from underflow.
        factor = (1 + 2 * self._ridge) / 4
        before = log_ndtr(-np.sqrt(factor * reached))
        after = log_ndtr(-np.sqrt(factor * (reached + added)))
        errors = self._pair_weights * np.exp(before - before.max())
        return np.asarray(-np.expm1(after - before) @ errors)


def grow(samples: Samples, prices: Prices, regularization: float) -> Iterator[Array]:
    """Yield panels of rising size, starting with the required features, while any can be added."""
    separation, charges = _Separation(samples, regularization), np.maximum(prices.charges(), 1e-300)
    equal = np.ptp(charges[~prices.required]) == 0 if not prices.required.all() else True

    def worth(panel: list[int]) -> Floats:
        """Return the γ at which each feature would enter; minus infinity where it cannot."""
        (reached, added), addable = separation.given(panel), prices.addable(panel)
        gain = separation.gains(reached, added)
        if not equal:  # cheap noise must not come before a dear marker, so chance hardly counts
            real = added * (added > separation.chance)
            gain = separation.gains(reached, real) + 1e-6 * gain
        return np.where(addable, np.where(addable, gain, 0) / charges, -np.inf)

    panel: list[int] = np.flatnonzero(prices.required).tolist()
    fixed = len(panel)
    if panel:
        yield np.array(panel)
    while prices.addable(panel).any():
        panel.append(int(worth(panel).argmax()))
        if len(panel) - fixed <= SWAPPED:
            for member in panel[fixed:-1]:
                rest = [feature for feature in panel if feature != member]
                values = worth(rest)
                if values.max() > (1 + MARGIN) * values[member]:
                    panel = [*rest, int(values.argmax())]
        yield np.sort(panel)
