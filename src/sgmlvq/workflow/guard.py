"""Guard a folder of results: one run at a time, no damaged file, and no job left in a queue."""

import errno
import getpass
import logging
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sgmlvq.errors import InputError
from sgmlvq.files import UNFINISHED, write_text
from sgmlvq.store import provenance

_MARK = ".sgmlvq"
_NEARLY_FULL = 1 << 16
_NO_SPACE = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


def claim(folder: Path, command: str) -> None:
    """Mark `folder` as belonging to this command, unless it holds anything else."""
    mark = folder / _MARK
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a folder with --out.")
    if mark.is_file() and mark.read_text("utf-8", "replace").strip() == command:
        return
    if folder.is_dir() and any(not path.name.endswith(UNFINISHED) for path in folder.iterdir()):
        raise InputError(
            f"{folder} holds files that `sgmlvq {command}` did not make, and they are left as they "
            "are: give a new or empty folder with --out."
        )
    write_text(mark, f"{command}\n")


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keep other runs out of `out`. The system frees the lock if this process is killed."""
    (out / "logs").mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock((out / "logs" / ".lock").resolve(), timeout=0).acquire()
    except Timeout:
        raise InputError(
            f"Another run is at work in {out.resolve()}: wait for it, or use another folder."
        ) from None
    with lock:
        yield


def verify(root: Path) -> None:
    """Raise `InputError` if a file of a finished run has changed since."""
    finished = (root / provenance.FILE).exists()
    if finished and (damaged := provenance.changed(provenance.recorded_checksums(root))):
        more = f" and {len(damaged) - 5} more" if damaged[5:] else ""
        raise InputError(
            f"Damaged or changed since the run made it: {', '.join(map(str, damaged[:5]))}{more}. "
            "Delete it or move it away, and run again to have it rebuilt."
        )


def lacks(root: Path, files: Collection[Path]) -> bool:
    """Return whether a finished run has lost one of these files, which Snakemake does not know."""
    with suppress(FileNotFoundError, InputError):  # `verify` reports a damaged provenance.
        listed = provenance.recorded_checksums(root)
        return any(root / file in listed and not (root / file).exists() for file in files)
    return False


def remove_unfinished(folder: Path) -> None:
    """Remove what killed jobs left half written."""
    for path in folder.rglob(f".*.[0-9]*{UNFINISHED}"):
        path.unlink(missing_ok=True)


def lack_of_space(out: Path, messages: Iterable[str] = ()) -> str | None:
    """Return what to tell the user if the disk is full, or if a message says that it was."""
    was_full = any(words in line for line in messages for words in _NO_SPACE)
    if was_full or shutil.disk_usage(out).free < _NEARLY_FULL:
        return f"No space left for {out.resolve()}: free some, and run again to resume."
    return None


#: Holds the name that all jobs of the last run share, and the folder that they work in.
_NOTE = Path("logs", ".submitted")
#: The executor's longest pause between two polls, in seconds, and a margin for the poll itself.
_LONGEST_PAUSE = 180 + 20
#: The flag of sbatch for each resource that SLURM may refuse.
_FLAGS = {
    "slurm_account": "--account",
    "slurm_partition": "--partition",
    "runtime": "--time",
    "mem_mb": "--mem",
    "mem_mb_per_cpu": "--mem-per-cpu",
    "constraint": "--constraint",
    "qos": "--qos",
    "clusters": "--clusters",
}


class JobName(logging.Handler):
    """Notes the name that the SLURM executor announces for its jobs. Other runs have none."""

    announced = ""

    def emit(self, record: logging.LogRecord) -> None:
        """Look at one line of Snakemake's log."""
        if found := re.fullmatch(r"SLURM run ID: (\S+)", str(record.msg)):
            self.announced = found[1]


def _ask(*words: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(words, capture_output=True, text=True, check=False)


def refusals(jobs: Iterable[Any], executor: Any) -> list[str]:
    """After a failure, return sbatch's own words on the first job or group that it refuses.

    Snakemake drops those words when a group is refused. The flags here only resemble those of the
    executor, whose settings `executor` holds, so a refusal is no reason to stop a run.
    """
    shared = [
        f"--{key}={value}" for key in ("qos", "reservation") if (value := getattr(executor, key))
    ]
    commands = {}
    for job in jobs:
        asked = {flag: job.resources.get(name) for name, flag in _FLAGS.items()}
        # Like the executor, send one account of a list, and only one of the two flags for memory.
        asked["--account"] = re.split(r"[,\s]+", str(asked["--account"] or "").strip())[0]
        asked["--mem"] = None if asked["--mem-per-cpu"] else asked["--mem"]
        flags = [f"{flag}={value}" for flag, value in asked.items() if value]
        extra = shlex.split(job.resources.get("slurm_extra") or "")
        commands["sbatch", "--test-only", *flags, *shared, *extra, "--wrap=true"] = job.name
    for words, name in commands.items():
        if (answer := _ask(*words)).returncode:
            return [
                f"SLURM refuses a test submission of the job {name}: {answer.stderr.strip()}\n"
                f"The command was: {shlex.join(words)}"
            ]
    return []


def check_polling(executor: Any) -> None:
    """Raise `InputError` if the executor could miss the end of a job, and so wait for ever."""
    site = dict(re.findall(r"(\w+) *= *(\S+)", _ask("scontrol", "show", "config").stdout))
    age = int(site.get("MinJobAge", 0))  # With 0, SLURM forgets nothing.
    accounting = "slurmdbd" in site.get("AccountingStorageType", "")
    # The executor turns to sacct by itself only where jobs are forgotten within three first polls.
    by_sacct = (
        executor.status_command == "sacct" or age < 3 * executor.init_seconds_before_status_checks
    )
    if not 0 < age <= _LONGEST_PAUSE or (accounting and by_sacct):
        return
    remedy = (
        "Copy the profile, set `slurm-status-command: sacct` in the copy, and give it to --profile."
        if accounting
        else "It keeps no accounting either. Ask for a MinJobAge of 300, or run without --profile "
        "inside one allocation, as in `srun -c 16 sgmlvq run ...`."
    )
    raise InputError(
        f"This SLURM forgets a finished job after {age} s (MinJobAge), but Snakemake may ask only "
        f"every 180 s, and would then wait for ever. {remedy}"
    )


def remember(out: Path, name: str) -> None:
    """Note the name of this run's jobs, so that they can be cancelled even after `kill -9`."""
    write_text(out / _NOTE, f"{name}\n{out.resolve()}")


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
