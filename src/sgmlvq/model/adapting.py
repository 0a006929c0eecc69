"""Move a model to another laboratory: the panel and the weights stay, and the offsets change."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.errors import InputError
from sgmlvq.model.cohort import shifted_too_far
from sgmlvq.model.predicting import Predictions
from sgmlvq.model.preprocessing import normalisations
from sgmlvq.model.saved import SavedModel, unclipped
from sgmlvq.model.step import Step
from sgmlvq.model.steps import CorrectBatches, Log, Offsets
from sgmlvq.model.validation import known_labels
from sgmlvq.names import listed
from sgmlvq.stats.intervals import Bootstrap, HeldOut, log_odds
from sgmlvq.table import Table

#: Fewer values than this cannot show whether a marker's spread has changed too.
FEWEST = 5
#: The spreads of the true offsets that are tried, in training standard deviations.
_PRIORS = np.geomspace(0.01, 1000, 51)
#: A value counts as at most this many standard deviations from the median, so a typo moves little.
_WILD = 4
#: An offset cannot mend a spread that is this many times the training's: in one marker, or in most.
_ONE_MARKER, _MOST_MARKERS = 3.0, 1.8


@dataclass(frozen=True)
class Adaptation:
    """The new model, and for each marker its `shift` in the new laboratory and its `correction`.

    Both are in training standard deviations. A marker that was left alone has None.
    """

    saved: SavedModel
    markers: list[dict[str, Any]]
    warnings: list[str]


def _with_steps(saved: SavedModel, steps: tuple[Step, ...]) -> SavedModel:
    model = saved.model
    return replace(
        saved, model=replace(model, preprocessing=replace(model.preprocessing, steps=steps))
    )


def _moved(saved: SavedModel, columns: Array, offsets: FloatArray) -> SavedModel:
    """Return the model for a laboratory whose values lie higher by so many standard deviations."""
    preprocessing, step = saved.model.preprocessing, Offsets({}, {})
    steps, scaler = preprocessing.steps, preprocessing.scaler
    logged = {name for own in steps if isinstance(own, Log) for name in own.floors}
    dividing = [own for own in normalisations(steps) if not own.subtracts]
    for column, amount in zip(columns, offsets * scaler.scale[columns], strict=True):
        name = preprocessing.features[scaler.column_to_feature[column]]
        if name in logged or any(own.scales(name) for own in dividing):
            in_logs = amount if name in logged else amount / scaler.mean[column]
            step.factors[name] = float(np.exp(-in_logs.clip(-100, 100)))
        else:
            step.shifts[name] = float(-amount)
    return _with_steps(saved, (step, *steps))


def _shrunk(errors: Callable[[FloatArray], FloatArray], count: int) -> FloatArray:
    """Return the likeliest offsets, under a normal prior whose spread the samples choose.

    `errors` gives what is left of the shift after some offsets, in units of its sampling error.
    This is empirical Bayes: offsets that sampling could explain shrink to nearly nothing.
    """

    def solved(prior: float, start: FloatArray) -> Any:
        return least_squares(lambda offsets: np.append(errors(offsets), offsets / prior), start)

    free = solved(_PRIORS[-1] / 10, np.zeros(count))
    slopes = free.jac[:count]
    axes, gains, _ = np.linalg.svd(slopes)
    seen = axes.T @ (slopes @ free.x - free.fun[:count])
    variances = 1 + np.square(_PRIORS[:, None] * gains)
    prior = _PRIORS[(np.square(seen) / variances + np.log(variances)).sum(axis=1).argmin()]
    return np.asarray(solved(prior, free.x).x)


def _what_is_left(saved: SavedModel, table: Table, labels: Array, columns: Array) -> str:
    """Return what is still wrong after the offsets, if anything is."""
    model, training = saved.model, saved.training
    names = np.array(model.preprocessing.column_names(), object)[columns]
    deviations = (unclipped(model, table) - np.array(training.class_means)[labels])[:, columns]
    low, high = np.nanquantile(deviations, [0.1, 0.9], axis=0)
    # The middle 80% of normal values span 2.56 standard deviations.
    spreads = (high - low) / 2.56 / np.sqrt(np.diag(training.within_classes())[columns])
    # A marker that is mostly zero can have no spread at all in a few samples.
    spreads = np.where(np.array(training.crowding)[columns] > 0.5, np.maximum(spreads, 1), spreads)
    logs, chance = np.log(spreads.clip(1e-9)), 2 / np.sqrt(np.isfinite(deviations).sum(axis=0))
    odd = np.abs(logs) > np.log(_ONE_MARKER) + 2 * chance
    if abs(np.median(logs)) > np.log(_MOST_MARKERS) + 2 * np.median(chance) / np.sqrt(len(logs)):
        odd = np.abs(logs) >= abs(np.median(logs))
    if odd.any():
        return (
            f"The spread of {listed(names[odd], 5)} differs from training too, by a factor of "
            f"up to {np.exp(np.abs(logs[odd]).max()):.2g}. The likely cause is another unit, an "
            "assay that failed, or logarithms in only one of the two tables"
        )
    if len(np.unique(labels)) > 1:
        found = Predictions.of(saved, table)
        held = HeldOut(
            model.classes, labels, found.probabilities[None], log_odds=log_odds(found.logits[None])
        )
        if Bootstrap(held).scores(held)["auc_interval"][1] < 0.5:
            return "The model ranks these samples backwards. Check whether the labels are swapped"
    return shifted_too_far(saved, table).removesuffix(".")


def adapt(saved: SavedModel, table: Table) -> Adaptation:
    """Estimate each marker's offset from labelled samples, of one class or of several.

    A sample is compared with the training mean of its own class, so the mix of classes is free.
    Earlier offsets are replaced, and so is any centring of batches.
    """
    origin = (saved.adapted or {}).get("origin") or saved.to_json()["checksum"]
    labels, warnings = known_labels(table, saved.model.classes)
    table, labels = table.take(np.flatnonzero(labels >= 0)), labels[labels >= 0]
    steps = saved.model.preprocessing.steps
    plain = _with_steps(
        saved, tuple(s for s in steps if not isinstance(s, Offsets | CorrectBatches))
    )
    free = ~np.isin(saved.model.features, saved.training.clinical)  # Older patients are no offset.
    if not len(columns := np.flatnonzero(free[saved.model.preprocessing.column_to_feature])):
        raise InputError("The panel has only clinical columns and categories, which get no offset.")
    names = np.array(plain.model.preprocessing.column_names(), object)
    counts = np.isfinite(unclipped(plain.model, table)[:, columns]).sum(axis=0)
    if (counts < FEWEST).any():
        raise InputError(
            f"Adapting needs at least {FEWEST} labelled samples with a value of each marker, and "
            f"there are fewer for {listed(names[columns][counts < FEWEST])}."
        )
    expected = np.array(saved.training.class_means)[labels]

    def shifts(offsets: FloatArray) -> FloatArray:
        deviations = (unclipped(_moved(plain, columns, offsets).model, table) - expected)[
            :, columns
        ]
        middle = np.nanmedian(deviations, axis=0)
        return np.asarray(np.nanmean(deviations.clip(middle - _WILD, middle + _WILD), axis=0))

    # Samples of one group count as one, and the training means are uncertain too.
    units = np.minimum(counts, len(set(table.groups or table.samples)))
    error = np.sqrt(1 / units + 1 / sum(saved.training.class_sizes))
    covariance = saved.training.within_classes()[np.ix_(columns, columns)] * np.outer(error, error)
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    offsets = _shrunk(lambda offsets: whitening @ shifts(offsets), len(columns))
    moved = _moved(plain, columns, offsets)
    if left := _what_is_left(moved, table, labels, columns):
        raise InputError(f"An offset cannot mend this table, so no model was written. {left}.")
    sizes = np.bincount(labels, minlength=len(saved.model.classes)).tolist()
    adapted = {"origin": origin, "samples": dict(zip(saved.model.classes, sizes, strict=True))}
    before = shifts(0 * offsets)
    found = dict(
        zip(
            names[columns],
            zip(before.tolist(), (before - shifts(offsets)).tolist(), strict=True),
            strict=True,
        )
    )
    markers = [
        dict(
            zip(
                ("feature", "shift", "correction"),
                (name, *found.get(name, (None, None))),
                strict=True,
            )
        )
        for name in saved.model.features
    ]
    return Adaptation(replace(moved, adapted=adapted), markers, [*table.warnings, *warnings])
