"""How tables are read and what stored files hold. No fitted number is pinned: those vary by CPU.

After a deliberate change of results, `python tests/test_pins.py DATA` writes the pins again.
"""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import ROOT, command, nested_study, paper_study

from sgmlvq.io.store import load_table

PINS = Path(__file__).with_name("pins.json")
FORMAT_1 = ROOT / "tests" / "fixtures" / "format-1"
TABLES = {
    "alon_colon.csv.gz": "--label class",
    "gastric_nmr.csv.gz": "--label class",
    "mice_protein.csv.gz": "--label class --group mouse",
    "sonar.csv.gz": "--label class",
    "raw/alzheimer.csv.gz": "--label class",
    "raw/baxter.csv.gz": "--label class",
    "raw/covid.csv.gz": "--label class",
    "raw/mtbls404.csv.gz": "--label class",
    "wild/wdbc_kaggle.csv": "--label diagnosis",
    "wild/raisin_semicolon.csv": "--label Class",
    "wild/segment.arff": "--label class",
    "wild/binn_datamatrix.csv": "--label group --samples wild/binn_design.tsv",
    "studies/cervical.txt": "--label tissue --samples studies/cervical_sheet.csv",
}


def inspected(folder, name):
    flags = [folder / word if "/" in word else word for word in TABLES[name].split()]
    facts = json.loads(command("inspect", folder / name, *flags, "--json").stdout)
    names = hashlib.sha256(json.dumps(facts["features"]).encode()).hexdigest()[:16]
    return {key: facts[key] for key in ("samples", "classes", "missing", "digest")} | {
        "features": names
    }


def keys(content, names, place=""):
    """The path of each key in some JSON, with `*` for a user's name or a number."""
    if isinstance(content, list):
        return {key for entry in content for key in keys(entry, names, place)}
    if not isinstance(content, dict):
        return set()
    paths = {key: f"{place}/{'*' if key in names or key.isdigit() else key}" for key in content}
    return {*paths.values()}.union(*(keys(content[key], names, paths[key]) for key in content))


@pytest.mark.parametrize("name", TABLES)
def test_public_tables_are_read_as_pinned(shared_data, name):
    assert inspected(shared_data, name) == json.loads(PINS.read_text())["tables"][name]


@pytest.mark.parametrize(
    ("protocol", "data", "study"),
    [("nested", "data", nested_study), ("paper", "paper/study/data", paper_study)],
)
def test_stored_files_keep_every_key_and_column_of_format_1(protocol, data, study, tmp_path):
    old = FORMAT_1 / protocol
    table = load_table(old / data)
    study(tmp_path, table, **yaml.safe_load((old / "settings.yaml").read_bytes()))
    names = {*table.samples, *table.features}
    files = [path for path in old.rglob("*.*") if path.name != "provenance.json"]
    for path in files:
        new = tmp_path / path.relative_to(old)
        if path.suffix == ".json":
            then, now = (keys(json.loads(each.read_bytes()), names) for each in (path, new))
        elif path.suffix == ".npz":
            then, now = (set(np.load(each)) for each in (path, new))
        elif path.suffix == ".csv":
            then, now = (set(each.read_text().split("\n")[0].split(",")) for each in (path, new))
        else:
            continue
        assert then <= now, path
    assert len(files) > 15


if __name__ == "__main__":
    tables = {name: inspected(Path(sys.argv[1]), name) for name in TABLES}
    pins = {"tables": tables}
    lines = (
        f'"{part}": {{\n'
        + ",\n".join(f" {json.dumps(key)}: {json.dumps(pin)}" for key, pin in pins[part].items())
        + "\n}"
        for part in pins
    )
    PINS.write_text("{" + ",\n".join(lines) + "}\n")
