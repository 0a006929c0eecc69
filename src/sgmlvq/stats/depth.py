"""The factor that a sample's features share, such as its sequencing depth, and what follows it.

Each function compares samples within their class, so that a marker is never taken for depth.
"""

import numpy as np
import pandas as pd
from scipy import stats

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.stats.codes import means_by

#: The rarest tenth of the features, or at least this many, show the noise of counting.
_FEWEST_RARE = 4
#: Two halves of the features agree on the samples' levels at least this well if they share one.
_AGREEMENT = 0.5
#: The accepted chance of taking any one feature of an assay for a clinical value.
_CHANCE = 0.01
#: Even a feature that is mostly zero has this rank correlation with a depth that it follows.
_RISING = 0.05


def _relative(values: FloatArray, labels: Array) -> tuple[FloatArray, FloatArray]:
    """Return each cell's class mean, and the root of its ratio to that, which tames outliers."""
    means = means_by(values.clip(0), labels)[0][labels]
    return means, np.sqrt(values.clip(0) / np.where(means > 0, means, np.nan))


def _row_means(values: FloatArray) -> FloatArray:
    return np.asarray(pd.DataFrame(values).mean(axis=1))


def share_a_factor(values: FloatArray, labels: Array) -> bool:
    """Whether a sample that is high in one half of the features is high in the other half too.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_features)
        Amounts. NaN is missing.
    labels : ndarray of shape (n_samples,)
        Class numbers.
    """
    roots = _relative(values, labels)[1]
    halves = pd.DataFrame({start: _row_means(roots[:, start::2]) for start in (0, 1)})
    return bool(halves.corr("spearman").iloc[0, 1] > _AGREEMENT)


def _factors(roots: FloatArray) -> FloatArray:
    """Return the root of each sample's factor, as a column."""
    factors = _row_means(roots)[:, None]
    return np.asarray(np.where(factors > 0, factors, np.nan) / np.sqrt(np.nanmean(factors**2)))


def steadier_than_counts(values: FloatArray, labels: Array) -> bool:
    """Whether the values vary less than counts can, or are too seldom less than one.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_features)
        Amounts. NaN is missing.
    labels : ndarray of shape (n_samples,)
        Class numbers.
    """
    means, roots = _relative(values, labels)
    expected = np.where(np.isnan(values), np.nan, means * _factors(roots) ** 2)
    squares = np.nansum(np.square(values - expected), axis=0)
    is_steady = (squares < 0.5 * np.nansum(expected, axis=0)).mean() > 0.1
    # Any noise on top of counting can only add zeros.
    zeros = np.nansum(np.exp(-expected))
    return bool(is_steady or (values < 1).sum() < 0.75 * zeros - 3 * np.sqrt(zeros))


def counting_noise(values: FloatArray, labels: Array) -> tuple[float, float]:
    """Measure how much noisier the rarest features are than the others.

    Counting adds 1 / mean to a feature's squared coefficient of variation, whether or not the
    counts are whole. The noise of other assays is about the same share of every amount.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_features)
        Amounts, of which few are zero. NaN is missing.
    labels : ndarray of shape (n_samples,)
        Class numbers.

    Returns
    -------
    excess : float
        The added noise, as a multiple of what counting adds.
    p_value : float
        Of the Mann-Whitney test for any added noise.
    """
    means, roots = _relative(values, labels)
    factors = _factors(roots)
    # A root has a quarter of that variance, and is less at the mercy of outliers.
    noise = 4 * pd.DataFrame(roots / factors).var().fillna(0)
    rarity = pd.DataFrame(1 / np.where(means > 0, means * factors**2, np.nan)).median().fillna(0)
    rare = rarity.rank(ascending=False, method="first") <= max(_FEWEST_RARE, len(rarity) / 10)
    added = noise[rare].mean() - noise[~rare].mean()
    expected = max(rarity[rare].clip(upper=1).mean() - rarity[~rare].mean(), 1e-300)
    test = stats.mannwhitneyu(noise[rare], noise[~rare], alternative="greater")
    return float(added / expected), float(test.pvalue)


def follow_depth(values: FloatArray, depth: FloatArray, labels: Array) -> bool:
    """Whether the typical column rises with the depth. The arrays are as for `ignore_depth`."""
    correlations = _correlations(values, depth, labels)[0]
    return (
        bool(np.median(correlations[correlations != 0]) > _RISING) if correlations.any() else False
    )


def ignore_depth(
    values: FloatArray, divided: FloatArray, depth: FloatArray, labels: Array, searched: int
) -> Array:
    """Find the columns that do not follow the depth until they are divided by it.

    Parameters
    ----------
    values, divided : ndarray of shape (n_samples, n_features)
        The columns before and after normalising. NaN is missing.
    depth, labels : ndarray of shape (n_samples,)
        The samples' depths, and their class numbers.
    searched : int
        The number of all features, of which these may be only some.

    Returns
    -------
    ndarray of bool, of shape (n_features,)
    """
    after, p_after = _correlations(divided, depth, labels)
    found = p_after < _CHANCE / searched
    before, p_before = _correlations(values[:, found], depth, labels)
    is_flat = 3 * abs(before) < -after[found]
    # A small study cannot show that much. There, only zeros set a noisy gene apart.
    is_unclear = np.minimum(p_before, 1 - p_before) > _CHANCE / 2
    is_flat |= is_unclear & ~(values[:, found] == 0).any(axis=0)
    found[found] = is_flat & (abs(before) < -after[found])
    return np.asarray(found)


def _correlations(
    values: FloatArray, depth: FloatArray, labels: Array
) -> tuple[FloatArray, FloatArray]:
    """Return each column's rank correlation with the depth, and the p-value of a negative one."""
    known = ~np.isnan(values) & ~np.isnan(depth)[:, None]
    centred = []
    for columns in values, depth[:, None]:
        ranks = np.where(known, pd.DataFrame(columns).groupby(labels).rank(pct=True), np.nan)
        centred.append(np.nan_to_num(ranks - means_by(ranks, labels)[0][labels]))
    own, theirs = centred
    lengths = np.sqrt(np.square(own).sum(axis=0) * np.square(theirs).sum(axis=0))
    r = ((own * theirs).sum(axis=0) / np.where(lengths > 1e-9, lengths, np.inf)).clip(-0.999, 0.999)
    freedom = np.maximum(known.sum(axis=0) - labels.max() - 2, 1)
    return r, stats.t.cdf(r * np.sqrt(freedom / (1 - r**2)), freedom)
