"""The candidates that tuning compares, and each one's selection path through some rows."""

from dataclasses import dataclass, replace

import numpy as np

from sgmlvq.core.gmlvq import Hyperparameters
from sgmlvq.core.state import Array
from sgmlvq.model.data import LabelledData, TrainingSet, prototypes_by_class
from sgmlvq.model.screening import screen_with_scores
from sgmlvq.model.splits import inner_splits
from sgmlvq.selection.interface import Problem
from sgmlvq.selection.path import SelectionPath

#: The prototypes a class that tuning tries after one, each only if the one before has won.
MORE_PROTOTYPES = (4, 16)
SAMPLES_PER_PROTOTYPE = 10
#: λ in units of log(features) / samples.
REGULARIZATION = 20.0


@dataclass(frozen=True)
class Candidate:
    """The prototypes of each class, and whether the features' costs order the path."""

    prototypes_per_class: tuple[int, ...]
    cost_weighted: bool = True


def prototype_choices(data: LabelledData, rows: Array) -> list[tuple[int, ...]]:
    """Return the numbers of prototypes that are worth trying, fewest first."""
    n_classes = len(data.classes)
    if data.options.prototypes_per_class is not None:
        return [prototypes_by_class(data.options.prototypes_per_class, n_classes)]
    supported = np.bincount(data.labels[rows]) // SAMPLES_PER_PROTOTYPE
    choices = [(1,) * n_classes]
    for count in MORE_PROTOTYPES:
        per_class = tuple(np.clip(supported, 1, count).tolist())
        if max(per_class) >= 2 * max(choices[-1]):
            choices.append(per_class)
    return choices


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
        regularization /= effective_samples * len(per_class) * max(per_class)
    return Hyperparameters(per_class, float(regularization), data.options.rank)


class Search:
    """Screens `rows` once, for the paths of any number of candidates."""

    def __init__(self, data: LabelledData, rows: Array, seed: int) -> None:
        self._data, self._rows, self._seed = data, rows, seed
        self.order, self.explained = screen_with_scores(data, rows)

    def path(self, candidate: Candidate, largest: int = 0) -> tuple[TrainingSet, SelectionPath]:
        """Return the training set, and its path, which reaches at least the size `largest`."""
        data, rows, per_class = self._data, self._rows, candidate.prototypes_per_class
        hyperparameters = hyperparameters_for(data, rows, per_class, len(self.order))
        several = hyperparameters.multi_prototype
        # With few samples, a longer candidate list mostly adds false positives. Non-linear models
        # search further, since class means say less about their features; the more classes there
        # are, the more those means say.
        widest = min(2 * len(rows), 2048 // len(per_class)) if several else len(rows) // 2
        n_searched = max(128, min(widest, 1024))
        n_searched += int(data.constraints.required[self.order].sum())
        training = data.training_set(rows, self.order[: max(n_searched, largest)])
        constraints = replace(training.constraints, cost_weighted=candidate.cost_weighted)
        problem = Problem(
            training.samples, constraints, hyperparameters, data.options, self._seed, self._split
        )
        if (selector := data.options.selector) == "auto":
            selector = "backward" if several else "forward"
        return training, SelectionPath(selector, problem, n_searched)

    def _split(self) -> tuple[Array, Array]:
        """Return four fifths of the rows and the other fifth, by their places among the rows."""
        data, rows = self._data, self._rows
        groups = None if data.groups is None else data.groups[rows]
        return inner_splits(data.labels[rows], groups, np.arange(len(rows)), 5, self._seed)[0]
