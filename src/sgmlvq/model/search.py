"""The screen of a table's features, and a candidate's selection path through the best of them."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from sgmlvq.core.gmlvq import Hyperparameters
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.model.data import LabelledData, NothingUsableError, TrainingSet
from sgmlvq.model.splits import INNER_FOLDS, inner_splits, subsample
from sgmlvq.selection.backward import describe_backward, select_backward
from sgmlvq.selection.forward import describe_forward, select_forward
from sgmlvq.selection.l0 import describe_l0, select_l0
from sgmlvq.selection.path import Problem, SelectionPath, Selector

_SELECTORS = {
    "forward": Selector("forward", select_forward, describe_forward),
    "backward": Selector("backward", select_backward, describe_backward),
    "l0": Selector("l0", select_l0, describe_l0),
}
#: λ in units of log(features) / (samples × prototypes). Half or twice this scores a little less.
REGULARIZATION = 120.0
#: The bounds on how many features a selector searches. More would mostly add false positives.
FEWEST_SEARCHED, MOST_SEARCHED = 128, 512
#: More samples than this hardly change what tuning chooses, or where many prototypes lie.
MOST_SAMPLES = 5_000
#: With fewer samples, a prototype follows their noise.
SAMPLES_PER_PROTOTYPE = 10


@dataclass(frozen=True)
class Candidate:
    """The prototypes of each class, and whether the features' costs order the path."""

    prototypes_per_class: tuple[int, ...]
    cost_weighted: bool = True


def hyperparameters_for(
    data: LabelledData, rows: Array, per_class: tuple[int, ...], n_features: int
) -> Hyperparameters:
    """Return the hyperparameters, with λ from the data unless it was given.

    The best of p useless features separates n samples by about log(p) / n, so λ grows with that.
    More classes give more evidence on each feature, and more prototypes lie closer to the samples.
    """
    regularization = data.options.regularization
    if regularization is None:
        weights = data.sample_weights[rows]
        effective_samples = weights.sum() ** 2 / (weights @ weights)
        regularization = REGULARIZATION * np.log(max(n_features, 2))
        supported = max(effective_samples / SAMPLES_PER_PROTOTYPE, len(per_class))
        regularization /= effective_samples * min(len(per_class) * max(per_class), supported)
    return Hyperparameters(per_class, float(regularization), data.options.rank)


def screen(data: LabelledData, rows: Array) -> Array:
    """Return the usable feature groups: the required ones, then the others, best first.

    A group is ranked by its variance between classes. It takes the best of its ranks for all
    classes together and for each class alone, so that one easy class cannot fill the shortlist.
    Where penalty factors differ, its rank for its factor counts as well. Several tables are each
    ranked alone, so that a wide one cannot crowd out a narrow one.
    """
    n_classes, constraints = len(data.classes), data.constraints
    members = (data.labels[rows] == np.arange(n_classes)[:, None]) * data.weights(rows)
    shares = members.sum(axis=1) / members.sum()
    contrasts = members / members.sum(axis=1, keepdims=True) - members.sum(axis=0) / members.sum()
    sources, means = [], []
    for scaler, block in data.standardised(rows, np.arange(len(data.table.features))):
        sources.append(scaler.column_to_feature)
        means.append(contrasts @ block)
    column_to_group = data.feature_groups.of_feature[np.concatenate(sources)]
    squares = np.square(np.hstack(means))
    by_column = np.vstack([shares @ squares, *(squares if n_classes > 2 else ())])

    groups, places = np.unique(column_to_group, return_inverse=True)
    scores = np.zeros((len(by_column), len(groups)))
    for best, row in zip(scores, by_column, strict=True):
        np.maximum.at(best, places, row)
    required = constraints.required[groups]
    usable = required | constraints.addable(groups[required].tolist())[groups]
    if not usable.any():
        raise NothingUsableError
    groups, scores, required = groups[usable], scores[:, usable], required[usable]
    penalty_factors = np.where(required, 1.0, constraints.penalty_factors()[groups])
    if np.ptp(penalty_factors) > 0:
        scores = np.vstack([scores, scores / penalty_factors])
    ranks = _ranks(scores)
    if data.table.tables:
        sources = data.table.sources[groups]
        for own in (sources == source for source in np.unique(sources)):
            ranks[:, own] = _ranks(scores[:, own])
    return np.asarray(groups[np.lexsort((ranks[0], ranks.min(axis=0), ~required))])


def _ranks(scores: FloatArray) -> Array:
    return np.argsort(np.argsort(-scores, axis=-1, kind="stable"), axis=-1)


class Search:
    """Screens `rows` once, for the paths of any number of candidates."""

    def __init__(self, data: LabelledData, rows: Array, seed: int) -> None:
        self._data, self._rows, self._seed = data, rows, seed
        self.order = screen(data, rows)

    def path(
        self, candidate: Candidate, sizes: Collection[int]
    ) -> tuple[TrainingSet, SelectionPath]:
        """Return the training set, and its path, which has the `sizes` as far as it can."""
        data, rows, per_class = self._data, self._rows, candidate.prototypes_per_class
        hyperparameters = hyperparameters_for(data, rows, per_class, len(self.order))
        if (selector := data.options.selector) == "auto":
            selector = "backward" if hyperparameters.multi_prototype else "forward"
        if hyperparameters.multi_prototype:
            rows = subsample(data.labels, data.groups, rows, MOST_SAMPLES, self._seed)
        n_searched = int(np.clip(len(rows), FEWEST_SEARCHED, MOST_SEARCHED))
        n_searched += int(data.constraints.required[self.order].sum())
        training = data.training_set(rows, self.order[: max(n_searched, *sizes)])

        def split() -> tuple[Array, Array]:
            groups = None if data.groups is None else data.groups[rows]
            places = np.arange(len(rows))
            return inner_splits(data.labels[rows], groups, places, INNER_FOLDS, self._seed)[0]

        problem = Problem(
            training.samples,
            replace(training.constraints, cost_weighted=candidate.cost_weighted),
            hyperparameters,
            data.options,
            self._seed,
            range(min(sizes), max(sizes) + 1),
            split,
        )
        return training, SelectionPath(_SELECTORS[selector], problem, n_searched)
