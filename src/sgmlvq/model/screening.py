"""The screen of a wide table: its feature groups in order of their between-class variance."""

import numpy as np

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.model.data import LabelledData, NothingUsableError


def _ranks(scores: FloatArray) -> Array:
    return np.argsort(np.argsort(-scores, axis=-1, kind="stable"), axis=-1)


def screen(data: LabelledData, rows: Array) -> Array:
    """Return the usable feature groups: the required ones, then the others, best first."""
    return screen_with_scores(data, rows)[0]


def screen_with_scores(data: LabelledData, rows: Array) -> tuple[Array, FloatArray]:
    """Return `screen`'s feature groups, and the share of each one's variance between classes.

    A group takes the best of its ranks for all classes together and for each class alone, so
    that one easy class cannot fill the shortlist. Where penalty factors differ, its rank for its
    factor counts as well.
    """
    n_classes, constraints = len(data.classes), data.constraints
    own = data.labels[rows] == np.arange(n_classes)[:, None]
    members = own * data.weights(rows)
    shares = members.sum(axis=1) / members.sum()
    contrasts = members / members.sum(axis=1, keepdims=True) - members.sum(axis=0) / members.sum()
    unweighted = own / np.sqrt(own.sum(axis=1, keepdims=True) * len(rows))
    sources, means = [], []
    for scaler, block in data.standardised(rows, np.arange(len(data.table.features))):
        sources.append(scaler.column_to_feature)
        means.append(np.vstack([contrasts, unweighted]) @ block)
    column_to_group = data.feature_groups.of_feature[np.concatenate(sources)]
    squares = np.square(np.hstack(means))
    between, squares = squares[n_classes:].sum(axis=0), squares[:n_classes]
    by_column = np.vstack([between, shares @ squares, *(squares if n_classes > 2 else ())])

    groups, places = np.unique(column_to_group, return_inverse=True)
    scores = np.zeros((len(by_column), len(groups)))
    for best, row in zip(scores, by_column, strict=True):
        np.maximum.at(best, places, row)
    explained, scores, required = scores[0], scores[1:], constraints.required[groups]
    usable = required | constraints.addable(groups[required].tolist())[groups]
    if not usable.any():
        raise NothingUsableError
    groups, scores, required = groups[usable], scores[:, usable], required[usable]
    penalty_factors = np.where(required, 1.0, constraints.penalty_factors()[groups])
    if np.ptp(penalty_factors) > 0:
        scores = np.vstack([scores, scores / penalty_factors])
    ranks = _ranks(scores)
    order = np.lexsort((ranks[0], ranks.min(axis=0), ~required))
    return groups[order], explained[usable][order]
