"""Which columns normalisation leaves alone, and samples that have no value."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support import as_csv, command, nested_study, planted

from sgmlvq.io.files import read_json
from sgmlvq.names import names_clinical
from sgmlvq.report.terminal import verdict


@pytest.mark.parametrize(
    "name", ["age", "Age (years)", "age_at_onset", "SEX", "BMI", "Body weight", "SmokingStatus"]
)
def test_a_clinical_word_alone_or_with_a_unit_is_clinical(name):
    assert names_clinical(name)


@pytest.mark.parametrize(
    "name", ["Sex hormone-binding globulin", "BMI-1", "High molecular weight kininogen", "AGER"]
)
def test_a_molecule_with_such_a_word_is_not(name):
    assert not names_clinical(name)


def diluted(name):
    """Noise, in which the cases are twice as concentrated."""
    made = planted(60, 12, markers=0)
    values = np.exp(0.2 * made.values) * np.tile([100.5, 201], 30)[:, None]
    return replace(made, values=values, features=(name, *made.features[1:]))


@pytest.mark.parametrize("overruled", [False, True])
def test_a_column_that_is_unscaled_for_its_name_is_named_and_can_be_scaled(tmp_path, overruled):
    table = replace(diluted("AGE"), assayed=("AGE",) * overruled)
    nested_study(tmp_path, table, folds=2, nested={"normalize": "median", "baselines": "none"})
    summary = read_json(tmp_path / "summary.json")
    assert summary["signal"] != overruled
    assert ("sounds clinical: 'AGE'" in " ".join(verdict(summary))) != overruled
    flags = "--label", "status", *["--scale", "age"] * overruled
    said = command("inspect", as_csv(table, tmp_path / "a.csv"), *flags).output
    assert ("sounds clinical: 'AGE'" in said) != overruled


def test_samples_without_any_value_are_left_out_and_named(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,a,b,dx\ns1,1,u,x\ns2,,NA,x\ns3,,v,y\ns4,2,,y\n")
    facts = json.loads(command("inspect", path, "--label", "dx", "--json").output)
    assert facts["samples"] == 3
    assert "Left out 1 sample without any value: 's2'." in facts["notes"]
