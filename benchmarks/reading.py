"""Time the reader against `pandas.read_csv`, and `inspect` on a methylation array.

`python benchmarks/reading.py` runs the first part, and with `wide` the second, which writes files
of 630 MB. The reader's time includes finding the design, which takes most of it in a tall table.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sgmlvq.options import ReadOptions
from sgmlvq.read.tables import read_study

REPEATS = 3


def table(rows: int, columns: int, counts: bool = False) -> pd.DataFrame:
    """Return random measurements with sample names and two classes."""
    random = np.random.default_rng(0)
    shape = (rows, columns)
    values = random.poisson(3, shape) if counts else random.lognormal(3, 1, shape).round(4)
    frame = pd.DataFrame(values).add_prefix("m")
    frame.insert(0, "sample", [f"S{row}" for row in range(rows)])
    frame.insert(1, "class", random.choice(["tumor", "normal"], rows))
    return frame


def cases() -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Yield each table with the settings that pandas writes and reads it with."""
    yield "tall", table(50_000, 30), {}
    yield "tall, four times the rows", table(200_000, 30), {}
    yield "tall, decimal commas", table(50_000, 30), {"sep": ";", "decimal": ","}
    yield "tall, gzipped", table(50_000, 30), {"compression": "gzip"}
    yield "tall, counts", table(50_000, 30, counts=True), {}
    limited = table(50_000, 30)
    yield "tall, <LOD in every column", limited.mask(limited.map(_is_low), "<LOD"), {}
    yield "square", table(1_500, 1_500), {}
    yield "wide", table(100, 20_000), {}
    yield "wide, counts", table(100, 20_000, counts=True), {}


def _is_low(cell: object) -> bool:
    return isinstance(cell, float) and cell < 4


def against_pandas() -> None:
    """Print the best processor time of each reader, taking turns."""
    warnings.simplefilter("ignore", pd.errors.DtypeWarning)
    print(f"pandas {pd.__version__}\n{'table':28}{'shape':>16}{'pandas':>9}{'sgmlvq':>9}  ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, frame, settings in cases():
            frame.to_csv(path, index=False, **settings)
            theirs = ours = float("inf")
            for _ in range(REPEATS):
                start = time.process_time()
                pd.read_csv(path, **settings)
                middle = time.process_time()
                read_study(path, ReadOptions(label="class"))
                theirs, ours = min(theirs, middle - start), min(ours, time.process_time() - middle)
            shape = f"{len(frame):,} x {frame.shape[1] - 2:,}"
            print(f"{name:28}{shape:>16}{theirs:8.2f}s{ours:8.2f}s  {ours / theirs:5.2f}")


def write_array(folder: Path, probes: int, in_rows: bool, samples: int = 200) -> list[str]:
    """Write beta values, a few of them missing, and return the arguments that read them."""
    random = np.random.default_rng(0)
    texts = np.array([f"{i / 10_000:.4f}" for i in range(10_000)] + ["NA"] * 50, object)
    names, labels = [f"S{i}" for i in range(samples)], ["tumor", "normal"] * (samples // 2)
    features = [f"cg{j:08}" for j in range(probes)]
    rows, columns = (features, names) if in_rows else (names, features)
    with (folder / "array.csv").open("w") as file:
        print("id", ",".join(columns), sep=",", file=file)
        for name in rows:
            cells = texts[random.integers(len(texts), size=len(columns))]
            print(name, ",".join(cells), sep=",", file=file)
    pd.DataFrame({"id": names, "class": labels}).to_csv(folder / "sheet.csv", index=False)
    return [str(folder / "array.csv"), "--samples", str(folder / "sheet.csv"), "--label", "class"]


def wide() -> None:
    """Print the processor time and peak memory of the whole command `sgmlvq inspect`."""
    print(f"{'features in':12}{'shape':>16}{'time':>9}{'ratio':>7}{'bytes a cell':>14}")
    for in_rows in False, True:
        times = []
        for probes in 56_250, 450_000:
            with tempfile.TemporaryDirectory() as folder:
                arguments = write_array(Path(folder), probes, in_rows)
                command = [sys.executable, "-m", "sgmlvq", "inspect", *arguments]
                with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
                    _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit("inspect failed.")
            times.append(usage.ru_utime + usage.ru_stime)
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            print(
                f"{'rows' if in_rows else 'columns':12}{f'200 x {probes:,}':>16}{times[-1]:8.1f}s"
                f"{times[-1] / times[0]:7.1f}{peak / (200 * probes):14.1f}",
                flush=True,
            )


if __name__ == "__main__":
    wide() if sys.argv[1:] == ["wide"] else against_pandas()
