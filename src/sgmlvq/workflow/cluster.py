"""Remembers the name of a run's SLURM jobs, to cancel those that outlive it."""

import getpass
import shutil
import subprocess
from pathlib import Path
from typing import Any

from sgmlvq.io.files import write_text

_NOTE = Path("logs", ".submitted")


def remember(workflow: Any, out: Path) -> None:
    """Note the name that SLURM's executor gives to all jobs of this run."""
    # Snakemake's own list of jobs misses those that it is just submitting or asking about.
    if name := getattr(workflow.scheduler._executor, "run_uuid", None):
        write_text(out / _NOTE, name)


def forget(out: Path) -> None:
    """Note that no job is left."""
    (out / _NOTE).unlink(missing_ok=True)


def cancel(out: Path) -> None:
    """Cancel whatever the last run in `out` has left in the queue."""
    name = (out / _NOTE).read_text("utf-8").strip() if (out / _NOTE).exists() else ""
    if name and shutil.which("scancel"):  # without a name, it could mean all of the user's jobs
        words = ["scancel", "--quiet", f"--user={getpass.getuser()}", f"--name={name}"]
        if subprocess.run(words, check=False).returncode == 0:
            forget(out)
