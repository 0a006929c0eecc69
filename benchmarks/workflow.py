"""Whole commands as users run them, beside another release that is installed in RELEASE.

    python benchmarks/workflow.py RELEASE [study] [paper] [wide] [large]

RELEASE is a virtual environment. `study` is WDBC, by `sgmlvq run` and from Python. `paper` is the
default run of the paper's experiment. `wide` has three tables of 500 × 20,000. `large` compares a
table of 30 features with one of ten times as many rows. Memory is the peak of all processes
together, with shared pages counted once. This needs Linux.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import load_breast_cancer, make_classification
from tabulate import tabulate

PARTS = ("study", "paper", "wide", "large")
FROM_PYTHON = """
import sys, pandas, sgmlvq
sgmlvq.run(pandas.read_csv(sys.argv[1]), label="status", **dict({}))
"""


class Usage(NamedTuple):
    """What one command took."""

    seconds: float
    megabytes: float


def _megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        family = process, *process.children(recursive=True)
        return sum(each.memory_full_info().pss for each in family) / 1e6
    return 0.0


def measure(*words: object) -> Usage:
    """Run a command in a new folder."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0.0
        process = psutil.Popen(list(map(str, words)), stdout=output, stderr=output, cwd=folder)
        while process.returncode is None:
            peak = max(peak, _megabytes(process))
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=0.5)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read())
        return Usage(time.perf_counter() - start, peak)


def command(python: Path | str, *arguments: object) -> Usage:
    """Run `sgmlvq` into a new folder."""
    return measure(python, "-m", "sgmlvq", *arguments, "--out", "out")


def wide(folder: Path, samples: int, features: int) -> tuple[object, ...]:
    """Save three tables with a few markers each, and return the arguments that study them."""
    rng, labels = np.random.default_rng(0), np.arange(samples) % 2
    index = pd.Index([f"s{row}" for row in range(samples)], name="sample")
    pd.DataFrame({"status": labels}, index).to_csv(folder / "sheet.csv")
    for path in (paths := [folder / f"{name}.csv" for name in "abc"]):
        values = rng.normal(8, 1, (samples, features))
        values[:, :5] += labels[:, None] / 2
        pd.DataFrame(values.round(3), index).add_prefix("x").to_csv(path)
    return "run", *paths, "--samples", folder / "sheet.csv", "--label", "status"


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
    parser.add_argument("--turns", type=int, default=3, help="of `study`, whose medians count")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    ours, release = sys.executable, given.release.absolute() / "bin" / "python"
    design = ("--repeats", 1, "--folds", 2) if given.small else ()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        wdbc = saved(Path(scratch), *load_breast_cancer(return_X_y=True))
        if "study" in given.parts:
            for python in () if given.small else (ours, release):  # Compile the bytecode.
                command(python, *wdbc, "--repeats", 1, "--folds", 2)
            script = FROM_PYTHON.format("repeats=1, folds=2" if given.small else "")
            turns = [
                [command(python, *wdbc, *design) for python in (release, ours)]
                + [measure(ours, "-c", script, wdbc[1])]
                for _ in range(given.turns)
            ]
            theirs, default, called = (Usage(*median) for median in np.median(turns, axis=0))
            rows.append(row("run on WDBC", default, "the release", theirs))
            rows.append(row("WDBC from Python", called, "the release's command", theirs))
        if "paper" in given.parts:
            used, theirs = (command(p, "reproduce", "--cores", 8, *design) for p in (ours, release))
            rows.append(row("the paper's experiment", used, "the release", theirs))
        if "wide" in given.parts:
            words = wide(Path(scratch), *((60, 200) if given.small else (500, 20_000)))
            words += ("--repeats", 1, "--folds", 2, "--baselines", "none")
            used, theirs = (command(python, *words) for python in (ours, release))
            rows.append(row("run on three wide tables", used, "the release", theirs))
        if "large" in given.parts:
            sizes = (1_000, 100) if given.small else (100_000, 10_000)
            tables = (make_classification(n, 30, n_informative=8, random_state=0) for n in sizes)
            large, small = (
                command(ours, *saved(Path(scratch), *table), "--repeats", 1, *design)
                for table in tables
            )
            rows.append(row(f"run on {sizes[0]:,} rows", large, f"{sizes[1]:,} rows", small))
    print(tabulate(rows, ["work", "beside", "wall time, s", "MB"], "github"))


if __name__ == "__main__":
    main()
