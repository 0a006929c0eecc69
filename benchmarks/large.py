"""SparseGMLVQ on large tables, beside another version: python benchmarks/large.py OTHER_PYTHON."""

import argparse
import subprocess
import sys
import time

from sklearn.datasets import make_classification
from sklearn.metrics import matthews_corrcoef
from threadpoolctl import threadpool_limits

from sgmlvq import SparseGMLVQ

#: Training samples, features, classes, and clusters in each class.
TABLES = {
    "100,000 × 30, linear": (100_000, 30, 2, 1),
    "100,000 × 30, non-linear": (100_000, 30, 2, 2),
    "5,000 × 2,000, 20 classes": (5_000, 2_000, 20, 1),
}
HELD_OUT = 20_000


def measure(name: str) -> None:
    """Print the processor time of one default fit, its held-out MCC and its size."""
    count, features, classes, clusters = TABLES[name]
    X, y = make_classification(
        count + HELD_OUT, features, n_informative=15, n_classes=classes,
        n_clusters_per_class=clusters, random_state=0,
    )  # fmt: skip
    SparseGMLVQ().fit(X[:200, :5], y[:200] % 2)  # loads the kernels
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
    for name in TABLES:
        commands = ([python, __file__, "--only", name] for python in (sys.executable, given.other))
        ours, theirs = (list(map(float, subprocess.check_output(c).split())) for c in commands)
        shown = ("{:.1f} s, MCC {:.3f}, {:.0f} features".format(*row) for row in (ours, theirs))
        print(
            f"{name}: {' against '.join(shown)}; {ours[0] / theirs[0]:.2f} of the time", flush=True
        )


if __name__ == "__main__":
    main()
