"""The shipped profile: what it would submit, and runs on a real SLURM."""

import os
import re
import shutil
import signal
from collections import Counter

import pytest
import yaml
from support import ROOT, as_csv, command, launched, planted, results_of
from system.harness import PATIENCE, attempt, succeed, wait_for, workflow
from system.slurm import PROGRAMS, started

PROFILE = ROOT / "workflow" / "profiles" / "slurm"
POLLING = "slurm-init-seconds-before-status-checks"


@pytest.fixture
def slurm():
    if not all(PROGRAMS.values()) or os.geteuid() != 0:
        pytest.skip("needs munge, slurmctld, slurmd and SLURM's clients, and root to start them")
    with started() as running:
        yield running


@pytest.mark.slow
def test_short_folds_go_in_groups(tmp_path):
    (tmp_path / "wide.csv").write_bytes(bytes(5_000_000))  # a plan only asks for its size
    config = "protocol=nested", "datasets=[pima,wide]", "repeats=3", "folds=10"
    table = "tables={wide: {data: wide.csv, label: status}}"
    said = succeed([*workflow("--dry-run", "--profile", PROFILE), *config, table], cwd=tmp_path)
    groups = Counter(re.findall(r"Group job (\w+)", said))
    assert groups == {"reading": 1, "short": 2, "long": 32, "report": 2}


@pytest.mark.slow
@pytest.mark.slurm
def test_neither_a_download_nor_a_job_over_the_time_limit_enters_the_queue(slurm, tmp_path):
    brief = "--profile", PROFILE, "--default-resources", "slurm_partition=brief"
    run = attempt(workflow(*brief), cwd=tmp_path, env=slurm.env)
    assert (run.returncode, "Requested time limit is invalid" in run.stdout) == (1, True), (
        run.stdout
    )

    flags = "results/downloads/pima/diabetes.arff", "--profile", PROFILE, f"--{POLLING}", "2"
    words = [*workflow(*flags), "datasets=[pima]", "mirror=."]
    run = attempt(words, cwd=tmp_path, env=slurm.env)
    assert "download-diabetes.arff failed" in run.stdout
    assert slurm.history() == []


@pytest.mark.slow
@pytest.mark.slurm
def test_a_cancelled_job_is_retried_and_no_byte_differs(slurm, trap, undisturbed, tmp_path):
    words = workflow("--profile", PROFILE, f"--{POLLING}", "2")
    process = trap.hold(words, cwd=tmp_path, env=slurm.env)
    [folds] = slurm.queue()
    slurm.ask("scancel", folds)
    wait_for(lambda: folds not in slurm.queue())
    trap.release()
    said = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 0, said
    assert results_of(tmp_path / "results") == results_of(undisturbed)

    # Two folds in turn: one core, the memory of one, and the time of both, doubled on the retry.
    assert [job for job in slurm.history() if job[0] == "short"] == [
        ("short", "CANCELLED", "1", "1001M", "6:00"),
        ("short", "COMPLETED", "1", "2001M", "10:00"),
    ]
    assert {job[0] for job in slurm.history()} == {"reading", "short", "figures", "report"}


@pytest.mark.slow
@pytest.mark.slurm
def test_the_command_leaves_no_job_behind_and_resumes(slurm, trap, tmp_path):
    data, out = as_csv(planted(40, 4), tmp_path / "a.csv"), tmp_path / "my {study}"
    design = "--label", "status", "--repeats", 1, "--folds", 2, "--max-features", 2
    words = launched("run", data, *design, "--out", out, "--cores", 8, "--profile", "slurm")
    trap.file = "model.json"

    process = trap.hold(words, env=slurm.env)
    [orphan] = slurm.queue()
    process.kill()
    process.communicate()
    (trap.folder / "caught").unlink()

    copy = shutil.copytree(out, tmp_path / "copy")
    succeed(launched("run", data, *design, "--out", copy), env=slurm.env)
    assert slurm.queue() == [orphan]

    process = trap.hold(words, env=slurm.env)
    wait_for(lambda: orphan not in slurm.queue())
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=PATIENCE)[0].endswith("Aborted!\n")
    wait_for(lambda: not slurm.queue() and not trap.processes())
    fits = [job[:3] for job in slurm.history() if job[0] != "reading"]
    assert fits == [("short", "CANCELLED", "1")] * 2

    own = yaml.safe_load((PROFILE / "config.yaml").read_bytes()) | {POLLING: 2}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(own))
    assert "Panel of 2" in succeed([*words[:-1], tmp_path], env=slurm.env)
    assert command("audit", out).exit_code == 0
