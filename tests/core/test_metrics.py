import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, confusion_matrix, matthews_corrcoef

from sgmlvq.core.equations import brier_skill, confusion, mcc


@pytest.mark.parametrize("n_classes", [2, 3, 7])
@pytest.mark.parametrize("weighted", [False, True])
def test_confusion_and_mcc_equal_scikit_learn_s(n_classes, weighted):
    rng = np.random.default_rng(n_classes)
    labels = np.arange(60) % n_classes
    predicted = np.where(rng.random((4, 60)) < 0.5, labels, rng.integers(n_classes, size=(4, 60)))
    predicted[0], predicted[1] = labels, 0  # perfect, and undefined
    weights = rng.uniform(0.1, 2, 60) if weighted else None
    matrices = confusion(labels, predicted, n_classes, weights)
    for matrix, score, row in zip(matrices, mcc(matrices), predicted, strict=True):
        np.testing.assert_allclose(matrix, confusion_matrix(labels, row, sample_weight=weights))
        expected = matthews_corrcoef(labels, row, sample_weight=weights)
        assert score == pytest.approx(expected, abs=1e-7)


def test_agreement_between_strata_counts_for_nothing():
    by_batch = np.array([[[81.0, 9], [9, 1]], [[1, 9], [9, 81]]])
    assert mcc(by_batch.sum(axis=0)) == pytest.approx(0.64)
    assert mcc(by_batch, strata=True) == pytest.approx(0)


def test_brier_skill_compares_with_guessing_the_class_shares():
    rng = np.random.default_rng(0)
    labels, stated, weights = (rng.random(50) < 0.2).astype(int), rng.random(50), rng.random(50)
    guess = np.full(50, np.average(labels, weights=weights))
    ours, guessing = (brier_score_loss(labels, p, sample_weight=weights) for p in (stated, guess))
    found = brier_skill(labels, np.column_stack([1 - stated, stated]), weights)
    assert found == pytest.approx(1 - ours / guessing)
