"""How many of 5 true markers a panel of 5 finds among 2,000: python benchmarks/recovery.py."""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
from peers import PEERS
from scipy.special import expit
from tables import standardised
from threadpoolctl import threadpool_limits

from sgmlvq import SparseGMLVQ
from sgmlvq.core.state import Array

FEATURES, MARKERS, BLOCK = 2_000, 5, 20
#: The correlation within a block.
CORRELATION = 0.7
#: Whether the markers cause the class or follow from it, and the number of samples.
DESIGNS = [(kind, count) for kind in ("causes", "effects") for count in (100, 200)]


def simulate(kind: str, count: int, seed: list[int]) -> tuple[Array, Array, Array]:
    """Return values in correlated blocks, labels, and the markers, each in a block of its own.

    Causes set the log odds, so their neighbours are marginally informative too. Effects are
    shifted by the class, so their neighbours only help to cancel noise.
    """
    rng = np.random.default_rng(seed)
    shared = np.repeat(rng.normal(size=(count, FEATURES // BLOCK)), BLOCK, axis=1)
    values = CORRELATION**0.5 * shared + (1 - CORRELATION) ** 0.5 * rng.normal(size=shared.shape)
    blocks = rng.choice(FEATURES // BLOCK, MARKERS, replace=False)
    markers = BLOCK * blocks + rng.integers(BLOCK, size=MARKERS)
    signs = rng.choice([-1.0, 1.0], MARKERS)
    if kind == "causes":
        labels = (rng.random(count) < expit(2 * values[:, markers] @ signs)).astype(int)
    else:
        labels = np.arange(count) % 2
        values[:, markers] += 0.8 * labels[:, None] * signs
    return values, labels, markers


def panels(values: Array, labels: Array) -> Iterator[tuple[str, str, Array]]:
    """Yield each method's panel at each of its settings."""
    model = SparseGMLVQ(max_features=MARKERS, random_state=0).fit(values, labels)
    yield "sgmlvq", "defaults", model.get_support(indices=True)
    scaled, _ = standardised(values, values)
    for method, peer in PEERS.items():
        for setting, found in peer(scaled, labels, [MARKERS]).items():
            yield method, setting, found[MARKERS][0]


def main() -> None:
    """Print the mean number found, with each peer at the setting of its best mean."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=25, help="simulations of each design")
    parser.add_argument("--seed", type=int, default=0, help="of the data; tune on other seeds")
    given, rows = parser.parse_args(), []
    with threadpool_limits(1):
        for number, (kind, count) in enumerate(DESIGNS):
            for run in range(given.runs):
                values, labels, markers = simulate(kind, count, [given.seed, number, run])
                for method, setting, panel in panels(values, labels):
                    rows.append(
                        (method, setting, f"{kind}, {count}", np.isin(panel, markers).sum())
                    )
    found = pd.DataFrame(rows, columns=["method", "setting", "design", "found"])
    table = found.pivot_table("found", ["method", "setting"], "design")
    table["mean"] = table.mean(axis=1)
    table["standard error"] = found.groupby(["method", "setting"])["found"].sem()
    best = table.loc[table["mean"].groupby("method").idxmax()].sort_values("mean")
    print(best.droplevel("setting").to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
