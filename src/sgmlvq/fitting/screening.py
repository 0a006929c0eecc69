"""The first cut of a wide table: its items in order of how far they part the class means."""

import numpy as np

from sgmlvq.core.state import Array, Floats
from sgmlvq.fitting.task import NothingUsableError, Task


def _ranks(scores: Floats) -> Array:
    return np.argsort(np.argsort(-scores, axis=-1, kind="stable"), axis=-1)


def screen(task: Task, rows: Array) -> Array:
    """Return the usable items: the required ones, then the others, most promising first.

    An item takes the best of its ranks for all classes together and for each class alone, so
    that one easy class cannot fill the shortlist. Where charges differ, its rank for the money
    counts as well.
    """
    n_classes, prices = len(task.classes), task.items.prices
    members = (task.labels[rows] == np.arange(n_classes)[:, None]) * task.weights(rows)
    shares = members.sum(axis=1) / members.sum()
    contrasts = members / members.sum(axis=1, keepdims=True) - members.sum(axis=0) / members.sum()
    sources, means = [], []
    for scaler, block in task.standardised(rows, np.arange(len(task.frame.features))):
        sources.append(scaler.source)
        means.append(contrasts @ block)
    owners, apart = task.items.of_feature[np.concatenate(sources)], np.square(np.hstack(means))
    by_column = np.vstack([shares @ apart, *(apart if n_classes > 2 else ())])

    items, places = np.unique(owners, return_inverse=True)
    scores = np.zeros((len(by_column), len(items)))
    for best, row in zip(scores, by_column, strict=True):
        np.maximum.at(best, places, row)
    required = prices.required[items]
    usable = required | prices.addable(items[required].tolist())[items]
    if not usable.any():
        raise NothingUsableError
    items, scores, required = items[usable], scores[:, usable], required[usable]
    charges = np.where(required, 1.0, prices.charges()[items])
    if np.ptp(charges) > 0:
        scores = np.vstack([scores, scores / charges])
    ranks = _ranks(scores)
    return np.asarray(items[np.lexsort((ranks[0], ranks.min(axis=0), ~required))])
