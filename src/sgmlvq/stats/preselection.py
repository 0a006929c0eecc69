"""The sign that a filter by p-value leaves: the features' evidence piles up just above a cut."""

import numpy as np
from scipy import stats

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.stats.codes import means_by

_FEWEST_FEATURES = 10
#: No filter is laxer than this p-value, even after another test has blurred it.
_LAXEST = 0.08
#: Luck gives no feature a p-value below this, so such a filter would hardly flatter a score.
_BEYOND_LUCK = 1e-9
#: Among filtered features, at least half lie within this factor of the cut.
_PILE = 1.25


def filtered_at(values: FloatArray, labels: Array) -> float | None:
    """Return the p-value at which the features seem to have been filtered, or None.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_features)
        Raw measurements. What is not finite is ignored.
    labels : ndarray of shape (n_samples,)
        Class numbers.
    """
    values = np.where(np.abs(values) < 1e100, values, np.nan)
    # A cut is sharp only on the scale on which the filter was run.
    logs = np.where(np.fmin.reduce(values) > 0, np.log(np.where(values > 0, values, 1)), values)
    scales = np.where(np.isnan(values), np.nan, logs), values
    return next(filter(None, (_cut(scale, labels) for scale in scales)), None)


def _cut(values: FloatArray, labels: Array) -> float | None:
    means, counts = means_by(values, labels)
    residuals, totals = np.nan_to_num(values - means[labels]), counts.sum(axis=0)
    squares = np.square(residuals).sum(axis=0)
    usable = (counts > 1).all(axis=0) & (squares > 0)
    if usable.sum() < _FEWEST_FEATURES:
        return None
    means, counts, totals = means[:, usable], counts[:, usable], totals[usable]
    effects = (means - (means * counts).sum(axis=0) / totals) * np.sqrt(counts)
    variances = squares[usable] / (totals - len(means))
    # For two classes this is |t|. For more, it also varies by about 1 from study to study.
    evidence = np.sqrt(np.square(effects).sum(axis=0) / variances)
    cut, middle, top = np.quantile(evidence, [0.05, 0.5, 0.95])
    between = len(means) - 1
    p_value = stats.f.sf(cut**2 / between, between, np.median(totals) - len(means))
    # Equally strong true markers pile up too, but no more tightly than their correlation allows.
    units = residuals[:, usable] / np.sqrt(squares[usable])
    directions = effects / np.linalg.norm(effects, axis=0).clip(1e-300)
    correlation = np.square(units @ directions.T).sum() / len(evidence) ** 2
    spread = stats.norm.isf(0.05) * np.sqrt(max(1 - correlation, 0))
    # A few of them may lie closer by chance, so this allows about two and a half standard errors.
    spread *= max(1 - 3.3 / np.sqrt(len(evidence)), 0.2)
    # Nor is their pile lopsided, as the tail of a distribution is.
    is_tail = top - middle > (1.2 + 30 / len(evidence)) * (middle - cut) and len(evidence) >= 30
    is_piled = middle < _PILE * cut and (middle - cut < spread or is_tail)
    return float(p_value) if _BEYOND_LUCK < p_value < _LAXEST and is_piled else None
