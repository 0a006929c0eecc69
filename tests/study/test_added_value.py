import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import command, nested_study, planted

from sgmlvq.errors import InputError
from sgmlvq.report.verdict import verdict
from sgmlvq.settings import Settings
from sgmlvq.study.feasibility import check_study
from sgmlvq.table import Table


def cohort(own_shift, as_feature=False):
    """Cases are older. f0 and f1 only follow age, and f2 differs between the classes by itself."""
    table, rng = planted(240, 8, markers=0), np.random.default_rng(1)
    age = 55 + 10 * rng.normal(size=240) + 12 * (np.arange(240) % 2)
    table.values[:, :2] += age[:, None] / 6
    table.values[1::2, 2] += own_shift
    if as_feature:
        table.values[:, 7] = age
        return table, age
    values = np.column_stack([age, rng.integers(0, 2, 240)])
    values[:5, 1] = np.nan
    return replace(table, covariates=Table(("age", "sex"), values, {"sex": ("f", "m")})), age


def summary_of(root, table, **options):
    nested_study(root, table, nested={"baselines": "none", **options})
    return json.loads((root / "summary.json").read_text())


@pytest.mark.slow
@pytest.mark.parametrize("required", [False, True])
@pytest.mark.parametrize("own_shift", [0, 1.5])
def test_only_markers_with_their_own_information_add_value(tmp_path, own_shift, required):
    table, age = cohort(own_shift, required)
    options = {"required": "f7", "max_features": 4} if required else {"max_features": 3}
    summary = summary_of(tmp_path, table, **options)
    added, known = summary["added_value"], "f7" if required else "age"
    assert summary["signal"]
    assert added["covariates_auc"] == pytest.approx(
        roc_auc_score(np.arange(240) % 2, age), abs=0.02
    )
    assert added["auc_gain"] == pytest.approx(added["combined_auc"] - added["covariates_auc"])
    calls = pd.read_csv(tmp_path / "predictions.csv", dtype={"sample": str})
    measured = calls[calls["sample"].isin(table.samples[0 if required else 5 :])]
    areas = [
        roc_auc_score(own.label, own.filter(regex="^p_").iloc[:, 1])
        for _, own in measured.groupby("repeat")
    ]
    assert added["samples"] == measured["sample"].nunique()
    assert added["combined_auc" if required else "panel_auc"] == pytest.approx(np.mean(areas))
    assert (added["auc_gain_interval"][0] > 0) == bool(own_shift)
    assert ("are not shown to add" in " ".join(verdict(summary))) == (not own_shift)
    assert (known in summary["panel"]) == required
    followers = {"f0", "f1"} & set(summary["panel"])
    assert added["following"] == {name: [known] for name in followers}
    assert followers or required
    assert (f"Markers associated with '{known}'" in " ".join(verdict(summary))) == bool(followers)


@pytest.mark.slow
def test_a_panel_of_noise_does_not_spoil_the_covariates_of_three_classes(tmp_path):
    table = planted(90, 500, markers=0, labels=tuple("abc") * 30)
    age = np.arange(90) % 3 + np.random.default_rng(0).normal(0, 0.4, 90)
    table = replace(table, covariates=Table(("age",), age[:, None]))
    added = summary_of(tmp_path, table, max_features=10)["added_value"]
    assert added["covariates_auc"] > 0.85 > 0.65 > added["panel_auc"]
    assert abs(added["auc_gain"]) < 0.04


def test_a_matched_covariate_below_chance_does_not_inflate_the_gain(tmp_path):
    age = np.random.default_rng(0).normal(size=30).repeat(2)
    table = planted(covariates=Table(("age",), age[:, None]))
    added = summary_of(tmp_path, table, max_features=2)["added_value"]
    assert added["covariates_auc"] < 0.48
    assert added["auc_gain"] == pytest.approx(added["combined_auc"] - 0.5)


@pytest.mark.slow
def test_the_audit_recomputes_the_added_value_from_the_covariates(tmp_path):
    summary_of(tmp_path, cohort(1.5)[0], max_features=3)
    assert "json" not in command("audit", tmp_path).output.replace("provenance.json", "")
    path = tmp_path / "folds" / "repeat-0" / "fold-0" / "baselines.json"
    stored = json.loads(path.read_text())
    stored["added_value"]["known"][1][0] *= -1
    path.write_text(json.dumps(stored))
    assert "added_value covariates_auc is" in command("audit", tmp_path).output
    stored["added_value"]["covariates"]["columns"]["mean"][0] += 1
    path.write_text(json.dumps(stored))
    assert "baselines.json: columns mean" in command("audit", tmp_path).output


def test_a_constant_covariate_is_refused():
    table = planted(covariates=Table(("site",), np.ones((60, 1))))
    with pytest.raises(InputError, match="Leave 'site' out of --covariates"):
        check_study(table, Settings.of({"protocol": "nested"}), "planted")
