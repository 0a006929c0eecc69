"""Whole commands as users run them, beside another release that is installed in RELEASE.

    python benchmarks/workflow.py RELEASE [study] [paper] [large]

RELEASE is a virtual environment. `study` is `sgmlvq run` on WDBC, with and without baselines.
`paper` is the default run of the paper's experiment. `large` compares a table of 30 features with
one of ten times as many rows. Memory is that of the largest process. This needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, make_classification
from tabulate import tabulate

PARTS = ("study", "paper", "large")
#: The short commands take turns this often, and their medians count.
TURNS = 3


class Usage(NamedTuple):
    """What one command took."""

    seconds: float
    processor_seconds: float
    megabytes: float


def measure(python: Path | str, *arguments: object) -> Usage:
    """Run `sgmlvq` into a new folder."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        words = [python, "-m", "sgmlvq", *map(str, arguments), "--out", folder]
        start = time.perf_counter()
        with subprocess.Popen(words, stdout=output, stderr=output) as process:
            _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            output.seek(0)
            sys.exit(output.read())
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Usage(seconds, used.ru_utime + used.ru_stime, megabytes)


def saved(folder: Path, values: object, labels: object) -> tuple[object, ...]:
    """Save a table as CSV, and return the arguments that study it."""
    frame = pd.DataFrame(values).add_prefix("x").assign(status=labels)
    frame.to_csv(path := folder / f"{len(frame)}.csv", index=False)
    return "run", path, "--label", "status"


def row(work: str, ours: Usage, beside: str, theirs: Usage) -> list[str]:
    """Return both usages, and their ratios."""
    cells = [f"{a:.0f} / {b:.0f} = {a / b:.2f}" for a, b in zip(ours, theirs, strict=True)]
    return [work, beside, *cells]


def main() -> None:
    """Print a row for each comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--small", action="store_true", help="only check that this works")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    ours, release = sys.executable, given.release.absolute() / "bin" / "python"
    design = ("--repeats", 1, "--folds", 2) if given.small else ()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        wdbc = saved(Path(scratch), *load_breast_cancer(return_X_y=True))
        for python in () if given.small else (ours, release):  # Compile kernels and bytecode.
            measure(python, *wdbc, "--repeats", 1, "--folds", 2)
        if "study" in given.parts:
            commands = [(release, *wdbc), (ours, *wdbc), (ours, *wdbc, "--baselines", "none")]
            turns = [[measure(*each, *design) for each in commands] for _ in range(TURNS)]
            theirs, default, bare = (Usage(*median) for median in np.median(turns, axis=0))
            rows.append(row("run on WDBC", default, "the release", theirs))
            rows.append(row("run on WDBC --baselines none", bare, "the release", theirs))
        if "paper" in given.parts:
            used, theirs = (measure(p, "reproduce", "--cores", 8, *design) for p in (ours, release))
            rows.append(row("the paper's experiment", used, "the release", theirs))
        if "large" in given.parts:
            sizes = (1_000, 100) if given.small else (100_000, 10_000)
            tables = (make_classification(n, 30, n_informative=8, random_state=0) for n in sizes)
            large, small = (
                measure(ours, *saved(Path(scratch), *table), "--repeats", 1, *design)
                for table in tables
            )
            rows.append(row(f"run on {sizes[0]:,} rows", large, f"{sizes[1]:,} rows", small))
    print(tabulate(rows, ["work", "beside", "wall time, s", "processor, s", "MB"], "github"))


if __name__ == "__main__":
    main()
