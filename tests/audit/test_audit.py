import copy
import functools
import json
import operator
import shutil
from contextlib import nullcontext

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from support import ROOT, command, nested_study, paper_study, planted, vouch_for

from sgmlvq.audit.agreement import DisagreementError, expect
from sgmlvq.io.files import read_arrays, write_arrays
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.report.terminal import verdict
from sgmlvq.study import baselines, fits
from sgmlvq.study.baselines.interface import Baseline
from sgmlvq.study.summary import STATISTICS

PAPER_FOLD, NESTED_FOLD = "paper/planted/folds/repeat-0/fold-1", "folds/repeat-0/fold-1"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    table = planted(
        groups=tuple(f"p{row % 20}" for row in range(60)),
        batches=("A",) * 10 + ("B",) * 10 + (("A",) * 10 + ("B",) * 10) * 2,
    )
    paper_study(folder / "paper", table, paper={"gamma_step": 0.002})
    nested_study(folder / "nested", table)
    for root in folder.iterdir():
        vouch_for(root)
    return folder


@pytest.fixture
def run(finished, tmp_path, request):
    return shutil.copytree(finished / request.param, tmp_path / "run")


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def alter_cell(path):
    lines = path.read_text().splitlines()
    cells = lines[2].split(",")
    lines[2] = ",".join([*cells[:2], "0.123", *cells[3:]])
    path.write_text("\n".join(lines))


def alter_markdown(path):
    path.write_text(path.read_text().replace("| 0.", "| 1.", 1))


def leak_sample(path):
    edit_json(path, lambda split: split["train"].append(split["test"][0]))


def leak_group(path):
    edit_json(path, lambda split: split["train"].append(split["test"].pop()))


def leak_inner(path):
    edit_json(path, lambda split: split["inner"][0]["train"].append(split["test"][0]))


def flip_path(path):
    arrays = read_arrays(path)
    write_arrays(path, arrays | {"omega": -arrays["omega"]})


def shift_mean(path):
    edit_json(path, lambda stored: stored["columns"]["mean"].__setitem__(0, 0.5))


def shift_fill(path):
    edit_json(path, lambda stored: stored[0]["model"]["columns"]["fill"].__setitem__(0, 0.5))


def flip_model(path):
    saved = SavedModel.read(path)
    saved.model.omega[:] *= -1
    saved.write(path)


def delete_score(path):
    edit_json(path, lambda stored: stored.pop("auc_interval"))


def delete_inner_key(path):
    edit_json(path, lambda stored: stored["curve"][0].pop("random_forest"))


def delete_column(path):
    path.write_text("\n".join(line.rpartition(",")[0] for line in path.read_text().splitlines()))


def raise_score(path):
    edit_json(path, lambda stored: (stored[2] if "tipping" in path.name else stored).update(mcc=2))


@pytest.mark.parametrize("run", ["paper", "nested"], indirect=True)
def test_a_sound_run_passes_and_says_what_was_checked(run):
    result = command("audit", run)
    assert result.exit_code == 0, result.output
    assert "all 3 folds" in result.output


@pytest.mark.parametrize(
    ("run", "file", "alter", "said"),
    [
        ("paper", "table1.csv", alter_cell, "mcc_mean is '0.123'"),
        ("paper", "table1.md", alter_markdown, "recomputing gives"),
        ("paper", f"{PAPER_FOLD}/split.json", leak_sample, "the sample 's0-"),
        ("paper", f"{PAPER_FOLD}/path.npz", flip_path, "mcc is"),
        ("paper", f"{PAPER_FOLD}/preprocessing.json", shift_mean, "mean entry 1 is 0.5"),
        ("paper", f"{PAPER_FOLD}/tipping.json", raise_score, "mcc is 2"),
        ("paper", PAPER_FOLD, shutil.rmtree, "is missing"),
        ("nested", "summary.json", raise_score, "mcc is 2"),
        ("nested", "summary.json", delete_score, "it has no 'auc_interval'"),
        ("nested", "summary.json", delete_inner_key, "curve entry 1 has no 'random_forest'"),
        ("nested", "predictions.csv", delete_column, "has no 'p_control'"),
        ("paper", "runs.csv", delete_column, "entry 1 has no"),
        ("nested", "folds/batches.json", shift_fill, "fill entry 1 is 0.5"),
        ("nested", "panel.csv", alter_cell, "selection_frequency is '0.123'"),
        ("nested", f"{NESTED_FOLD}/split.json", leak_group, "the group 'p"),
        ("nested", f"{NESTED_FOLD}/split.json", leak_inner, "an inner split"),
        ("nested", f"{NESTED_FOLD}/model.json", flip_model, "damaged"),
        ("nested", f"{NESTED_FOLD}/path.json", lambda path: path.write_text("{"), "damaged"),
    ],
    indirect=["run"],
)
def test_recomputing_names_the_fold_and_file_that_disagree(run, file, alter, said):
    alter(run / file)
    vouch_for(run)
    result = command("audit", run)
    folder, _, name = file.rpartition("/")
    assert result.exit_code == 1
    assert all(text in result.output for text in (folder, name, said)), result.output


@pytest.mark.parametrize("run", ["nested"], indirect=True)
def test_checksums_cover_what_cannot_be_recomputed(run):
    edit_json(run / "path.json", lambda stored: stored.update(regularization=9))
    assert "path.json has changed since the run made it" in command("audit", run).output


def test_a_new_baseline_is_scored_and_leaves_earlier_runs_sound(finished, tmp_path, monkeypatch):
    def first_columns(values, labels, weights, sizes, seed):
        return {k: (np.arange(k), GaussianNB().fit(values[:, :k], labels)) for k in sizes}

    more = (*baselines.BASELINES, Baseline("bayes", "naive Bayes", first_columns))
    for module in baselines, fits:
        monkeypatch.setattr(module, "BASELINES", more)
    assert command("audit", finished / "nested").exit_code == 0
    nested_study(tmp_path, planted(), folds=2)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["baselines"]["bayes"] > 0.6
    assert "naive Bayes" in " ".join(verdict(summary))


def test_the_folds_must_be_those_of_the_fold_column(tmp_path):
    study = nested_study(tmp_path, planted(folds=tuple("abc") * 20), nested={"baselines": "none"})
    vouch_for(tmp_path)
    assert command("audit", tmp_path).exit_code == 0
    edit_json(study.data / "table.json", lambda table: table["folds"].reverse())
    vouch_for(tmp_path)
    assert "not the split that the fold column gives" in command("audit", tmp_path).output


def test_a_folder_without_a_run_is_refused(tmp_path):
    assert "holds no finished run" in command("audit", tmp_path).output


FORMATS = sorted((ROOT / "tests" / "fixtures").glob("format-*"))


def keys_of(content, place=()):
    """The place of each key, within only the first entry of a list."""
    entries = content.items() if isinstance(content, dict) else enumerate(content[:1])
    for key, value in entries:
        if isinstance(key, str):
            yield *place, key
        if isinstance(value, dict | list):
            yield from keys_of(value, (*place, key))


@pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)
def test_every_key_of_a_stored_summary_was_promised(stored):
    path = stored / "nested" / "summary.json"
    whole = json.loads(path.read_text())
    for *place, key in keys_of(whole):
        lacking = copy.deepcopy(whole)
        del functools.reduce(operator.getitem, place, lacking)[key]
        with pytest.raises(DisagreementError, match="has no"):
            expect(path, lacking, whole, int(stored.name[-1]))


def test_a_new_statistic_is_audited_and_leaves_earlier_runs_sound(finished, tmp_path, monkeypatch):
    monkeypatch.setitem(STATISTICS, "half", lambda outcome: {"half": len(outcome.folds) / 2})
    for earlier in finished, *FORMATS:
        assert command("audit", earlier / "nested").exit_code == 0
    nested_study(tmp_path, planted(), folds=2, nested={"baselines": "none"})
    edit_json(tmp_path / "summary.json", lambda stored: stored.update(half=stored["half"] + 1))
    vouch_for(tmp_path)
    assert "half is 2.0, but recomputing gives 1.0" in command("audit", tmp_path).output


@pytest.mark.parametrize(
    ("stored", "fresh", "same"),
    [
        ("- 1.50 × [f1]", "- 1.5000000001 × [f1]", True),
        ("above 1e-05.", "above 0.00001.", True),
        ("- 1.5 × [f1]", "- 1.6 × [f1]", False),
        ("- 1.5 × [f1]", "- 1.5 × [f01]", False),
        (1, True, False),
    ],
)
def test_numbers_are_compared_as_numbers(tmp_path, stored, fresh, same):
    with nullcontext() if same else pytest.raises(DisagreementError):
        expect(tmp_path, {"lines": [stored]}, {"lines": [fresh]})
