import numpy as np
import pytest
from scipy.special import softmax

from sgmlvq.model.calibration import fit_temperature, probabilities


@pytest.mark.parametrize("temperature", [0.02, 0.5, 20])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_true_temperature_is_recovered(temperature, n_classes):
    rng = np.random.default_rng(0)
    distances = rng.exponential(2 * temperature, (20_000, n_classes))
    truth = softmax(-distances / temperature, axis=1)
    labels = rng.multinomial(1, truth).argmax(axis=1)
    np.testing.assert_allclose(probabilities(distances, temperature), truth)
    found = fit_temperature(distances, labels, np.ones(len(labels)))
    assert found == pytest.approx(temperature, rel=0.05)


def test_a_flawless_model_keeps_some_doubt_and_a_useless_one_has_no_opinion():
    labels, weights = np.arange(18) % 2, np.ones(18)
    distances = 1.0 - np.eye(2)[labels]
    flawless = probabilities(distances, fit_temperature(distances, labels, weights))
    assert flawless[0, 0] == pytest.approx(19 / 20, abs=1e-3)
    useless = probabilities(distances, fit_temperature(distances, 1 - labels, weights))
    assert useless[0, 0] == pytest.approx(0.5, abs=1e-3)
    assert fit_temperature(0 * distances, labels, weights) > 0
