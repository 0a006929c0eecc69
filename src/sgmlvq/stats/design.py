"""Scores and shuffles that respect a study's design: its subjects and its batches."""

from typing import Any

import numpy as np
from scipy.special import betaincinv

from sgmlvq.core.state import Array
from sgmlvq.stats.intervals import HeldOut


def _members(codes: Array) -> list[Array]:
    """Return the rows that have each code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def ordered_pairs(held: HeldOut, widening: float = 1.0) -> dict[str, Any]:
    """Return the share of subjects whose samples of two classes are ranked rightly.

    A subject with more than two samples counts with the share of its pairs, and a tie as half.
    The interval is Jeffreys'.
    """
    if held.groups is None or len(held.classes) != 2:
        return {}
    shares = []
    for rows in _members(held.groups):
        second = held.labels[rows] == 1
        ranking, scored = held.ranking[:, rows, 1], held.scored[:, rows]
        signs = np.sign(ranking[:, second, None] - ranking[:, None, ~second])
        if (counted := scored[:, second, None] & scored[:, None, ~second]).any():
            shares.append((1 + signs[counted].mean()) / 2)
    if not shares:
        return {}
    share, evidence = float(np.mean(shares)), len(shares) / widening**2
    low, high = betaincinv(share * evidence + 0.5, (1 - share) * evidence + 0.5, [0.025, 0.975])
    return {"ordered": share, "ordered_interval": [min(share, float(low)), max(share, float(high))]}


def shuffled(
    labels: Array, groups: Array | None, batches: Array | None, rng: np.random.RandomState
) -> Array:
    """Return labels that have nothing to do with the samples, but keep the design.

    Groups of one class swap their classes whole, with groups of the same batches. In a group of
    several classes, such as a pair, the samples of one batch swap theirs.
    """
    batches = np.zeros_like(labels) if batches is None else batches
    result, alike = labels.copy(), dict[tuple[int, ...], list[Array]]()
    for rows in _members(np.arange(len(labels)) if groups is None else groups):
        if np.ptp(labels[rows]) == 0:
            alike.setdefault(tuple(np.unique(batches[rows])), []).append(rows)
            continue
        for within in _members(batches[rows]):
            result[rows[within]] = rng.permutation(labels[rows[within]])
    for pure in alike.values():
        for rows, label in zip(
            pure, rng.permutation([labels[own[0]] for own in pure]), strict=True
        ):
            result[rows] = label
    return result


def ordered_within_classes(
    labels: Array, groups: Array | None, rng: np.random.RandomState
) -> list[list[Array]]:
    """Return the groups' rows in random order, in a list for each combination of classes."""
    strata: dict[tuple[int, ...], list[Array]] = {}
    for rows in _members(np.arange(len(labels)) if groups is None else groups):
        strata.setdefault(tuple(np.unique(labels[rows])), []).append(rows)
    return [[own[k] for k in rng.permutation(len(own))] for own in strata.values()]
