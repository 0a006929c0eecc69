"""What goes wrong around a run, each against the real workflow."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from support import ROOT, as_csv, command, launched, planted, results_of
from system.harness import (
    PATIENCE,
    attempt,
    copy_of_the_project,
    reproduce,
    stamps,
    succeed,
    wait_for,
    workflow,
)

pytestmark = pytest.mark.slow
FOLDS = "paper/wine/folds/repeat-0"
PLAIN = workflow("--cores", "2")


def refused(words, **options):
    run = attempt(words, **options)
    assert run.returncode == 1, run.stdout
    assert "Traceback" not in run.stdout
    return run.stdout


def own_log(folder):
    return "".join(path.read_text() for path in folder.glob(".snakemake/log/*"))


def test_a_live_run_keeps_its_folder_and_a_killed_one_resumes(trap, undisturbed, tmp_path):
    words = reproduce(tmp_path, "--cores", 2)
    process = trap.hold(words)
    assert "Another run is at work" in refused(words)
    assert "Another run is at work" in refused([*PLAIN, f"out={tmp_path}"], cwd=trap.folder)
    wait_for(lambda: "(Rule: train)" in own_log(tmp_path), process)
    done = stamps(tmp_path / FOLDS / "fold-0", "trace.csv")

    process.kill()  # the command alone: Snakemake and its job must follow by themselves
    process.communicate()
    wait_for(lambda: not trap.processes())
    assert list(tmp_path.rglob("*.unfinished"))

    succeed(words)
    assert results_of(tmp_path) == results_of(undisturbed)
    assert stamps(tmp_path / FOLDS / "fold-0", "trace.csv") == done
    assert not list(tmp_path.rglob("*.unfinished"))


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache by XDG_CACHE_HOME")
@pytest.mark.parametrize("fault", ["empty file", "nowhere to write"])
def test_the_kernels_are_compiled_again_if_their_cache_fails(
    finished, undisturbed, tmp_path, fault
):
    home, cache = copy_of_the_project(tmp_path / "home"), "src/sgmlvq/core/__pycache__"
    env = {key: os.environ[key] for key in os.environ if key != "NUMBA_CACHE_DIR"}
    if fault == "empty file":
        for index in shutil.copytree(ROOT / cache, home / cache).glob("kernels.*.nbi"):
            index.write_bytes(b"")
    else:
        (home / cache).touch()  # Unlike permissions, a file stops root as well.
        env["XDG_CACHE_HOME"] = str(tmp_path)
        (tmp_path / "numba").touch()
    (finished / FOLDS / "fold-1" / "trace.csv").unlink()
    said = succeed([*workflow("--cores", "2", home=home), "out=."], cwd=finished, env=env)
    assert said.count("compiling its kernels") == 1
    assert results_of(finished) == results_of(undisturbed)


@pytest.mark.parametrize("protocol", ["paper", "nested"])
def test_a_folder_of_the_first_release_can_be_run_again(tmp_path, protocol):
    out = shutil.copytree(ROOT / "tests/fixtures/format-1" / protocol, tmp_path / "results")
    table = planted(40, 4, groups=tuple(f"p{row}" for row in range(40)), batches=tuple("aabb") * 10)
    data = as_csv(table, tmp_path / "study.csv")
    if protocol == "paper":
        words = [
            *workflow("--cores", "2", "--configfile", out / "settings.yaml"),
            "datasets=[study]",
        ]
    else:
        (out / ".sgmlvq").write_text("run\n")
        words = launched(
            "run", data, "--label", "status", "--folds", 2, "--repeats", 1, "--out", out
        )
    succeed(words, cwd=tmp_path)
    kept = (out / "earlier" / "1").rename(tmp_path / "kept")
    assert all(b"s0-0" in path.read_bytes() for path in out.rglob("split.json"))
    assert command("audit", out).exit_code == 0
    assert results_of(kept) == results_of(ROOT / "tests/fixtures/format-1" / protocol)
    assert command("audit", kept).exit_code == 0


@pytest.mark.parametrize("door", ["command", "snakemake"])
def test_kills_at_random_moments_change_no_byte(trap, undisturbed, tmp_path, door):
    out, chance, done = tmp_path / "results", random.Random(door), {}
    words = reproduce(out) if door == "command" else PLAIN
    early = "paper/wine/data/table.json", f"{FOLDS}/splits.json", f"{FOLDS}/fold-0/trace.csv"
    for moment in *early, f"{FOLDS}/fold-1/tipping.json", "figures/wine/figure1.png":
        process = trap.start(words, cwd=tmp_path)
        wait_for((out / moment).exists, process)
        time.sleep(chance.uniform(0, 0.6))
        chance.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
        process.communicate()
        wait_for(lambda: not trap.processes())
        for tested in out.rglob("tipping.json"):
            done = stamps(tested.parent, "trace.csv") | done
    succeed(words, cwd=tmp_path)
    assert results_of(out) == results_of(undisturbed)
    assert done
    assert done.items() <= stamps(out, "trace.csv").items()


@pytest.mark.parametrize("whom", ["killpg", "kill"])
def test_ctrl_c_leaves_no_process_and_nothing_half_written(trap, finished, whom):
    (finished / FOLDS / "fold-1" / "trace.csv").unlink()
    process = trap.hold(reproduce(finished))
    getattr(os, whom)(process.pid, signal.SIGINT)
    said = process.communicate(timeout=PATIENCE)[0]
    assert (process.returncode, said.split()[-1]) == (1, "Aborted!")
    wait_for(lambda: not trap.processes())
    assert not list(finished.rglob("*.unfinished"))


def test_a_failing_fold_is_named_and_no_mean_is_left(trap, finished):
    (finished / FOLDS / "fold-1" / "trace.csv").unlink()
    process = trap.fail(reproduce(finished))
    said = process.communicate(timeout=PATIENCE)[0]
    log = finished / "logs" / "paper" / "wine" / "train-repeat-0-fold-1.log"
    assert process.returncode == 1
    assert f"wine train-repeat-0-fold-1 failed. ArithmeticError: planted fault Log: {log}" in said
    assert "Traceback" not in said
    assert "Traceback" in log.read_text()
    assert not {"table1.csv", "report.html", "provenance.json"} & set(os.listdir(finished))


def test_a_finished_run_outlives_a_killed_one_with_other_settings(trap, finished, undisturbed):
    process = trap.hold(reproduce(finished, "--seed", 1))
    os.killpg(process.pid, signal.SIGKILL)
    kept = finished / "earlier" / "1"
    assert f"It is kept in {kept}." in process.communicate()[0]
    assert results_of(kept) == results_of(undisturbed)
    assert command("audit", kept).exit_code == 0


def test_a_job_that_is_killed_is_named(trap, finished):
    (finished / FOLDS / "fold-1" / "trace.csv").unlink()
    process = trap.hold(reproduce(finished))
    [job] = [each for each in trap.processes() if ".train.py" in str(each.info["cmdline"])][-1:]
    job.kill()
    said = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 1
    assert "train-repeat-0-fold-1 failed. It ended early" in said


def test_damaged_files_are_named_and_deleted_ones_rebuilt(finished, undisturbed):
    path, figure = finished / FOLDS / "fold-0" / "path.npz", next(finished.rglob("*.png"))
    path.write_bytes(path.read_bytes()[:-100])
    assert f"Damaged or changed since the run made it: {path}." in refused(reproduce(finished))

    path.unlink()
    figure.unlink()
    other = stamps(finished / FOLDS / "fold-1", "path.npz")
    succeed(reproduce(finished))
    assert results_of(finished) == results_of(undisturbed)
    assert stamps(finished / FOLDS / "fold-1", "path.npz") == other


def test_one_deleted_figure_is_drawn_again_and_the_users_own_is_kept(finished, undisturbed):
    (figure := next(finished.rglob("*.png"))).unlink()
    figure.with_name("mine.png").write_text("mine")
    trained = stamps(finished, "trace.csv")
    assert "It is kept" not in succeed(reproduce(finished))
    assert "mine.png" not in (finished / "provenance.json").read_text()
    figure.with_name("mine.png").unlink()
    assert results_of(finished) == results_of(undisturbed)
    assert stamps(finished, "trace.csv") == trained


def test_a_damaged_file_of_an_unfinished_run_is_named(finished):
    for name in "provenance.json", f"{FOLDS}/fold-0/tipping.json", f"{FOLDS}/fold-0/trace.csv":
        (finished / name).unlink()
    (finished / FOLDS / "splits.json").write_text('{"seed": 0, "fo')
    assert f"{FOLDS}/splits.json is damaged" in refused(reproduce(finished))


def test_more_repeats_run_only_the_new_ones(finished):
    before = stamps(finished / FOLDS, "*.*")
    assert "It is kept" not in succeed(reproduce(finished, repeats=2))
    assert stamps(finished / FOLDS, "*.*") == before
    assert set(pd.read_csv(finished / "table1.csv").runs) == {4}


@pytest.mark.parametrize("name", ["notes.txt", ".sgmlvq"])
def test_a_folder_of_someone_elses_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("run")
    result = command("reproduce", "--out", tmp_path)
    assert (result.exit_code, "did not make" in result.output) == (1, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "run"}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("door", ["command", "snakemake"])
def test_an_unwritable_folder_is_named(tmp_path, door):
    mortal = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if mortal and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere, and there is no setpriv to change that")
    out = tmp_path / "results"
    out.mkdir(0o555)
    said = refused([*mortal, *(reproduce(out) if door == "command" else PLAIN)], cwd=tmp_path)
    assert "results" in said.splitlines()[-1]
    assert "Permission denied" in said.splitlines()[-1]
    assert not list(out.iterdir())


@pytest.fixture
def small_disk(tmp_path):
    """The words that run a command where `tmp_path` is a disk of its own, and a view of it."""
    script = 'mount -t tmpfs -o size=40k tmpfs "$0" && echo mounted && read -r _'
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("needs Linux's mount namespaces")
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("may not mount a disk in a namespace of its own")
        inside = [
            "nsenter",
            f"--target={holder.pid}",
            "--user",
            "--mount",
            "--preserve-credentials",
        ]
        yield inside, tmp_path.joinpath(f"/proc/{holder.pid}/root{tmp_path}")


def test_a_full_disk_is_named_and_leaves_only_whole_files(small_disk, undisturbed, tmp_path):
    (inside, view), whole = small_disk, results_of(undisturbed)
    for size in "40k", "200k", "600k":  # each lets the run get somewhat further
        succeed([*inside, "mount", "-o", f"remount,size={size}", tmp_path])
        assert "No space left for" in refused([*inside, *reproduce(tmp_path)])
        assert results_of(view).items() <= whole.items()
        assert not list(view.rglob("*.unfinished"))
    succeed([*inside, "mount", "-o", "remount,size=100m", tmp_path])
    succeed([*inside, *reproduce(tmp_path)])
    assert results_of(view) == whole


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache by XDG_CACHE_HOME")
def test_a_cache_that_cannot_be_made_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file" / "cache"))
    result = command("reproduce", "--out", tmp_path / "out")
    assert (result.exit_code, "Set XDG_CACHE_HOME" in result.output) == (1, True)


def test_a_study_of_another_table_says_so_and_keeps_the_users_files(tmp_path):
    data, out, config = (
        as_csv(planted(40, 4), tmp_path / "a.csv"),
        tmp_path / "out",
        tmp_path / "c.yaml",
    )
    own = "{a: {data: a.csv, label: status}}"
    config.write_text(
        f"{{out: out, repeats: 1, folds: 3, nested: {{baselines: none}}, tables: {own}}}"
    )
    words = launched("run", "--config", config, "--folds", 2)
    succeed(words, cwd=tmp_path)
    assert len(list(out.glob("folds/repeat-0/fold-*"))) == 2
    (out / "figures" / "mine.png").write_text("mine")
    (out / "figures" / "markers.png").unlink()
    assert "It is kept" not in succeed(words, cwd=tmp_path)
    assert (out / "figures" / "markers.png").exists()

    as_csv(planted(40, 4, markers=0), data)
    assert f"It is kept in {out / 'earlier' / '1'}." in succeed(words, cwd=tmp_path)
    assert (out / "figures" / "mine.png").read_text() == "mine"
    assert not (out / "figures" / "markers.png").exists()
    assert command("audit", out).exit_code == 0
