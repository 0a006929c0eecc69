"""A classification task, and its training parts made ready for the kernels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgmlvq.core.prices import Prices
from sgmlvq.core.state import Array, Floats, Samples, blank_values
from sgmlvq.errors import InputError
from sgmlvq.fitting.constraints import Items, resolve
from sgmlvq.fitting.frame import Frame
from sgmlvq.fitting.options import FitOptions
from sgmlvq.fitting.scaling import Scaler, learn_scaler

#: Cells standardised at a time: enough to be quick, and few enough to stay in the cache.
_CELLS = 1 << 17


class NothingUsableError(InputError):
    """No feature of a training part can be used."""

    def __init__(self) -> None:
        super().__init__(
            "No feature is usable: each is constant, beyond the budget, or missing in more than "
            "max_missing of every class."
        )


@dataclass(frozen=True)
class Part:
    """Training rows, standardised by their own statistics.

    The features of `samples` and `prices` are the items in `items`, in that order.
    """

    samples: Samples
    prices: Prices
    scaler: Scaler
    items: Array


@dataclass(frozen=True)
class Task:
    """Labelled samples and the options of a fit. Each method learns from its `rows` alone."""

    frame: Frame
    classes: tuple[Any, ...]
    labels: Array
    sample_weights: Floats
    groups: Array | None
    options: FitOptions
    items: Items

    @classmethod
    def of(
        cls,
        frame: Frame,
        labels: Sequence[Any] | Array,
        options: FitOptions,
        groups: Sequence[Any] | Array | None = None,
        sample_weights: Floats | None = None,
    ) -> "Task":
        """Number the classes and groups, and check the options against the table."""
        found, codes = np.unique(labels, return_inverse=True)
        classes = tuple(found.tolist())
        if isinstance(options.class_weight, Mapping):
            unknown = [name for name in options.class_weight if name not in classes]
            if unknown:
                raise InputError(f"class_weight names {unknown}, but the classes are {classes}.")
        prototype_counts(options.prototypes_per_class or 1, len(classes))
        members = None if groups is None else np.unique(groups, return_inverse=True)[1]
        weights = np.ones(len(codes)) if sample_weights is None else sample_weights
        return cls(
            frame, classes, codes, weights, members, options, resolve(frame.features, options)
        )

    def is_required(self, feature: str) -> bool:
        """Return whether a feature is required, itself or with its bundle."""
        return bool(
            self.items.prices.required[self.items.of_feature[self.frame.positions[feature]]]
        )

    def required_but_absent(self, features: Iterable[str]) -> list[str]:
        """Return a name for each required item that has none of `features`."""
        present = {self.items.of_feature[self.frame.positions[name]] for name in features}
        required = np.flatnonzero(self.items.prices.required)
        return [self.frame.features[item] for item in required if item not in present]

    def weights(self, rows: Array, reference: Array | None = None) -> Floats:
        """Return the weights of `rows`: their own times their class's, balanced on `reference`."""
        given, weights = self.options.class_weight, self.sample_weights[rows]
        if given is None:
            return weights
        if isinstance(given, Mapping):
            factors = np.array([given.get(name, 1.0) for name in self.classes])
        else:
            reference = rows if reference is None else reference
            totals = np.bincount(self.labels[reference], self.sample_weights[reference])
            factors = totals.mean() / totals
        return np.asarray(weights * factors[self.labels[rows]])

    def standardised(
        self, rows: Array, features: Array, for_reuse: bool = False
    ) -> Iterator[tuple[Scaler, Floats]]:
        """Yield the usable ones of `features`, a block of columns at a time."""
        width = max(64, _CELLS // len(rows))
        for first in range(0, len(features), width):
            measured = self._measured(rows, features[first : first + width])
            yield learn_scaler(self.frame, rows, measured, self.options, for_reuse)

    def _measured(self, rows: Array, features: Array) -> Array:
        """Leave out features that are too often missing in every class, unless required."""
        if self.frame.is_complete:
            return features
        members = self.labels[rows] == np.arange(len(self.classes))[:, None]
        missing = members.astype(float) @ np.isnan(self.frame.block(rows, features))
        enough = (missing / members.sum(axis=1, keepdims=True) <= self.options.max_missing).any(0)
        return np.asarray(
            features[enough | self.items.prices.required[self.items.of_feature[features]]]
        )

    def part(self, rows: Array, items: Array | None = None, for_reuse: bool = True) -> Part:
        """Prepare the usable ones of `items` (by default all) for training."""
        of_feature = self.items.of_feature
        features = (
            of_feature.argsort(kind="stable") if items is None else self.items.features_of(items)
        )
        values = blank_values(np.maximum(self.frame.n_levels[features], 1).sum(), len(rows))
        scalers, filled = [], 0
        for scaler, block in self.standardised(rows, features, for_reuse):
            values[filled : filled + block.shape[1], : len(rows)] = block.T
            filled += block.shape[1]
            scalers.append(scaler)
        if not filled:
            raise NothingUsableError
        scaler = Scaler.join(scalers) if len(scalers) > 1 else scalers[0]
        owners = of_feature[scaler.source]
        starts = np.concatenate([[True], owners[1:] != owners[:-1], [True]]).nonzero()[0]
        samples = Samples.of(values[:filled], starts, self.labels[rows], self.weights(rows))
        kept = owners[starts[:-1]]
        return Part(samples, self.items.prices.subset(kept), scaler, kept)

    def held_out(self, part: Part, rows: Array) -> Iterator[Floats]:
        """Yield other rows as the part's scaler standardises them, a block of rows at a time."""
        height = max(16, _CELLS // len(part.scaler.source))
        for first in range(0, len(rows), height):
            block = self.frame.block(rows[first : first + height], part.scaler.source)
            yield part.scaler.apply(block)


def prototype_counts(given: int | Sequence[int], n_classes: int) -> tuple[int, ...]:
    """Return the number of prototypes of each class."""
    counts = tuple(given) if isinstance(given, Sequence) else (int(given),) * n_classes
    if len(counts) != n_classes:
        raise InputError(f"prototypes_per_class has {len(counts)} entries for {n_classes} classes.")
    return counts
