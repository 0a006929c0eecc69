import json
from dataclasses import replace

import pandas as pd
import pytest
from support import paper_study, planted

from sgmlvq.config.checking import plain
from sgmlvq.config.run import Settings
from sgmlvq.evaluation.folder import Study, planned_split
from sgmlvq.evaluation.paper.comparison import Comparison, compare
from sgmlvq.evaluation.paper.publishing import as_latex
from sgmlvq.evaluation.paper.records import PathFiles, read_trace
from sgmlvq.evaluation.paper.table import table1
from sgmlvq.evaluation.paper.training import train_fold
from sgmlvq.evaluation.splitting import write_outer_folds
from sgmlvq.io.store import save_table

QUICK = Settings.of({"paper": {"gamma_step": 0.002}})


def train_first(study, *settings, **more):
    files = PathFiles.inside(study.fold(0, 0))
    train_fold(study.table, study.splits(0), 0, files, *settings, **more)


def test_scaling_and_stand_in_come_from_the_training_part(tmp_path):
    table = planted(90, 30)
    table = replace(table, values=(table.values > 0.5).astype(float))
    save_table(table, Study(tmp_path).data)
    study = Study(tmp_path)
    write_outer_folds(study.table, 3, 0, study.splits(0))
    train, test, _ = planned_split(study.table, study.splits(0), 0)
    table.values[test, 10:] = 50 * (test % 2)[:, None]  # perfect markers, in the test part only
    save_table(table, Study(tmp_path).data)
    train_first(Study(tmp_path), QUICK.paper, stand_in=2)
    stored = json.loads((Study(tmp_path).fold(0, 0) / "preprocessing.json").read_text())
    assert stored["features"] == ["f0", "f1"]
    assert stored["columns"]["mean"] == pytest.approx(table.values[train, :2].mean(axis=0))
    assert stored["columns"]["scale"] == pytest.approx(table.values[train, :2].std(axis=0))


def test_the_stop_on_a_drop_ends_the_same_path_early(tmp_path):
    study = paper_study(
        tmp_path, planted(300, 6, markers=6, shift=1), paper=plain(QUICK.paper), folds=2
    )
    whole = read_trace(study.fold(0, 0) / "trace.csv").mcc
    train_first(study, QUICK.paper, stop=replace(QUICK.tipping, levels=(0,)))
    cut = read_trace(study.fold(0, 0) / "trace.csv").mcc
    assert len(cut) < len(whole) - 20
    assert cut.tolist() == whole[: len(cut)].tolist()


def test_table_1_averages_all_runs_and_counts_true_crossings(tmp_path):
    paper_study(tmp_path, planted(), paper=plain(QUICK.paper), repeats=2, seed=4)
    runs, table = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("runs", "table1"))
    assert table.level.tolist() == ["GMLVQ", "GMLVQ-best", "D0", "D5", "D10"]
    assert (len(runs), set(runs.seed), set(table.runs)) == (30, {4, 5}, {6})
    by_level = runs.groupby("level", sort=False)
    assert table.mcc_mean.tolist() == pytest.approx(by_level.mcc.mean().tolist())
    assert table.features_sd.tolist() == pytest.approx(by_level.features.std().tolist())
    assert table.reached.tolist() == by_level.reached.sum().tolist()
    assert (runs.reached | (runs.features == 1)).all()


def test_cells_far_from_the_papers_are_marked_in_either_direction():
    cells = {"GMLVQ": (0.62, 60), "GMLVQ-best": (0.74, 60), "D0": (0.6, 30), "D10": (0.56, 30)}
    runs = [
        {"dataset": "pnet", "level": level, "mcc": mcc, "features": count, "reached": reached}
        for level, (mcc, count) in cells.items()
        for reached in (True, level != "D10")
    ]
    comparison = compare(table1(runs), Settings.of({"datasets": ["pnet"]}))
    ours, theirs = comparison.rows
    assert [cell[-1] for cell in ours[2:]] == ["↓", "↑", "0", "↓", "0", "↑"]
    assert theirs[4:6] == ["0.633 ± 0.05", "51.8 ± 17.0"]
    notes = " ".join(comparison.notes)
    for said in "stand-in", "our inference", "D10 in 1 of 2 runs", "Not run: WDBC, WINE, PIMA":
        assert said in notes


def test_latex_keeps_text_as_text():
    text = as_latex(Comparison(["a", "b"], [["$x_1$", r"\input{a}"]], ["5% ± 1"]))
    assert r"\$x\_1\$ & \textbackslash{}input\{a\} \\" in text
    assert r"\caption{5\% $\pm$ 1}" in text
