"""Keep the finished folds of a job that fits several, in case the job is killed.

Snakemake deletes all of a job's outputs before it starts the job again. So finished folds wait in
a hidden folder, and move to their places when the last one is done.
"""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from sgmlvq.io.files import checksum

#: A named tuple of the files of one fold.
Files = TypeVar("Files", bound=Any)


def fingerprint(inputs: Sequence[Path]) -> str:
    """Return a hash of the names and contents of a job's inputs, which include its stamp."""
    contents = [(file.name, checksum(file)) for file in inputs]
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:16]


def write_in_turn(
    fit: Callable[[int, Files], None], folds: Sequence[Files], inputs: Sequence[Path]
) -> None:
    """Call `fit` with each fold's number, unless an earlier job did so with the same `inputs`."""
    key = fingerprint(inputs)
    hidden, waiting = folds[0][0].parents[1] / ".checkpoints", []
    for fold, files in enumerate(folds):
        folder = hidden / f"{key}-{fold}"
        waiting.append(files._make(folder / file.name for file in files))
    for fold, files in enumerate(waiting):
        if not all(file.exists() for file in files):
            fit(fold, files)
    for files, targets in zip(waiting, folds, strict=True):
        for file, target in zip(files, targets, strict=True):
            file.replace(target)
    shutil.rmtree(hidden)
