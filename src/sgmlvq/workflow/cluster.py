"""On SLURM: check that jobs can be submitted, and cancel those that outlive their run."""

import getpass
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sgmlvq.errors import InputError
from sgmlvq.io.files import write_text
from sgmlvq.workflow.workarounds import poll_before_slurm_forgets, sbatch_refusal

#: Holds the name that all jobs of the last run share, and the folder that they work in.
_NOTE = Path("logs", ".submitted")


def _slurm_executor(workflow: Any, job: Any) -> Any:
    executor = workflow.scheduler.get_executor(job)
    return executor if type(executor).__module__ == "snakemake_executor_plugin_slurm" else None


def check_submissions(workflow: Any, jobs: Iterable[Any]) -> None:
    """Raise `InputError` with sbatch's own words if it refuses any of these jobs."""
    asked = set()
    for job in jobs:
        if (executor := _slurm_executor(workflow, job)) and (
            key := str(job.resources)
        ) not in asked:
            asked.add(key)
            if refused := sbatch_refusal(executor, job):
                raise InputError(f"SLURM refuses the job {job.name}: {refused}")


def prepare(workflow: Any, out: Path) -> None:
    """Get ready for the first submission. This does nothing unless SLURM runs some job."""
    dag = workflow.dag
    jobs = list(dict.fromkeys(dag.get_job_group(job) or job for job in dag.needrun_jobs()))
    if executor := next(filter(None, (_slurm_executor(workflow, job) for job in jobs)), None):
        check_submissions(workflow, jobs)
        poll_before_slurm_forgets(executor)
        write_text(out / _NOTE, f"{executor.run_uuid}\n{out.resolve()}")


def forget(out: Path) -> None:
    """Note that no job is left."""
    (out / _NOTE).unlink(missing_ok=True)


def cancel(out: Path) -> None:
    """Cancel whatever the last run in `out` has left in the queue."""
    note = (out / _NOTE).read_text("utf-8") if (out / _NOTE).exists() else ""
    name, _, folder = note.partition("\n")
    # A copy of the folder has the note too, but the jobs belong to the original.
    if name and folder == str(out.resolve()) and shutil.which("scancel"):
        words = ["scancel", "--quiet", f"--user={getpass.getuser()}", f"--name={name}"]
        if subprocess.run(words, check=False).returncode == 0:
            forget(out)
