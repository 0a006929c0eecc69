"""A row for each new sample: its class, the probabilities, reasons for doubt, and the evidence."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sgmlvq.core.state import FloatArray
from sgmlvq.errors import InputError
from sgmlvq.model.calibration import probabilities
from sgmlvq.model.frozen import Model
from sgmlvq.names import Index
from sgmlvq.prediction.reference import raw_values
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.table import Table

#: A call is too close if the two likeliest classes differ by less than this in probability.
CLOSE = 0.2
_REASONS = 3


def class_named(classes: tuple[str, ...], positive: str | None) -> str | None:
    """Return the class that `--positive` means, whatever its case and spaces."""
    return (
        None if positive is None else classes[Index(classes, "class").find(positive, "--positive")]
    )


def class_balance(model: Model, prevalence: Mapping[str, float]) -> FloatArray:
    """Return each class's share. Classes that are not named share the rest as in training."""
    balance, named = model.balance.copy(), np.zeros(len(model.classes), bool)
    for name, share in prevalence.items():
        number = Index(model.classes, "class").find(name, "--prevalence")
        balance[number], named[number] = share, True
    rest = 1 - balance[named].sum()
    if not (balance > 0).all() or not (abs(rest) < 0.011 if named.all() else rest > 0):
        raise InputError("--prevalence takes shares above 0 and below 1, which add up to 1.")
    balance[~named] *= rest / (model.balance[~named].sum() or 1)
    return np.asarray(balance / balance.sum())


def adjusted(model: Model, table: Table, balance: FloatArray) -> FloatArray:
    """Return the probabilities for a population with this class balance, by Bayes' rule."""
    offsets = model.temperature * np.log(balance / model.balance)
    return probabilities(model.distances(table) - offsets, model.temperature)


def flags(saved: SavedModel, table: Table, predicted: FloatArray) -> list[str]:
    """Return each sample's reasons for doubt, as one text."""
    model, ranked = saved.model, np.sort(predicted, axis=1)
    close = ranked[:, -1] - ranked[:, -2] < CLOSE
    far = saved.training.is_far(model.preprocessing.transform(table))
    texts = []
    for row, absent in enumerate(np.isnan(raw_values(model, table))):
        found = ["too close to call"] * int(close[row]) + ["far from training"] * int(far[row])
        found += [f"missing {model.features[j]}" for j in np.flatnonzero(absent)]
        texts.append("; ".join(found))
    return texts


def evidence(model: Model, table: Table, winners: Any, runners_up: Any) -> FloatArray:
    """Return, samples by features, each feature's part in the log odds of winner over runner-up.

    Between two prototypes the log odds are linear in the standardised values, so the parts are
    exact. They are measured from a sample that has the training mean of every feature.
    """
    values = model.preprocessing.transform(table)
    distances = model.prototype_distances(table)
    won, lost = (
        np.where(model.prototype_classes == side[:, None], distances, np.inf).argmin(axis=1)
        for side in (winners, runners_up)
    )
    parts = 2 * values * ((model.prototypes[won] - model.prototypes[lost]) @ model.omega)
    membership = model.preprocessing.column_to_feature[:, None] == np.arange(len(model.features))
    return np.asarray(parts @ membership / model.temperature)


def explanations(model: Model, table: Table, predicted: FloatArray) -> list[dict[str, Any]]:
    """Return, for each sample, the runner-up class and the markers that decided against it."""
    winners, runners_up = np.argsort(-predicted, axis=1, kind="stable").T[:2]
    rows = []
    for runner_up, parts in zip(
        runners_up, evidence(model, table, winners, runners_up), strict=True
    ):
        strongest = np.argsort(-parts, kind="stable")[:_REASONS]
        reasons = [f"{model.features[j]} ({parts[j]:+.2f})" for j in strongest if parts[j] > 0]
        by_marker = zip(model.features, parts.round(4).tolist(), strict=True)
        rows.append(
            {"runner_up": model.classes[runner_up], "drivers": "; ".join(reasons)}
            | {f"evidence_{name}": part for name, part in by_marker}
        )
    return rows


def calls(classes: tuple[str, ...], predicted: FloatArray) -> list[dict[str, Any]]:
    """Return, for each sample, the predicted class and a probability a class."""
    return [
        {"predicted": classes[int(np.argmax(row))]}
        | {f"p_{name}": probability for name, probability in zip(classes, row, strict=True)}
        for row in predicted.tolist()
    ]
