"""Features that could stand in for a panel's members: those that correlate most with them."""

from collections.abc import Collection

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.fitting.task import Task

LEAST_CORRELATION = 0.7
MOST = 5


def substitutes(task: Task, rows: Array, members: Collection[str]) -> dict[str, dict[str, float]]:
    """Return, for each member, its closest other features with Pearson's r, closest first."""
    frame = task.frame
    positions = np.array(sorted(frame.positions[name] for name in members))
    scalers, blocks = zip(*task.standardised(rows, positions), strict=True)
    owners = np.concatenate([scaler.source for scaler in scalers])
    own = np.hstack(blocks).T / len(rows)
    found: list[list[tuple[float, int]]] = [[] for _ in owners]
    for scaler, block in task.standardised(rows, np.arange(len(frame.features))):
        correlations = np.clip(own @ block, -1, 1) * (owners[:, None] != scaler.source)
        for column in np.flatnonzero((np.abs(correlations) >= LEAST_CORRELATION).any(axis=1)):
            closest = np.argsort(-np.abs(correlations[column]), kind="stable")[:MOST]
            found[column] += zip(correlations[column, closest], scaler.source[closest], strict=True)
    result: dict[str, dict[str, float]] = {name: {} for name in members}
    pairs = [
        (r, owner, other) for owner, near in zip(owners, found, strict=True) for r, other in near
    ]
    for r, owner, other in sorted(pairs, key=lambda pair: -abs(pair[0])):
        entry = result[frame.features[owner]]
        if abs(r) >= LEAST_CORRELATION and len(entry) < MOST:
            entry.setdefault(frame.features[other], float(r))
    return result
