"""The programs of each release, exactly as its manual had them, against today's code.

A program that two releases share is kept with the first.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from support import ROOT, as_csv, command, planted, snakemake

from sgmlvq.config.run import Settings
from sgmlvq.paper.reference import design

FIXTURES = ROOT / "tests" / "fixtures"
SMALL = "--cores", 2, "--config", "repeats=1", "folds=2"


def each(*names):
    """Run a test with these files of every release that has them."""
    files = sorted(file for name in names for file in FIXTURES.glob(f"release-*/{name}"))
    assert {file.name for file in files} == set(names)
    return pytest.mark.parametrize("file", files, ids=lambda f: f"{f.parent.name}/{f.name}")


def run_python(file):
    names = {}
    exec(file.read_text("utf-8"), names)
    return names


def run_shell(file, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["bash", "-e", file], cwd=folder, env={**os.environ, "PATH": path}, check=True)


def serum(folder):
    table = planted(40, 4, shift=3, groups=tuple(f"p{row % 20}" for row in range(40)))
    table = replace(table, features=("CRP", "IL6", "IL8", "age"), values=np.exp(table.values))
    path = as_csv(table, folder / "serum.csv")
    path.write_text(path.read_text().replace("status", "diagnosis").replace("case", "cancer"))
    return path


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.slow
@each("readme-python.txt", "python-page.txt")
def test_its_python_examples(file):
    names = run_python(file)
    assert len(names["model"].panel_) == 3
    assert names["model"].score(names["X"], names["y"]) > 0.93


@pytest.mark.slow
@each("paper-page.txt")
def test_its_example_of_the_papers_method_still_trains_by_epochs(file):
    model = run_python(file)["model"]
    assert len(model.at_size(4).panel_) == 4
    assert len(model.trace_["epoch"]) > 100


@each("config.yaml")
def test_its_configuration_keeps_its_meaning(file):
    stored = yaml.safe_load(file.read_bytes())
    assert design(Settings.of(stored)) == design(Settings())
    transform = Settings.of(stored | {"protocol": "nested"}).study("wdbc").transform
    assert transform == stored["nested"]["transform"]


@each("scenarios.yaml")
def test_its_scenarios(file):
    assert Settings.of(yaml.safe_load(file.read_bytes())).scenarios["unseen"].unseen


@pytest.mark.slow
@each("tutorial.sh")
def test_its_tutorial(file, tmp_path):
    run_shell(file, tmp_path)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert (predictions.predicted == predictions.label).mean() > 0.85


@pytest.mark.slow
@each("readme.sh", "predict.sh")
def test_its_commands(file, tmp_path):
    for name in "new.csv", "cohort.csv":
        shutil.copy(serum(tmp_path), name)
    run_shell(file, tmp_path)
    assert json.loads((tmp_path / "study" / "summary.json").read_text())["signal"]


@pytest.mark.slow
@each("config.yaml")
def test_its_config_yaml_runs_and_a_fold_can_be_recomputed(file, tmp_path):
    run = snakemake(tmp_path, "--configfile", file, *SMALL, "datasets=[wine]")
    assert run.returncode == 0, run.stdout
    assert run_python(FIXTURES / "release-0.1" / "recompute-a-fold.txt")["mcc"] > 0.7


@pytest.mark.slow
@each("mine.yaml")
def test_its_example_of_a_users_configuration_runs(file, tmp_path):
    serum(tmp_path)
    run = snakemake(tmp_path, "--configfile", file, *SMALL, "datasets=[serum]")
    assert run.returncode == 0, run.stdout
    model = json.loads((tmp_path / "results" / "nested" / "serum" / "model.json").read_text())
    assert "age" in model["features"]
    if "transform: log" in file.read_text():
        assert set(model["steps"][0]["floors"]) == set(model["features"])
    else:
        assert model["steps"][0]["method"] == "total"
    assert command("audit", tmp_path / "results").exit_code == 0
