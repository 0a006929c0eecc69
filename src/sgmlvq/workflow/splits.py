"""Write each repeat's `splits.json` without importing scikit-learn once for each repeat.

That import takes far longer than the split. One job for all repeats would avoid it too, but
Snakemake would then fit every fold again whenever a repeat is added.
"""

import filecmp
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from sgmlvq.io.files import write_text
from sgmlvq.runs.splitting import write_outer_folds
from sgmlvq.table import Table
from sgmlvq.workflow.checkpoints import fingerprint


def _write_all(table: Table, folds: int, seeds: Sequence[int], folder: Path) -> None:
    for repeat, seed in enumerate(seeds):
        write_outer_folds(table, folds, seed, folder / f"{repeat}.json")


def write_splits(
    table: Table, folds: int, seeds: Sequence[int], repeat: int, inputs: list[Path], target: Path
) -> None:
    """Write one repeat's file. The first job with these `inputs` computes those of all `seeds`."""
    hidden = target.parents[1] / ".splits"
    computed = hidden / fingerprint(inputs) / f"{repeat}.json"
    with FileLock(hidden.with_suffix(".lock")):
        if not computed.exists():
            shutil.rmtree(hidden, ignore_errors=True)
            _write_all(table, folds, seeds, computed.parent)
        write_text(target, computed.read_text("utf-8"))


def changed_splits(table: Table, folds: int, seeds: Sequence[int], out: Path) -> dict[Path, str]:
    """Return the text of each `splits.json` that `sgmlvq run` must write or replace in `out`."""
    with tempfile.TemporaryDirectory() as scratch:
        _write_all(table, folds, seeds, Path(scratch))
        places = {
            out / "folds" / f"repeat-{fresh.stem}" / "splits.json": fresh
            for fresh in Path(scratch).iterdir()
        }
        return {
            target: fresh.read_text("utf-8")
            for target, fresh in places.items()
            if not (target.exists() and filecmp.cmp(fresh, target, shallow=False))
        }
