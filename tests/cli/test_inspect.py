import json
from dataclasses import fields

import pytest
from click.testing import CliRunner

from sgmlvq.cli.inspect import inspect
from sgmlvq.cli.main import main
from sgmlvq.options import ReadOptions

CLEAN = "id,IL-1β,b,class\ns1,1.5,,x\ns2,2.5,4,y\ns3,0.5,6,x\ns4,3.5,5,y\n"


@pytest.fixture
def run(tmp_path):
    def invoke(text, *arguments):
        path = tmp_path / "table.csv"
        path.write_text(text, encoding="utf-8")
        return CliRunner().invoke(main, ["inspect", str(path), *arguments])

    return invoke


@pytest.fixture
def facts(run):
    return lambda text, *more: json.loads(run(text, "--label", "class", "--json", *more).stdout)


def test_json_says_what_was_understood(facts):
    found = facts(CLEAN)
    assert (found["samples"], found["features"], found["missing"]) == (4, ["IL-1β", "b"], 1)
    assert found["classes"] == {"x": 2, "y": 2}
    assert "'id'" in found["notes"][0]


def test_the_digest_follows_values_and_labels_only(facts):
    clean = facts(CLEAN)["digest"]
    assert facts(CLEAN.upper().replace(",", ";").replace(".", ","))["digest"] == clean
    assert facts(CLEAN.replace("1.5", "1.5001"))["digest"] != clean
    assert facts(CLEAN.replace("6,x", "6,y"))["digest"] != clean


def test_warnings_are_not_repeated_in_the_notes(facts):
    found = facts("a,class\n" + "0,x\n1,y\n" * 20)
    assert "matches the label exactly" in found["warnings"][0]
    assert found["warnings"][0] not in found["notes"]


def test_without_a_label_the_likely_ones_are_listed(run):
    result = run(CLEAN)
    assert result.exit_code == 0
    assert "'class': 'x' (2), 'y' (2)" in result.stdout


def test_a_bad_file_gets_one_line_and_no_output(run):
    result = run(CLEAN + "s5,1", "--label", "class", "--json")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)


def test_each_option_has_its_flag(facts):
    assert {field.name for field in fields(ReadOptions)} <= {flag.name for flag in inspect.params}
    assert facts(CLEAN, "--drop", "b", "--drop", "id", "--classes", "x")["features"] == ["IL-1β"]


def test_a_column_is_suggested_by_one_of_its_words(tmp_path):
    names = [f"p{number}" for number in range(20)]
    (path := tmp_path / "a.csv").write_text(
        ",".join([*names, "_age at CSF collection", "_clinical AD diagnosis"])
        + "".join(f"\n{','.join([str(row * 1.5)] * 21)},{'ab'[row % 2]}" for row in range(6))
    )
    said = CliRunner().invoke(main, ["inspect", str(path), "--label", "diagnosis"]).output
    assert "did you mean '_clinical AD diagnosis'?" in said
    said = CliRunner().invoke(inspect, [str(path), "--label", "_clinical AD diagnosis"]).output
    assert "'p19', '_age at CSF collection'; --json lists all" in said
