import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from sgmlvq.core.initialisation import logistic_model
from sgmlvq.core.logistic import logistic_weights
from sgmlvq.core.state import Samples, blank_values, class_distances


def test_the_start_has_the_direction_and_the_boundary_of_scikit_learns_regressions():
    rng = np.random.default_rng(0)
    X, weights = (rng.random((300, 4)) < 0.1).astype(float), rng.uniform(0.5, 2, 300)
    y = (rng.random(300) < 0.15 + 0.6 * X[:, :2].max(axis=1)).astype(int)
    values = blank_values(4, 300)
    values[:, :300] = X.T
    samples = Samples.of(values, np.arange(5), y, weights)
    intercept, found = logistic_weights(samples, np.arange(4), 0.02)

    ridge = LogisticRegression(C=1 / (0.02 * weights.sum()), tol=1e-8).fit(X, y, weights)
    scores = X @ ridge.coef_.T
    rescaled = LogisticRegression(C=1e9, tol=1e-8).fit(scores, y, weights)
    assert intercept + X @ found == pytest.approx(rescaled.decision_function(scores), abs=0.05)

    model = logistic_model(samples, np.arange(4), 0.02, 0)
    nearest = class_distances(X @ model.mapping.T, model.prototypes, model.classes).argmin(axis=1)
    assert nearest.tolist() == rescaled.predict(scores).tolist()
