"""The forms of model that a fit considers, from the size of its training part."""

import numpy as np

from sgmlvq.core.starting import Shape
from sgmlvq.core.state import Array
from sgmlvq.fitting.task import Task, prototype_counts

#: The prototypes a class that tuning tries after one, each only if the one before has won.
CURVED = (4, 16)
#: A prototype needs this many samples of its class.
SUPPORT = 10
#: λ in units of log(features) / samples.
CAUTION = 20.0


def shape_for(task: Task, rows: Array, counts: tuple[int, ...], n_items: int) -> Shape:
    """Return the shape with these prototypes, and with λ from the data unless it was given.

    The best of p useless features parts n samples by about log(p) / n, so λ grows with that. More
    classes give more evidence on each feature. More prototypes lie closer to their samples.
    """
    regularization = task.options.regularization
    if regularization is None:
        weights = task.sample_weights[rows]
        effective = weights.sum() ** 2 / (weights @ weights)
        regularization = CAUTION * np.log(max(n_items, 2)) / (effective * len(counts) * max(counts))
    return Shape(counts, float(regularization), task.options.rank)


def prototype_choices(task: Task, rows: Array) -> list[tuple[int, ...]]:
    """Return the numbers of prototypes worth trying, fewest first."""
    n_classes = len(task.classes)
    if task.options.prototypes_per_class is not None:
        return [prototype_counts(task.options.prototypes_per_class, n_classes)]
    supported = np.bincount(task.labels[rows]) // SUPPORT
    choices = [(1,) * n_classes]
    for count in CURVED:
        counts = tuple(np.clip(supported, 1, count).tolist())
        if max(counts) >= 2 * max(choices[-1]):
            choices.append(counts)
    return choices


def shortlist(n_samples: int, curved: bool) -> int:
    """Return how many of the screened items a path searches.

    Among more, few samples would mostly find luck. Curved borders search further, since class
    means say less about their features.
    """
    return max(128, min(2 * n_samples if curved else n_samples // 2, 1024))
