"""The programs of the first release, exactly as its manual had them, against today's code."""

import json
import os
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

RELEASE = ROOT / "tests" / "fixtures" / "release-0.1"
SMALL = "--cores", 2, "--config", "repeats=1", "folds=2"


def run_python(name):
    names = {}
    exec((RELEASE / name).read_text("utf-8"), names)
    return names


def run_shell(name, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    words = ["bash", "-e", RELEASE / name]
    subprocess.run(words, cwd=folder, env={**os.environ, "PATH": path}, check=True)


def serum(folder):
    table = planted(40, 4, shift=3, groups=tuple(f"p{row % 20}" for row in range(40)))
    table = replace(table, features=("CRP", "IL6", "IL8", "age"), values=np.exp(table.values))
    path = as_csv(table, folder / "serum.csv")
    path.write_text(path.read_text().replace("status", "diagnosis"))


@pytest.mark.parametrize("name", ["readme-python.txt", "python-page.txt"])
def test_its_python_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = run_python(name)
    assert len(names["model"].panel_) == 3
    assert names["model"].score(names["X"], names["y"]) > 0.93


def test_its_configuration_keeps_its_meaning():
    stored = yaml.safe_load((RELEASE / "config.yaml").read_bytes())
    settings, default = Settings.of(stored), Settings.of({})
    assert (settings.paper, settings.tipping) == (default.paper, default.tipping)
    assert Settings.of(stored | {"protocol": "nested"}).study("wdbc").transform == "none"


@pytest.mark.slow
def test_its_tutorial(tmp_path):
    run_shell("tutorial.sh", tmp_path)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert (predictions.predicted == predictions.label).mean() > 0.85


@pytest.mark.slow
def test_its_readmes_command(tmp_path):
    serum(tmp_path)
    run_shell("readme.sh", tmp_path)
    assert json.loads((tmp_path / "study" / "summary.json").read_text())["signal"]


@pytest.mark.slow
def test_its_config_yaml_runs_and_a_fold_can_be_recomputed(tmp_path, monkeypatch):
    run = snakemake(tmp_path, "--configfile", RELEASE / "config.yaml", *SMALL, "datasets=[wine]")
    assert run.returncode == 0, run.stdout
    monkeypatch.chdir(tmp_path)
    assert run_python("recompute-a-fold.txt")["mcc"] > 0.7


@pytest.mark.slow
def test_its_example_of_a_users_configuration_runs(tmp_path):
    serum(tmp_path)
    run = snakemake(tmp_path, "--configfile", RELEASE / "mine.yaml", *SMALL, "datasets=[serum]")
    assert run.returncode == 0, run.stdout
    model = json.loads((tmp_path / "results" / "nested" / "serum" / "model.json").read_text())
    assert set(model["steps"][0]["floors"]) == set(model["features"]) >= {"age"}
    assert command("audit", tmp_path / "results").exit_code == 0
