"""Formats that other libraries read, archives and streams, and formats that are refused."""

import gzip
import json
import sys
import zipfile

import pandas as pd
import pytest
from click.testing import CliRunner

from sgmlvq.cli.inspect import inspect
from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.reader import read_table

FRAME = pd.DataFrame(
    {
        "id": ["p", "q", "r", "s"],
        "a": [1.5, 2.25, 7.5, 0.5],
        "b": [20, 31, 7, 12],
        "dx": pd.Categorical(["x", "y", "x", "y"]),
    }
)
CSV = FRAME.to_csv(index=False)


def save_parquet(path):
    pytest.importorskip("pyarrow")
    FRAME.set_index("id").to_parquet(path)


def save_h5ad(path):
    anndata, sparse = pytest.importorskip("anndata"), pytest.importorskip("scipy.sparse")
    obs, var = FRAME.set_index("id")[["dx"]].assign(age=50), pd.DataFrame(index=["a", "b"])
    anndata.AnnData(sparse.csr_matrix(FRAME[["a", "b"]]), obs, var).write_h5ad(path)


def save_spss(path):
    coded, labels = FRAME.assign(dx=[1, 2, 1, 2]), {"dx": {1: "x", 2: "y"}, "b": {99: "unknown"}}
    pytest.importorskip("pyreadstat").write_sav(coded, str(path), variable_value_labels=labels)


def save_stata(path):
    FRAME.to_stata(path, write_index=False, value_labels={"b": {99: "unknown"}})


def save_new_stata(path):
    FRAME.to_stata(path, write_index=False, version=118)


def save_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("study/table.csv.gz", gzip.compress(CSV.encode()))
        archive.writestr("__MACOSX/study/._table.csv.gz", "")


@pytest.mark.parametrize(
    "save", [save_parquet, save_h5ad, save_spss, save_stata, save_new_stata, save_zip]
)
def test_each_format_reads_as_the_csv_file_and_is_refused_if_cut_off(tmp_path, save):
    path = tmp_path / "table"
    save(path)
    table = read_table(path, ReadOptions(label="dx"))
    assert (table.samples, table.labels) == (tuple("pqrs"), tuple("xyxy"))
    assert (table.features, table.levels) == (("a", "b"), {})
    assert table.values.tolist() == FRAME[["a", "b"]].to_numpy().tolist()
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match="table cannot be"):
        read_table(path, ReadOptions(label="dx"))


@pytest.mark.parametrize("save", [save_parquet, save_h5ad, save_spss, save_stata, save_new_stata])
@pytest.mark.parametrize("unit", ["rows", "columns", "cells"])
def test_each_binary_format_is_checked_against_the_limits(tmp_path, monkeypatch, save, unit):
    save(tmp_path / "table")
    monkeypatch.setattr(limits, f"MAX_{unit.upper()}", 1)
    with pytest.raises(InputError, match=f"too large: the limit is 1 {unit}"):
        read_table(tmp_path / "table", ReadOptions())


def test_a_missing_library_names_the_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"sgmlvq\[formats\]"):
        read(b"PAR1\x15")


def test_a_stata_file_can_come_in_an_archive(tmp_path):
    save_stata(tmp_path / "table.dta")
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        archive.write(tmp_path / "table.dta", "table.dta")
    assert read_table(tmp_path / "study.zip", ReadOptions(label="dx")).features == ("a", "b")


def test_an_archive_with_two_tables_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "z", "w") as archive:
        archive.writestr("a.csv", CSV)
        archive.writestr("b.csv", CSV)
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv'"):
        read_table(tmp_path / "z", ReadOptions())


def test_the_table_or_the_sheet_can_come_on_standard_input(write):
    for arguments in ["-"], [str(write("id,a,b\nq,1.5,2\np,3,4\n")), "--samples", "-"]:
        flags = [*arguments, "--label", "dx", "--json"]
        result = CliRunner().invoke(inspect, flags, input=gzip.compress(CSV.encode()))
        assert json.loads(result.stdout)["features"] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("^DATABASE = GeoMiame\n!Database_name = GEO\n", "SOFT.*series matrix"),
        ("R.Condition\tR.FileName\tPG.ProteinGroups\tPG.Quantity\nx\ts1\tP1\t5\n", "Spectronaut"),
        ("Run\tProtein.Group\tPrecursor.Id\ns1\tP1\tAK2\n", "DIA-NN"),
        ('{\n "METABOLOMICS WORKBENCH": {}\n}\n', "JSON"),
        ("#METABOLOMICS WORKBENCH\nVERSION\t1\n#END\n", "mwTab.*no table"),
        ("^HEADER\n!Version\t1.2\n", "ADAT.*cut off"),
        ("#1.2\n3\t1\nName\tDescription\ts1\na\tna\t1\n", "declares 3 features"),
    ],
)
def test_a_known_format_is_refused_by_its_name(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
