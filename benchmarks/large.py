"""SparseGMLVQ on large tables, beside another version: python benchmarks/large.py OTHER_PYTHON."""

import argparse
import subprocess
import sys
import time

import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics import matthews_corrcoef
from threadpoolctl import threadpool_limits

from sgmlvq import SparseGMLVQ

HELD_OUT = 20_000


def shifted(count: int, features: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return normal noise in which each class has its own mean in 15 features."""
    rng, y = np.random.default_rng(0), np.arange(count + HELD_OUT) % classes
    X = rng.normal(size=(len(y), features))
    X[:, :15] += rng.normal(0, 0.5, (classes, 15))[y]
    return X, y


TABLES = {
    "100,000 × 30, linear": lambda: shifted(100_000, 30, 2),
    "100,000 × 30, non-linear": lambda: make_classification(
        100_000 + HELD_OUT, 30, n_informative=10, random_state=0
    ),
    "5,000 × 2,000, 20 classes": lambda: shifted(5_000, 2_000, 20),
}


def measure(name: str) -> None:
    """Print the processor time of one default fit, its held-out MCC and its size."""
    X, y = TABLES[name]()
    count = len(y) - HELD_OUT
    SparseGMLVQ().fit(X[:200, :5], y[:200] % 2)  # pays for the imports
    with threadpool_limits(1):
        start = time.process_time()
        model = SparseGMLVQ(random_state=0).fit(X[:count], y[:count])
        seconds = time.process_time() - start
    print(seconds, matthews_corrcoef(y[count:], model.predict(X[count:])), len(model.panel_))


def main() -> None:
    """Print a row for each table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", help="the Python of an environment with that version")
    parser.add_argument("--only", choices=TABLES, help="fit one table, with this version alone")
    given = parser.parse_args()
    if given.only:
        return measure(given.only)
    if not given.other:
        parser.error("give the other version's Python, or --only")
    for name in TABLES:
        commands = ([python, __file__, "--only", name] for python in (sys.executable, given.other))
        ours, theirs = (list(map(float, subprocess.check_output(c).split())) for c in commands)
        shown = ("{:.1f} s, MCC {:.3f}, {:.0f} features".format(*row) for row in (ours, theirs))
        print(
            f"{name}: {' against '.join(shown)}; {ours[0] / theirs[0]:.2f} of the time", flush=True
        )


if __name__ == "__main__":
    main()
