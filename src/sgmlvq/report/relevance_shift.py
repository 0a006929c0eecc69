"""The relevance shift: which panel members gain the relevance of dropped features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sgmlvq.core.state import Array, FloatArray

#: This many dropped features and this many members are shown, and every proxy.
SHOWN = 10
LEAST_CORRELATION = 0.5


@dataclass(frozen=True)
class Row:
    """A column's relevance before and after. A dropped one may have a `proxy`, a row's number."""

    name: str
    kept: bool
    before: float
    after: float
    proxy: int | None = None
    r: float = 0.0


@dataclass(frozen=True)
class RelevanceShift:
    """Λ before and after, on `rows`: each member, followed by the features that it replaces."""

    rows: list[Row]
    before: FloatArray
    after: FloatArray


def strongest(relevances: FloatArray, among: Array, most: int) -> Array:
    """Return the places of the most relevant columns within a mask, the strongest first."""
    places = np.flatnonzero(among)
    return np.asarray(places[np.argsort(-relevances[places], kind="stable")[:most]])


def lambda_of(omega: FloatArray, columns: Array, diagonal: bool = False) -> FloatArray:
    """Return Λ = ΩᵀΩ on `columns` alone. If `diagonal`, Ω is given as one row."""
    matrix = omega[:, columns].T @ omega[:, columns]
    return np.asarray(np.diag(np.diag(matrix)) if diagonal else matrix)


def relevance_shift(
    names: Sequence[str],
    before: FloatArray,
    after: FloatArray,
    values: FloatArray,
    diagonal: bool = False,
) -> RelevanceShift:
    """Compare two Ω on the same columns, each scaled so that its whole Λ has trace one.

    A dropped column's proxy is the member that correlates most with it in `values` (z-scores).
    """
    old, new = np.square(before).sum(axis=0), np.square(after).sum(axis=0)
    members, dropped = strongest(new, new > 0, len(new)), strongest(old, new == 0, SHOWN)
    r = values[:, dropped].T @ values[:, members] / len(values)
    proxies = np.where(np.abs(r).max(axis=1) >= LEAST_CORRELATION, np.abs(r).argmax(axis=1), -1)
    rows: list[Row] = []
    order: list[int] = []

    def add(column: int, proxy: int | None = None, correlation: float = 0.0) -> None:
        shares = float(old[column]), float(new[column])
        rows.append(Row(names[column], shares[1] > 0, *shares, proxy, correlation))
        order.append(column)

    for number, member in enumerate(members):
        if number >= SHOWN and number not in proxies:
            continue
        proxy = len(rows)
        add(member)
        for place in np.flatnonzero(proxies == number):
            add(dropped[place], proxy, float(r[place, number]))
    for column in dropped[proxies < 0]:
        add(column)
    return RelevanceShift(rows, *(lambda_of(o, np.array(order), diagonal) for o in (before, after)))
