"""Tables that a model cannot read rightly, and what a shared file may hold."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from support import command, nested_report, nested_study

from sgmlvq.design.decide import stops
from sgmlvq.files import read_json
from sgmlvq.options import FitOptions, ReadOptions
from sgmlvq.read.tables import read_study


def serum(seed, samples=80, width=8, name="MRN-{}"):
    """Concentrations, of which the first three are higher in the cases."""
    case = np.arange(samples) % 2
    logs = np.random.default_rng(seed).normal(5, 0.4, (samples, width))
    logs[:, :3] += 0.9 * case[:, None]
    names = pd.Index(
        [name.format(4471000 + 1000 * seed + k) for k in range(samples)], name="sample"
    )
    frame = pd.DataFrame(np.exp(logs).round(2), names).add_prefix("m")
    return frame.assign(dx=np.where(case, "case", "control"))


def trained(folder, frames, reading=(), **options):
    files = []
    for name, frame in (frames if isinstance(frames, dict) else {"t": frames}).items():
        frame.to_csv(folder / f"{name}.csv")
        files.append(str(folder / f"{name}.csv"))
    table = read_study(files, ReadOptions(label="dx", **dict(reading)), FitOptions(**options))
    assert not stops(table)
    nested_study(folder / "run", table, folds=2, nested={"baselines": "none", **options})
    return folder / "run"


def predicted(run, frame, *flags, table=""):
    frame.to_csv(new := run.parent / "new.csv")
    (out := run.parent / "calls.csv").unlink(missing_ok=True)
    result = command("predict", run, f"{table}{new}", "--out", out, *flags)
    return result.output, pd.read_csv(out, keep_default_na=False) if out.exists() else None


def accuracy(calls, frame):
    return (calls.predicted.to_numpy() == frame.dx.to_numpy()).mean()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    frame = serum(0)
    frame.iloc[7, 4], frame.iloc[9, 0], frame.iloc[11, -1] = 987654.0, -999, None
    frame.iloc[13, :3] = np.nan
    return trained(
        tmp_path_factory.mktemp("serum"), frame.assign(m0=frame.m0.abs()), max_features=3
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (np.log2, "logarithms"),
        (lambda values: values / 4, "another unit"),
        (lambda values: values.assign(m1=values.m1 * 20), "another unit"),
        (lambda values: values * [9, 1 / 9, 9, 1, 1, 1, 1, 1], "another platform"),
    ],
)
def test_a_shifted_table_gets_no_calls_unless_that_is_overruled(run, change, cause):
    new = change(serum(1).drop(columns="dx"))
    said, calls = predicted(run, new)
    assert (calls, cause in said, "'m1'" in said) == (None, True, True)
    said, calls = predicted(run, new, "--allow-shift")
    assert (len(calls), "The calls may be wrong" in said) == (80, True)


@pytest.mark.parametrize("rows", [slice(None), slice(1, None, 2), slice(0, 6, 2), slice(1)])
def test_any_mix_of_the_classes_gets_its_calls(run, rows):
    new = serum(1).iloc[rows]
    assert accuracy(predicted(run, new)[1], new) > 0.65


def test_a_single_sample_far_below_the_floor_is_flagged(run):
    new = serum(1).iloc[:10].copy()
    new.iloc[2, :3] = np.log(new.iloc[2, :3].astype(float))
    flags = predicted(run, new)[1]["flags"]
    assert np.flatnonzero(flags.str.contains("far from training")).tolist() == [2]


@pytest.mark.slow
def test_the_model_and_the_page_hold_nothing_about_any_one_sample(run, tmp_path):
    nested_report(run)
    said = " ".join(read_json(run / "summary.json")["notes"])
    assert "MRN-4471007" in said
    assert "987654" in said
    predicted(run, serum(0), "--label", "dx", "--report", tmp_path / "page.html")
    for file in run / "model.json", run / "report.html", tmp_path / "page.html":
        text = re.sub(r"data:image[^\"']*", "", file.read_text("utf-8"))
        assert not re.search(r"MRN|44710|987654|\brow \d", text)

    def longest(part):
        inner = part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
        return max([len(part) * isinstance(part, list), *map(longest, inner)]) if inner else 0

    assert longest(json.loads((run / "model.json").read_text())) < 10


def test_overlap_is_checked_in_the_runs_folder_and_only_there(run, tmp_path):
    assert "was trained on 77 of these 80" in predicted(run, serum(0), "--label", "dx")[0]
    (bare := tmp_path / "a" / "b" / "c").mkdir(parents=True)
    shutil.copy(run / "model.json", bare)
    said = predicted(bare, serum(0), "--label", "dx")[0]
    assert ("was not checked" in said, "of these 80" in said) == (True, False)


def plated(seed, offsets, names):
    frame, plate = serum(seed, 90), np.arange(90) // 30
    frame.iloc[:, :8] = np.log(frame.iloc[:, :8]) + np.array(offsets)[plate]
    return frame.assign(plate=np.array(names)[plate])


@pytest.mark.slow
def test_a_batch_gets_its_namesakes_offset_only_if_that_fits(tmp_path):
    offsets = np.random.default_rng(0).normal(0, 1.5, (6, 8))
    run = trained(
        tmp_path, plated(0, offsets[:3], [*"ABC"]), {"batch": "plate"}, correct_batches=True
    )
    same = plated(1, offsets[:3], [*"abc"]).query("dx == 'case'")
    said, calls = predicted(run, same)
    assert (accuracy(calls, same) > 0.85, "Warning: Training ha" in said) == (True, False)
    other = plated(2, offsets[3:], [*"ABC"])
    said, calls = predicted(run, other)
    assert (accuracy(calls, other) > 0.85, "count as new batches" in said) == (True, True)


@pytest.mark.slow
def test_an_offset_that_moves_the_controls_onto_the_cases_is_noticed(tmp_path):
    offsets = np.outer([0, 1, 2], [0.9] * 3 + [0] * 5)
    reading, options = {"batch": "plate"}, {"correct_batches": True, "max_features": 3}
    run = trained(tmp_path, plated(0, offsets, [1, 2, 3]), reading, **options)
    new = plated(1, offsets[[1, 0, 2]], [1, 2, 3])
    said, calls = predicted(run, new)
    assert (accuracy(calls, new) > 0.9, "named '1', '2' too" in said) == (True, True)


@pytest.mark.slow
def test_a_batch_that_lacked_a_table_is_new_for_that_table(tmp_path):
    offsets = np.array([[0.0], [1], [-3]]) * np.ones(8)
    ms = plated(0, offsets, [*"ABC"])
    other = serum(3, 90).iloc[:, 3:8].set_axis(ms.index).assign(dx=ms.dx, plate=ms.plate)
    frames = {"rna": other, "ms": ms.query("plate != 'C'").drop(columns=["dx", "plate"])}
    run = trained(tmp_path, frames, {"batch": "plate"}, correct_batches=True, max_features=2)
    new = plated(1, offsets, [*"ABC"]).query("plate == 'C'")
    said, calls = predicted(run, new, table="ms=")
    assert (accuracy(calls, new) > 0.8, "no offset for 'C'" in said) == (True, True)


@pytest.mark.slow
def test_a_table_that_only_one_batch_has_can_be_normalised(tmp_path):
    both = serum(0, 60).assign(site=np.repeat([*"AB"], 30))
    frames = {"rna": both, "ms": serum(1, 60).iloc[:30, :8].set_axis(both.index[:30])}
    run = trained(tmp_path, frames, {"batch": "site"}, normalize="median", max_missing=0.9)
    assert None not in read_json(run / "summary.json")["batches"]["mcc_by_batch"].values()


@pytest.mark.slow
def test_group_changes_only_the_intervals_of_a_paired_model(tmp_path):
    frame = serum(0).assign(patient=np.arange(80) // 2, site=np.arange(80) // 8)
    run = trained(tmp_path, frame, {"paired": "patient"}, max_features=2)
    new = serum(1).assign(patient=frame.patient.to_numpy(), site=frame.site.to_numpy())
    marker = read_json(run / "summary.json")["panel"][0]
    new.loc[new.index[0], marker] = np.nan
    plain, by_site = (
        predicted(run, new, "--label", "dx", *more) for more in ([], ["--group", "site"])
    )
    pd.testing.assert_frame_equal(plain[1], by_site[1])
    assert plain[0] != by_site[0]
    assert plain[1]["flags"].str.contains(f"missing {marker}").tolist()[:3] == [True, True, False]


@pytest.mark.slow
def test_absent_counts_are_zero_unless_they_held_much_of_the_total(tmp_path):
    def species(seed):
        rng, frame = np.random.default_rng(seed), serum(seed, width=40)
        means = frame.iloc[:, :40] * np.r_[np.ones(20), np.full(20, 0.004)]
        means.iloc[:, 19] *= 10 * (rng.random(80) < 0.7)
        return pd.DataFrame(rng.poisson(means), frame.index, means.columns).assign(dx=frame.dx)

    run, new = trained(tmp_path, species(0), normalize="total", max_features=2), species(1)
    whole = predicted(run, new.assign(m30=0, m31=0))[1]
    said, calls = predicted(run, new.drop(columns=["m30", "m31"]))
    pd.testing.assert_frame_equal(calls, whole)
    assert "2 absent columns as zero" in said
    for needed in "m19", "m5", read_json(run / "summary.json")["panel"][0]:
        assert predicted(run, new.drop(columns=needed))[1] is None


def cycles(seed, less=0.0):
    """IL6 comes three cycles earlier in the cases, which also have more RNA."""
    rng, case = np.random.default_rng(seed), np.arange(60) % 2
    loading = rng.normal(0, 1, (60, 1)) - 2 * case[:, None] + less
    values = np.array([19, 18, 31, 30, 27, 28]) + loading + rng.normal(0, 0.4, (60, 6))
    values[:, 2] -= 3 * case
    frame = pd.DataFrame(values, columns=["GAPDH", "ACTB", "IL6", "TNF", "MYC", "TP53"])
    return frame.assign(dx=np.where(case, "case", "control")).rename_axis("sample")


def test_cycles_have_their_references_subtracted_and_not_detected_is_high(tmp_path):
    run = trained(tmp_path, cycles(0), {"values": "ct"}, references=("GAPDH,ACTB",))
    assert read_json(run / "summary.json")["confirmed"] == ["IL6"]
    calls, scarce = (predicted(run, cycles(1, less))[1] for less in (0, 4))
    assert accuracy(calls, cycles(1)) > 0.95
    assert np.allclose(calls.p_case, scarce.p_case)
    undetected = cycles(1).iloc[:2].assign(IL6="not detected")
    assert predicted(run, undetected)[1].predicted.tolist() == ["control"] * 2
    flags = "--label", "dx", "--references", "GAPDH,ACTB", "--out", tmp_path / "out"
    result = command("run", tmp_path / "t.csv", *flags)
    assert (result.exit_code, "--values ct" in result.output) == (1, True)


@pytest.mark.slow
def test_samples_that_lack_a_table_are_no_failure_of_its_references(tmp_path):
    frames = {"a": serum(0, 60).set_axis(cycles(0).index), "b": cycles(0).iloc[:40, :6]}
    run = trained(tmp_path, frames, {"values": {"b": "ct"}}, references=("b:GAPDH",))
    assert read_json(run / "summary.json")["signal"]
