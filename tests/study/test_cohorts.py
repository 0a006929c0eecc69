"""Each batch left out in turn, against scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

import sgmlvq

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SMALL = {"label": "dx", "repeats": 1, "folds": 2, "baselines": "none", "cores": 1}
SMALL |= {"prototypes_per_class": 1, "max_features": 2, "batch": "cohort"}


@pytest.fixture(scope="module")
def table():
    """`local` is a marker in two cohorts, and runs backwards in C. D has only controls."""
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(190, 3)), columns=["a", "local", "c"]
    )
    frame["cohort"] = [*"A" * 60, *"B" * 60, *"C" * 60, *"D" * 10]
    sick = (frame.index % 2 == 1) & (frame.cohort != "D")
    frame["a"] += 1.5 * sick
    frame["local"] += np.where(frame.cohort == "C", -1, 2.5) * sick
    return frame.assign(dx=np.where(sick, "case", "control"))


@pytest.fixture(scope="module")
def study(table):
    return sgmlvq.run(table, subgroups="cohort", **SMALL)


def test_a_left_out_batch_is_scored_by_a_study_of_the_others(table, study):
    batches, own = study.summary["batches"], table[table.cohort == "C"]
    calls = sgmlvq.run(table[table.cohort != "C"], **SMALL).model.predict(own, allow_shift=True)
    assert batches["auc_by_batch"]["C"] == pytest.approx(
        roc_auc_score(own.dx == "case", calls.p_case)
    )
    recall = recall_score(own.dx, calls.predicted, pos_label="case")
    assert batches["recall_by_batch"]["C"]["case"] == pytest.approx(recall)
    low, high = batches["auc_interval_by_batch"]["C"]
    assert low < batches["auc_by_batch"]["C"] < high < batches["auc_by_batch"]["A"]
    assert (batches["auc_by_batch"]["D"], list(batches["recall_by_batch"]["D"])) == (
        None,
        ["control"],
    )
    mean = np.mean([batches["auc_by_batch"][name] for name in "ABC"])
    assert f"the mean AUC is {mean:.2f}" in repr(study)


def test_a_marker_that_runs_backwards_in_one_batch_shows_it(table, study):
    found, own = (
        study.summary["batches"]["marker_auc_by_batch"]["local"],
        table[table.cohort == "C"],
    )
    assert found["C"] == pytest.approx(roc_auc_score(own.dx == "case", own.local))
    assert found["C"] < 0.5 < found["A"]
    assert found["D"] is None


def test_the_section_leads_with_the_forest_and_subgroups_do_not_pass_for_it(study, tmp_path):
    assert "not what to expect in a new one" in repr(study)
    study.save(tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "not what to expect in a new one" in page
    section = page[page.index("Does it work in a new batch?") :]
    assert (
        section.index("Each batch, left out")
        < section.index("Each marker in")
        < section.index("<table")
    )
    recall = json.loads((tmp_path / "summary.json").read_text())["batches"]["recall_by_batch"]["D"]
    assert f"control: {recall['control']:.0%}" in section
