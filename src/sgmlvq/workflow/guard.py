"""Keeps a folder of results sound: one run at a time, and nothing built on a damaged file."""

import errno
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from sgmlvq.errors import InputError
from sgmlvq.evaluation import provenance
from sgmlvq.io.files import UNFINISHED, write_text

FIGURES = "figures"
_MARK = ".sgmlvq"
_NEARLY_FULL = 1 << 16
_NO_SPACE = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


def claim(folder: Path, command: str) -> None:
    """Make `folder` the command's own, unless it holds anything else."""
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


def lock(out: Path) -> BaseFileLock:
    """Hold `out` for as long as the lock lives. The system frees it if this process is killed."""
    (out / "logs").mkdir(parents=True, exist_ok=True)
    held: BaseFileLock = FileLock((out / "logs" / ".lock").resolve(), timeout=0)
    try:
        held.acquire()
    except Timeout:
        raise InputError(
            f"Another run is at work in {out.resolve()}: wait for it, or use another folder."
        ) from None
    return held


def verify(root: Path) -> None:
    """Name the files of a finished run that have changed since."""
    if not (root / provenance.FILE).exists():
        return
    checksums = provenance.recorded_checksums(root)
    if damaged := provenance.changed(checksums):
        more = f" and {len(damaged) - 5} more" if damaged[5:] else ""
        raise InputError(
            f"Damaged or changed since the run made it: {', '.join(map(str, damaged[:5]))}{more}. "
            "Delete it or move it away, and run again to have it rebuilt."
        )
    for path in checksums:  # Snakemake knows only the folder of figures, not its files
        if FIGURES in path.relative_to(root).parts and path.parent.exists() and not path.exists():
            shutil.rmtree(path.parent)


def discard_unfinished(figures: Path) -> None:
    """Remove a folder of figures that lacks the stamp which Snakemake gives to a finished one."""
    if figures.is_dir() and not (figures / ".snakemake_timestamp").exists():
        shutil.rmtree(figures)


def want_of_space(out: Path, said: Iterable[str] = ()) -> str | None:
    """Return what to tell the user if the disk is full, or if a message says that it was."""
    was_full = any(words in line for line in said for words in _NO_SPACE)
    if was_full or shutil.disk_usage(out).free < _NEARLY_FULL:
        return f"No space left for {out.resolve()}: free some, and run again to resume."
    return None


def sweep(out: Path) -> None:
    """Remove what killed jobs left half written."""
    for path in out.rglob(f".*{UNFINISHED}"):
        path.unlink(missing_ok=True)
