"""Keep the finished folds of a job that fits several, in case the job is killed.

Snakemake deletes all of a job's outputs before it starts the job again. So finished folds wait in
a hidden folder, and move to their places when the last one is done.
"""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from sgmlvq.evaluation.nested.records import FoldFiles
from sgmlvq.io.files import checksum


def write_in_turn(
    fit: Callable[[int, FoldFiles], None], folds: Sequence[FoldFiles], inputs: Sequence[Path]
) -> None:
    """Call `fit` with each fold's number, unless an earlier job did so with the same `inputs`."""
    key = hashlib.sha256(repr([(file.name, checksum(file)) for file in inputs]).encode())
    hidden = folds[0].model.parents[1] / ".checkpoints"
    waiting = [FoldFiles.inside(hidden / f"{key.hexdigest()[:16]}-{n}") for n in range(len(folds))]
    for fold, files in enumerate(waiting):
        if not all(file.exists() for file in files):
            fit(fold, files)
    for files, targets in zip(waiting, folds, strict=True):
        for file, target in zip(files, targets, strict=True):
            file.replace(target)
    shutil.rmtree(hidden)
