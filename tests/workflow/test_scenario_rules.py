"""Scenarios and priors in the real workflow."""

import re
from collections import Counter

import pandas as pd
import pytest
import yaml
from support import as_csv, command, planted, snakemake

from sgmlvq.files import read_json

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("scenarios")]
SCENARIOS = {"short": {"tipping": {"window": 5}}, "unseen": {"unseen": True}}
CONFIG = {
    "datasets": ["wine", "mine"],
    "repeats": 1,
    "folds": 2,
    "paper": {"gamma_step": 0.002, "priors": {"proline": 2, "f1": 3}},
    "tables": {"mine": {"data": "mine.csv", "label": "status", "required": ["f5"]}},
    "scenarios": SCENARIOS,
}


def run_with(folder, *arguments, **changes):
    (folder / "mine.yaml").write_text(yaml.safe_dump(CONFIG | changes))
    return snakemake(folder, "--cores", 2, *arguments, "--configfile", "mine.yaml")


def planned(folder, **changes):
    output = run_with(folder, "--dry-run", **changes).stdout
    jobs = Counter(re.findall(r"^ *(?:local)?rule (\w+):", output, re.MULTILINE))
    return {rule: jobs[rule] for rule in ("train", "train_scenario", "score_scenario")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("scenarios")
    as_csv(planted(), home / "mine.csv")
    run = run_with(home)
    assert run.returncode == 0, run.stdout
    return home


def test_the_run_is_whole_and_its_provenance_covers_the_scenarios(folder):
    results = folder / "results"
    table = pd.read_csv(results / "sensitivity.csv")
    assert len(table.groupby(["scenario", "dataset"])) == 6
    assert read_json(results / "paper/priors.json") == {"f1": ["mine"], "proline": ["wine"]}
    made = [*results.glob("sensitivity.*"), *results.glob("scenarios/*/*/folds/*/*/*")]
    assert len(made) == 3 + 4 * (1 + 5)
    recorded = read_json(results / "provenance.json")["checksums"]
    assert {path.relative_to(results).as_posix() for path in made} <= set(recorded)
    assert "tipping: {window: 5}" in (results / "report.html").read_text("utf-8")
    assert command("audit", results).exit_code == 0


def test_only_what_a_change_affects_runs_again(folder):
    more = SCENARIOS | {"wide": {"unseen": True, "tipping": {"alpha": 0.1}}}
    assert planned(folder, scenarios=more) == {"train": 0, "train_scenario": 0, "score_scenario": 2}
    jobs = planned(folder, datasets=["wine", "mine", "wdbc"])
    assert jobs == {"train": 2, "train_scenario": 1, "score_scenario": 2}


def test_a_prior_that_no_data_set_has_stops_the_run(folder):
    run = run_with(folder, out="other", paper={"priors": {"prolin": 2}})
    assert run.returncode == 1
    assert "did you mean 'proline'" in run.stdout
    assert not (folder / "other" / "table1.csv").exists()
