from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from support import nested_study, planted

from sgmlvq.stats.significance import kruskal_wallis


def panel_of(root, table, **options):
    nested_study(root, table, folds=2, nested={"baselines": "none", **options})
    return pd.read_csv(root / "panel.csv", index_col="feature")


@pytest.mark.slow
def test_marker_statistics_are_those_of_scipy_and_scikit_learn(tmp_path):
    table = planted(80, 30, shift=1.5)
    table.values[:, 1] *= -1
    table.values[:9, 0] = np.nan
    panel = panel_of(tmp_path, table, max_features=2, positive="case")
    cases, controls = table.values[1::2], table.values[::2]
    tests = stats.kruskal(cases, controls, nan_policy="omit")
    assert panel.direction.to_dict() == {"f0": "higher in case", "f1": "lower in case"}
    for column, name in enumerate(["f0", "f1"]):
        row, known = panel.loc[name], ~np.isnan(table.values[:, column])
        area = roc_auc_score(np.arange(80)[known] % 2, table.values[known, column])
        assert row.auc == pytest.approx(max(area, 1 - area))
        assert row.median_case == pytest.approx(np.nanmedian(cases[:, column]))
        assert row.median_control == pytest.approx(np.nanmedian(controls[:, column]))
        assert row.q_value == pytest.approx(stats.false_discovery_control(tests.pvalue)[column])


def test_replicates_do_not_shrink_a_q_value(tmp_path):
    once, rows = planted(30, 3, shift=1.5), np.arange(30).repeat(3)
    thrice = replace(
        once.take(rows), samples=tuple(map(str, range(90))), groups=tuple(map(str, rows))
    )
    found = [panel_of(tmp_path, table, max_features=3).q_value["f0"] for table in (once, thrice)]
    assert found[0] == pytest.approx(found[1])


def test_a_category_is_described_by_its_most_telling_level(tmp_path):
    table = planted(60, 1, levels={"f0": ("current", "former", "never")})
    table.values[:, 0] = np.tile([1, 0, 2, 0, 2, 0, 1, 0, 2, 2], 6)
    row = panel_of(tmp_path, table).loc["f0"]
    assert (row.direction, row.auc) == ("current more common in case", pytest.approx(0.9))
    assert (row.median_case, row.median_control) == ("current", "never")
    assert row.q_value == pytest.approx(stats.chi2_contingency([[24, 0, 6], [0, 12, 18]]).pvalue)


def test_the_kruskal_wallis_test_handles_ties_and_constant_columns():
    values, labels = np.random.default_rng(0).poisson(1, (45, 4)).astype(float), np.arange(45) % 3
    values[:, 3] = 7
    found = kruskal_wallis(values, labels)
    assert found[:3] == pytest.approx(stats.kruskal(*(values[k::3, :3] for k in range(3))).pvalue)
    assert np.isnan(found[3])
