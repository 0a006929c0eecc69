"""The rules for several tables, permutations and the learning curve, in the real workflow."""

import pandas as pd
import pytest
from support import as_csv, command, launched, planted
from system.harness import succeed

from sgmlvq.files import read_json

pytestmark = pytest.mark.slow


def test_they_combine_and_more_permutations_run_only_the_new_ones(tmp_path):
    table = planted(48, 4, shift=3, groups=tuple(f"p{row // 2}" for row in range(48)))
    frame = pd.read_csv(as_csv(table, tmp_path / "all.csv"), index_col=0)
    frame[["f0", "f2", "status", "patient"]].to_csv(tmp_path / "a.csv")
    frame[["f1", "f3"]][::-1].to_csv(tmp_path / "b.csv")
    flags = "--label status --paired patient --learning-curve --repeats 1 --folds 2 --out out "
    flags += "--baselines none --prototypes-per-class 1 --permutations"
    words, out = launched("run", "a.csv", "b.csv", *flags.split()), tmp_path / "out"
    assert "p = 0.5" in succeed([*words, "1"], cwd=tmp_path)

    def dates():
        fits = *out.glob("folds/**/*.json"), *out.glob("without/*/*"), out / "permutations/0.json"
        return {path: path.stat().st_mtime_ns for path in fits}

    before = dates()
    succeed([*words, "2"], cwd=tmp_path)
    assert dates() == before
    summary = read_json(out / "summary.json")
    assert summary["permutation"]["p_value"] == pytest.approx(1 / 3)
    assert (list(summary["tables"]), len(summary["learning_curve"]["points"])) == (["a", "b"], 4)
    assert command("audit", out).exit_code == 0
    calls = command("predict", out / "without" / "b", tmp_path / "a.csv", "--label", "status")
    assert "pairs are ordered rightly" in calls.stderr
