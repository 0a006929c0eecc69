"""Keep a folder of results sound: one run at a time, and nothing built on a damaged file."""

import errno
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sgmlvq.errors import InputError
from sgmlvq.io.files import UNFINISHED, write_text
from sgmlvq.runs import provenance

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
