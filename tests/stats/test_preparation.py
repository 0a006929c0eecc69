import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer

from sgmlvq.stats.preparation import corrected_with_class, filled_by_class, oversampled


def interpolated(rng, values):
    """Return 60 controls and 15 cases, and 45 more cases on the lines between near ones."""
    cases = values[60:]
    start = rng.integers(15, size=45)
    end = cdist(cases, cases).argsort(axis=1)[start, rng.integers(1, 6, 45)]
    made = cases[start] + rng.random((45, 1)) * (cases[end] - cases[start])
    return np.vstack([values, made]), np.arange(120) // 60


@pytest.mark.parametrize(("width", "decimals"), [(8, 12), (8, 3), (40, 1), (3000, 2)])
def test_rows_between_others_are_found(width, decimals):
    rng = np.random.default_rng(0)
    values, labels = interpolated(rng, rng.normal(size=(75, width)))
    found = oversampled(values.round(decimals), labels)
    assert (found.label, found.copies) == (1, False)
    assert 15 <= found.rows <= 45
    assert oversampled(values[:75].round(decimals), labels[:75]) is None


def linear_qpcr(rng, count, width):
    """Return values that span orders of magnitude, and all follow a sample's amount of RNA."""
    cycles = rng.uniform(17, 31, width) + rng.normal(0, 1.4, (count, 1))
    return 2 ** -rng.normal(cycles, 0.25).round(2)


@pytest.mark.slow
@pytest.mark.parametrize("width", [7, 12])
def test_linear_qpcr_values_are_oversampled_only_if_they_are(width):
    rng, labels = np.random.default_rng(7), np.arange(80) % 2
    assert not any(oversampled(linear_qpcr(rng, 80, width), labels) for _ in range(40))
    assert oversampled(*interpolated(rng, linear_qpcr(rng, 75, width))).label == 1


def test_copies_count_only_if_one_class_has_them():
    values, labels = np.random.default_rng(1).normal(size=(75, 10)), np.arange(75) // 60
    values[::4, 0] = np.nan
    rows = np.concatenate([np.arange(75), np.tile(np.arange(60, 75), 3)])
    found = oversampled(values[rows], labels[rows])
    assert (found.label, found.rows, found.copies) == (1, 45, True)
    assert oversampled(np.tile(values, (2, 1)), np.tile(labels, 2)) is None


def test_scores_that_repeat_by_nature_are_no_copies():
    rng, labels = np.random.default_rng(2), np.arange(600) // 300
    values = rng.poisson(np.where(labels, 5, 0.2)[:, None], (600, 8)).astype(float)
    assert oversampled(values, labels) is None


def test_a_column_that_follows_from_others_makes_no_lines():
    rng, labels = np.random.default_rng(3), np.arange(500) // 350
    age, height, weight = rng.normal([60, 170, 75], [10, 8, 12], (500, 3)).round().T
    blood = labels * rng.integers(500, size=500)
    values = np.column_stack([age, height, weight, weight / height**2, blood])
    assert oversampled(values, labels) is None


def clinic():
    """Return whole numbers, of which column 2 is often missing, and more so in class 1."""
    rng, labels = np.random.default_rng(4), np.arange(400) // 250
    values = (rng.lognormal(4.5, 0.4, (400, 6)) + 20 * labels[:, None]).round()
    values[rng.random(400) < 0.2 + 0.2 * labels, 2] = np.nan
    return values, labels


@pytest.mark.parametrize("centre", [np.nanmean, np.nanmedian])
def test_one_column_that_was_filled_by_class_is_found(centre):
    values, labels = clinic()
    fillings = np.array([centre(values[labels == k, 2]) for k in (0, 1)]).round(1)
    values = np.where(np.isnan(values), fillings[labels, None], values)
    found = filled_by_class(values, labels)
    assert (found.columns, found.value) == ((2,), fillings[found.label])
    assert found.rows == np.sum(values[labels == found.label, 2] == found.value)


@pytest.mark.parametrize(
    "filling", [np.nanmean, np.nanmedian, np.nanmin, lambda _: 0, lambda _: -np.inf]
)
def test_a_filling_that_knew_no_class_is_no_finding(filling):
    values, labels = clinic()
    values[np.isnan(values)] = filling(values[:, 2])
    assert filled_by_class(values, labels) is None
    assert oversampled(values, labels) is None


def test_readings_that_heap_at_round_numbers_are_no_filling():
    rng, labels = np.random.default_rng(5), np.arange(2000) % 2
    pressure = rng.normal(120 + 30 * labels, 12)
    heaped = np.where(rng.random(2000) < 0.6, pressure.round(-1), pressure.round())
    assert filled_by_class(heaped[:, None], labels) is None


def plates(cases):
    """Return noise on two plates of 30, with so many cases on each."""
    rng, batches = np.random.default_rng(6), np.arange(60) // 30
    labels = (np.arange(60) % 30 < np.array(cases)[batches]).astype(int)
    return rng.normal(size=(60, 200)) + rng.normal(size=(2, 200))[batches], labels, batches


def less_batch(values, batches, *protected):
    design = np.column_stack([batches, np.ones(len(batches)), *protected])
    return values - batches[:, None] * np.linalg.lstsq(design, values)[0][0]


@pytest.mark.parametrize("scale", [np.asarray, np.exp])
def test_only_a_correction_that_knew_the_class_is_found(scale):
    values, labels, batches = plates([5, 25])
    found = corrected_with_class(scale(less_batch(values, batches, labels)), labels, batches)
    assert found.expected == pytest.approx(stats.norm.ppf(0.75) ** 2)
    assert found.observed < found.expected / 2
    for innocent in (values, less_batch(values, batches)):
        assert corrected_with_class(scale(innocent), labels, batches) is None


def test_protecting_the_class_is_harmless_on_balanced_plates():
    values, labels, batches = plates([15, 15])
    assert corrected_with_class(less_batch(values, batches, labels), labels, batches) is None


def test_correlated_real_measurements_draw_no_alarm():
    values, labels = load_breast_cancer(return_X_y=True)
    assert oversampled(values, labels) is None
    assert filled_by_class(values, labels) is None
    for seed in range(30):
        batches = np.random.default_rng(seed).random(len(labels)) < 0.25 + 0.5 * labels
        assert corrected_with_class(values, labels, batches) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(0, 3), (1, 3), (2, 1), (30, 0), (30, 5)])
@pytest.mark.parametrize("value", [0.0, 0.1, np.nan, -np.inf, 1e300])
def test_a_table_without_information_is_no_finding(shape, value):
    values, rows = np.full(shape, value), np.arange(shape[0])
    assert oversampled(values, rows % 2) is None
    assert filled_by_class(values, rows % 2) is None
    for batches in (rows, rows % 2, rows % 3, 0 * rows):
        assert corrected_with_class(values, rows % 2, batches) is None
