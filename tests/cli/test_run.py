import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import click
import pytest
import yaml
from support import as_csv, command, launched, planted

from sgmlvq.cli.flags import numbers
from sgmlvq.cli.main import main
from sgmlvq.cli.run import run as run_command
from sgmlvq.errors import InputError
from sgmlvq.files import checksum


@pytest.mark.slow
def test_a_table_goes_to_panel_report_audit_and_prediction(tmp_path):
    """f0 and f1 are equally good, and f0 is expensive. The last two form a required bundle."""
    table = planted(120, shift=5, groups=tuple(f"p{row % 60}" for row in range(120)))
    table = replace(table, batches=tuple("AB"[row % 60 < 30] for row in range(120)))
    as_csv(
        replace(table, features=("f0", "{fold} $x_1$", "f2", "f3", "IL-1β", "f5")),
        tmp_path / "a.csv",
    )
    (tmp_path / "costs.csv").write_text("marker,cost\nf0,50\n")
    flags = "--label Status --group patient --batch site --positive CASE --repeats 1 --folds 2 "
    flags += "--costs costs.csv --bundles kit=IL-1β,f5 --required kit --max-features 2 --seed 3"
    names = tmp_path / "names.csv"
    names.write_text("feature,name\nf5,ferritin\n")
    words = launched("run", "-", "--out", "out", "--annotations", names, *flags.split())
    windows = {"env": {**os.environ, "PYTHONIOENCODING": "cp1252"}, "encoding": "cp1252"}
    with (tmp_path / "a.csv").open("rb") as piped:
        run = subprocess.run(words, cwd=tmp_path, stdin=piped, capture_output=True, **windows)
    assert run.returncode == 0, run.stderr
    assert "For case: sensitivity" in run.stdout
    assert r"IL-1\u03b2" in run.stdout
    assert "localrule" not in run.stdout + run.stderr

    out = tmp_path / "out"
    summary = json.loads((out / "summary.json").read_text())
    assert set(summary["panel"]) == {"{fold} $x_1$", "IL-1β", "f5"}
    assert summary["signal"] is True
    assert min(summary["mcc"], summary["batches"]["leave_one_out_mcc"]) > 0.85
    settings = yaml.safe_load((out / "settings.yaml").read_text())
    assert (settings["seed"], settings["nested"]["costs"]) == (3, {"f0": 50})
    assert settings["tables"]["table"]["annotations"] == "names.csv"
    inputs = json.loads((out / "provenance.json").read_text())["inputs"]["table"]
    assert inputs == {"-": checksum(tmp_path / "a.csv"), str(names.resolve()): checksum(names)}
    assert "{fold} $x_1$" in (out / "report.html").read_text()
    assert command("audit", out).exit_code == 0
    assert command("predict", out / "model.json", tmp_path / "a.csv").stdout.count("\n") == 121


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("", "--label"),
        ("--label stats", "did you mean 'status'"),
        ("--label f0", "continuous"),
        ("--label status --classes case", "class"),
        ("--label status --folds 40", "40 folds need 40 samples"),
        ("--label status --group patient", "3 groups in all"),
        ("--label status --positive ill", "no class 'ill'"),
        ("--label status --max-features 0", "max_features"),
        ("--label status --repeats 0", "repeats"),
        ("--label status --required age", "no feature 'age'"),
        ("--label status --costs f0=dear", "a number for 'f0'"),
        ("--label status --costs absent.csv", "no file"),
        ("--label status --budget 0.5", "cheapest feature"),
        ("--label status --profile nowhere", "--profile"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_made(tmp_path, flags, said):
    groups = tuple("abc") * 20 if "--group" in flags else None
    data = as_csv(planted(groups=groups), tmp_path / "a.csv")
    result = command("run", data, "--out", tmp_path / "out", *flags.split())
    assert (result.exit_code, said in result.output) == (1, True), result.output
    assert not (tmp_path / "out").exists()


def test_the_help_lists_each_flag_once_under_a_heading():
    shown = command("run", "--help").output
    listed = re.findall(r"^  (--[\w-]+)", shown, re.MULTILINE)
    assert sorted(listed) == sorted(flag.opts[0] for flag in run_command.params[1:])
    assert shown.index("  --out") < shown.index("Reading the table:") < shown.index("\n  --label")


def test_costs_come_from_pairs_or_a_spreadsheets_file(tmp_path):
    (tmp_path / "costs.csv").write_text("\ufeffname;cost\r\nIL-6;1,5\r\n;\r\n", "utf-8")
    given = ["a=1,b=2", "2,3-DPG=4", str(tmp_path / "costs.csv")]
    assert numbers(given, "--costs") == {"a": 1, "b": 2, "2,3-DPG": 4, "IL-6": 1.5}


def test_a_file_that_gives_two_costs_for_a_name_is_refused(tmp_path):
    (path := tmp_path / "year=2026.csv").write_text("name,cost\nCRP,1\nIL-6,2\nCRP,3\n")
    with pytest.raises(InputError, match="different numbers for 'CRP'"):
        numbers([str(path)], "--costs")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("sgmlvq.cli.main", ["numpy", "pydantic", "snakemake"]),
        ("sgmlvq.paper.training", ["sklearn", "pandas", "matplotlib", "scipy"]),
        ("sgmlvq.report.study", ["sklearn", "pandas", "numba"]),
    ],
)
def test_help_and_jobs_import_nothing_heavy(module, heavy):
    code = f"import sys, {module}; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("flags", "said"),
    [("--required f1", "Required, but constant"), ("--drop f2", "so few samples")],
)
def test_features_that_hardly_vary_are_refused_before_any_job(tmp_path, flags, said):
    table = planted(features=3)
    table.values[1:, 0], table.values[:, 1] = 0, 7
    data = as_csv(table, tmp_path / "a.csv")
    result = command("run", data, "--label", "status", "--out", tmp_path / "out", *flags.split())
    assert (result.exit_code, said in result.output) == (1, True), result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (
            "run",
            "nested: {max_feature: 2}\ntables: {a: {data: a.csv, label: status}}",
            "'max_features'",
        ),
        ("run", "tables: {a: {data: a.csv, label: status, positive: ill}}", "no class 'ill'"),
        ("run", "repeats: 2", "Give a table as DATA"),
        ("run", "tables: [a.csv]", "must hold keys"),
        ("run", "tables: {a: [", "not valid YAML"),
        ("reproduce", "protocol: nested", "give it to `sgmlvq run`"),
        ("reproduce", "tipping: {window: 1}", "tipping.window"),
    ],
)
def test_a_mistake_in_a_configuration_is_refused(tmp_path, monkeypatch, name, text, said):
    monkeypatch.chdir(tmp_path)
    as_csv(planted(), tmp_path / "a.csv")
    (tmp_path / "mine.yaml").write_text(text)
    result = command(name, "--config", "mine.yaml", "--out", "out")
    assert (result.exit_code > 0, said in result.output) == (True, True), result.output
    assert not (tmp_path / "out").exists()


def test_patterns_are_not_expanded_to_files_on_windows(monkeypatch):
    given = {}
    monkeypatch.setattr(click.Group, "main", lambda *_, **keywords: given.update(keywords))
    main()
    assert given["windows_expand_args"] is False
