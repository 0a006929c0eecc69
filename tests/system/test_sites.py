"""Sites that refuse jobs or soon forget them, played by stand-ins for SLURM's commands."""

import os
import shlex
import shutil

import pytest
from support import ROOT
from system.harness import attempt, reproduce, succeed, workflow

from sgmlvq.workflow import cluster

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a shell")
PROFILE = ROOT / "workflow" / "profiles" / "slurm"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Install stand-ins from their shell code. Each records its calls in `NAME.calls`."""
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(**commands):
        silent = dict.fromkeys(("sbatch", "squeue", "scancel", "sacct", "sacctmgr", "sshare"), "")
        usual = {"sinfo": "echo 'all*'", "scontrol": "echo 'MinJobAge = 300 sec'"}
        for name, code in (silent | usual | commands).items():
            (folder / name).write_text(f'#!/bin/sh\necho "$@" >> "$0.calls"\n{code}\n')
            (folder / name).chmod(0o755)
        return folder

    return install


def test_a_refusal_is_shown_in_sbatchs_words_and_not_retried(site, tmp_path):
    words = "sbatch: error: Batch job submission failed: Invalid account or account/partition"
    folder = site(sbatch=f"echo '{words}' >&2; exit 1")
    run = attempt(reproduce(tmp_path / "out", "--profile", "slurm"))
    assert run.returncode == 1
    assert words in run.stdout
    assert "memory" not in run.stdout
    assert words in (tmp_path / "out" / "logs" / "snakemake.log").read_text()
    assert len((folder / "sbatch.calls").read_text().splitlines()) == 1


def test_only_the_folder_that_submitted_jobs_cancels_them(site, tmp_path):
    folder, out = site(), tmp_path / "out"
    (out / "logs").mkdir(parents=True)
    (out / "logs" / ".submitted").write_text(f"sgmlvq_1\n{out.resolve()}")
    cluster.cancel(shutil.copytree(out, tmp_path / "copy"))
    assert not (folder / "scancel.calls").exists()
    cluster.cancel(out)
    assert "--name=sgmlvq_1" in (folder / "scancel.calls").read_text()


@pytest.mark.slow
def test_a_finished_job_is_noticed_before_squeue_forgets_it(site, undisturbed, tmp_path):
    """The job ends just after the third poll, when the executor's own pause would be 40 s."""
    data = shlex.quote(str(undisturbed / "paper" / "wine" / "data"))
    finish = f"mkdir -p results/paper/wine results/logs/paper/wine; cp -r {data} results/paper/wine"
    squeue = f"""
        if [ ! -e "$0.ended" ]; then
            echo '7|RUNNING'
            [ $(wc -l < "$0.calls") -lt 3 ] && exit
            {finish}; touch results/logs/paper/wine/preprocess.tsv; date +%s > "$0.ended"
        elif [ $(($(date +%s) - $(cat "$0.ended"))) -lt 30 ]; then echo '7|COMPLETED'
        else echo '7|FAILED'; fi  # In truth it says nothing, and the run waits for ever.
    """
    site(sbatch="echo 7", squeue=squeue, scontrol="echo 'MinJobAge = 30 sec'")
    target = "results/paper/wine/data/table.json"
    succeed(workflow(target, "--profile", PROFILE, "--retries", "0"), cwd=tmp_path)
