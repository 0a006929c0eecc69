"""Time the reader against `pandas.read_csv` on the same files: python benchmarks/reading.py."""

import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sgmlvq.config.reading import ReadOptions
from sgmlvq.io.reading.reader import read_table

REPEATS = 7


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


def main() -> None:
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
                read_table(path, ReadOptions(label="class"))
                theirs, ours = min(theirs, middle - start), min(ours, time.process_time() - middle)
            shape = f"{len(frame):,} x {frame.shape[1] - 2:,}"
            print(f"{name:28}{shape:>16}{theirs:8.2f}s{ours:8.2f}s  {ours / theirs:5.2f}")


if __name__ == "__main__":
    main()
