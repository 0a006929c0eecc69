import numpy as np
import pytest
from scipy.stats import f_oneway

from sgmlvq.stats.significance import dummies, explained


def test_what_a_factor_explains_is_an_analysis_of_variance():
    factor = np.arange(18) % 3
    values = np.random.default_rng(0).normal(size=18) + 0.7 * factor
    theirs = f_oneway(*(values[factor == level] for level in range(3)))
    share, p_value = explained(values, np.ones((18, 1)), dummies(factor))
    assert p_value == pytest.approx(theirs.pvalue)
    assert share == pytest.approx(2 * theirs.statistic / (2 * theirs.statistic + 15))
