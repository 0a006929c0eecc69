"""From measurements to standardised columns: logarithms, imputation, dummies and z-scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from sgmlvq.core.state import Array, Floats
from sgmlvq.fitting.frame import Frame
from sgmlvq.fitting.options import FitOptions

#: Beyond this many standard deviations, distances would lose the digits that part the classes.
_FARTHEST = 1e6


@dataclass(frozen=True)
class Scaler:
    """What training taught about each standardised column, in the order in which it is applied.

    Attributes
    ----------
    source : the feature that the column comes from.
    level : the level that the column marks with 1, or -1 for a measurement.
    low : what stands in for a value below detection.
    fill : what stands in for a missing value.
    floor : if positive, values are raised to it and their logarithm is taken.
    mean, scale : the z-score's.
    """

    source: Array
    level: Array
    low: Floats
    fill: Floats
    floor: Floats
    mean: Floats
    scale: Floats

    def take(self, columns: Array) -> "Scaler":
        """Return the part for `columns`."""
        return Scaler(*(array[columns] for array in vars(self).values()))

    @classmethod
    def join(cls, parts: Sequence["Scaler"]) -> "Scaler":
        """Return the columns of all parts, one after another."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def apply(self, values: Floats) -> Floats:
        """Standardise `values` in place. It has a column for each entry of `source`."""
        _mark_levels(values, self.level)
        _complete(values, self.low, self.fill, self.floor)
        values -= self.mean
        values /= self.scale
        return np.clip(values, -_FARTHEST, _FARTHEST, out=values)


def _mark_levels(values: Floats, level: Array) -> None:
    if len(dummies := np.flatnonzero(level >= 0)):
        codes = values[:, dummies]
        values[:, dummies] = np.where(np.isnan(codes), np.nan, codes == level[dummies])


def _complete(values: Floats, low: Floats, fill: Floats, floor: Floats) -> None:
    if not np.isfinite(values).all():
        np.copyto(values, low, where=values == -np.inf)
        np.copyto(values, fill, where=np.isnan(values))
    if len(logged := np.flatnonzero(floor)):
        values[:, logged] = np.log(np.maximum(values[:, logged], floor[logged]))


def _stand_ins(values: Floats, options: FitOptions) -> tuple[Floats, Floats, Floats]:
    """Return `low`, `fill` and `floor` for each column of measurements."""
    ordered, each = values.T.copy(), np.arange(values.shape[1])
    ordered.sort()  # NaN sorts last

    def at(places: Array) -> Floats:
        found = ordered[each, np.minimum(places, len(values) - 1)]
        return np.where(np.isfinite(found), found, 0.0)

    n_low, n_known = 0 * each, np.full(len(each), len(values))
    if not np.isfinite(ordered[:, [0, -1]]).all():
        n_low, n_known = (ordered == -np.inf).sum(axis=1), (ordered == ordered).sum(axis=1)
    least = at(n_low)
    low = np.where(least >= 0, least / 2, least)
    places = [0 * n_known] if options.impute == "minimum" else [(n_known - 1) // 2, n_known // 2]
    fill = sum(np.where(place < n_low, low, at(place)) for place in places) / len(places)
    floor = np.zeros(len(each))
    if options.transform == "log":
        floor = np.where(least >= 0, at((ordered <= 0).sum(axis=1)) / 2, 0.0)
    return low, np.asarray(fill), floor


def learn_scaler(
    frame: Frame, rows: Array, features: Array, options: FitOptions, for_reuse: bool = True
) -> tuple[Scaler, Floats]:
    """Learn from `rows` alone; return the scaler and those rows, standardised.

    Constant columns are left out. Unless `for_reuse`, stand-ins are worked out only where these
    rows need them, which spares a sort.
    """
    source, level = features, np.full(len(features), -1)
    if frame.levels:
        widths = np.maximum(frame.n_levels[features], 1)
        source = np.repeat(features, widths)
        within = np.arange(len(source)) - np.repeat(np.cumsum(widths) - widths, widths)
        level = np.where(frame.n_levels[source] > 0, within, -1)
    values = frame.block(rows, source)
    _mark_levels(values, level)

    low, fill, floor = np.zeros((3, len(source)))
    needed = level < 0
    if not for_reuse and options.transform == "none":
        needed &= False if frame.is_complete else ~np.isfinite(values.sum(axis=0))
    if needed.any():
        low[needed], fill[needed], floor[needed] = _stand_ins(values[:, needed], options)
    if len(dummies := np.flatnonzero(level >= 0)):
        marks = values[:, dummies]
        fill[dummies] = np.nansum(marks, axis=0) / np.maximum((marks == marks).sum(axis=0), 1)
    if needed.any() or len(dummies):
        _complete(values, low, fill, floor)

    origin = values[0].copy()
    values -= origin  # leaves a constant column at exactly zero, and spares the sums an offset
    shift = np.einsum("ij->j", values) / len(values)
    values -= shift
    scale = np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
    scaler = Scaler(source, level, low, fill, floor, origin + shift, scale)
    if not (varies := (scale > 0) & np.isfinite(scale)).all():
        scaler, values = scaler.take(varies), values[:, varies]
    values /= scaler.scale
    return scaler, values


@dataclass(frozen=True)
class Preprocessing:
    """A scaler that knows its features by name, and so serves any table that has them."""

    features: tuple[str, ...]
    levels: Mapping[str, tuple[str, ...]]
    scaler: Scaler

    @classmethod
    def of(cls, scaler: Scaler, frame: Frame) -> "Preprocessing":
        """Name the features of a scaler that was learned from `frame`."""
        used, source = np.unique(scaler.source, return_inverse=True)
        features = tuple(frame.features[position] for position in used.tolist())
        levels: dict[str, tuple[str, ...]] = {}
        level = scaler.level.copy()
        for column in np.flatnonzero(level >= 0):
            name = features[source[column]]
            levels[name] = (*levels.get(name, ()), frame.levels[name][level[column]])
            level[column] = len(levels[name]) - 1
        return cls(features, levels, replace(scaler, source=source, level=level))

    def apply(self, frame: Frame, rows: Array | None = None) -> Floats:
        """Return `rows` of the frame (by default all), standardised."""
        values = frame.coded_as(self.features, self.levels, rows)
        return self.scaler.apply(values[:, self.scaler.source])

    def column_names(self) -> list[str]:
        """Return a name for each column: the feature's, or `feature = level`."""
        names = [self.features[source] for source in self.scaler.source]
        return [
            name if level < 0 else f"{name} = {self.levels[name][level]}"
            for name, level in zip(names, self.scaler.level, strict=True)
        ]

    def to_json(self) -> dict[str, Any]:
        """Return plain lists and texts."""
        columns = {name: array.tolist() for name, array in vars(self.scaler).items()}
        return {"features": list(self.features), "levels": dict(self.levels), "columns": columns}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Preprocessing":
        """Undo `to_json`. Raises `ValueError` and its like if `stored` is not sound."""
        arrays = [np.array(stored["columns"][field.name], float) for field in fields(Scaler)]
        source, level, *numbers = np.stack(arrays)
        scaler = Scaler(source.astype(np.intp), level.astype(np.intp), *numbers)
        features = tuple(stored["features"])
        levels = {name: tuple(known) for name, known in stored["levels"].items()}
        if not (np.isfinite(arrays).all() and (scaler.scale > 0).all()):
            raise ValueError("a scale is not positive and finite")
        if set(source) != set(range(len(set(features)))) or not set(levels) <= set(features):
            raise ValueError("the columns do not fit the features")
        if not all(isinstance(name, str) for name in features):
            raise ValueError("a feature has no name")
        return cls(features, levels, scaler)
