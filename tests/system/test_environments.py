"""The pins of requirements.txt and envs/, and a run in the environment that conda builds."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from packaging.requirements import Requirement
from support import ROOT
from system.harness import copy_of_the_project, declared, succeed, workflow

LAUNCHER_ONLY = {"click", "platformdirs", "snakemake", "snakemake-executor-plugin-slurm"}
PROBE = """
import importlib.util, json, sys
files = {name: getattr(each, "__file__", None) or "" for name, each in list(sys.modules.items())}
seen = {"files": files, "path": sys.path, "pytest": bool(importlib.util.find_spec("pytest"))}
with open(f"probe-{snakemake.rule}.json", "w") as file:
    json.dump(seen, file)
"""


def conda_pins():
    listed = yaml.safe_load((ROOT / "envs" / "sgmlvq.yaml").read_bytes())["dependencies"]
    return {name.removesuffix("-base"): pin for name, pin in (x.split("=") for x in listed)}


def test_condas_pins_are_in_step_with_pyproject():
    pins, needed = conda_pins(), declared()
    assert set(pins) - {"python"} == set(needed) - LAUNCHER_ONLY
    for name in set(pins) - {"python"}:
        assert pins[name] in needed[name].specifier, name


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_the_exact_pins_are_in_step_with_pyproject(python, platform):
    system = {"python_full_version": f"{python}.0", "sys_platform": platform}
    pins = {}
    for pin in map(Requirement, (ROOT / "requirements.txt").read_text().splitlines()):
        [exact] = pin.specifier  # an address, an option or a range would fail by now
        assert exact.operator == "=="
        if not pin.marker or pin.marker.evaluate(system):
            assert pins.setdefault(pin.name, exact.version) == exact.version
    for name, needed in (declared() | declared("dev")).items():
        assert pins[name] in needed.specifier, name


@pytest.mark.slow
@pytest.mark.conda
@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_jobs_under_conda_agree_and_use_only_their_own_packages(undisturbed, tmp_path):
    home = copy_of_the_project(tmp_path / "my study")
    for name in "train", "paper_figures":
        with (home / "workflow" / "scripts" / f"{name}.py").open("a") as script:
            script.write(PROBE)
    succeed(workflow("--cores", "2", "--sdm", "conda", home=home), cwd=home)

    ours, default = (pd.read_csv(out / "table1.csv") for out in (home / "results", undisturbed))
    assert ours.level.tolist() == default.level.tolist()
    assert (ours.mcc_mean - default.mcc_mean).abs().max() <= 0.02
    assert (ours.features_mean - default.features_mean).abs().max() <= 0.5

    versions = json.loads((home / "results" / "provenance.json").read_text())["versions"]
    for name in "python", "numba", "numpy", "pandas", "scikit-learn":
        assert versions[name].startswith(conda_pins()[name])
    for rule in "train", "figures":
        seen = json.loads((home / f"probe-{rule}.json").read_text())
        assert Path(seen["files"]["sgmlvq"]).is_relative_to(home / "src")
        assert all(Path(folder).is_relative_to(home / ".snakemake") for folder in seen["path"])
        assert not seen["pytest"]
        # Snakemake's preamble, which comes before any script, needs Snakemake.
        borrowed = [name for name, file in seen["files"].items() if file.startswith(sys.prefix)]
        assert [name for name in borrowed if not name.startswith("snakemake")] == []
