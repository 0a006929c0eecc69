"""What a model says of each new sample, and the same as an equation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, log10
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.errors import InputError
from sgmlvq.model.frozen import Model
from sgmlvq.model.preprocessing import normalisations
from sgmlvq.model.saved import SavedModel, is_missing, raw_values, size_factor_inputs, unclipped
from sgmlvq.model.step import Term
from sgmlvq.names import Index, as_class, as_probability, counted, listed
from sgmlvq.table import Table

#: A call is too close if the two leading classes differ by less than this in softmax(decision).
#: Of two classes, that is a distance of less than ln 1.5 from the cut-off in log odds.
CLOSE = 0.2
#: How each kind of flag begins.
TOO_CLOSE, FAR, MISSING, NO_CALL = "too close to call", "far from training", "missing", "no call"
LACKING = "size factor lacks"
_NO_MARKER = "every marker is missing"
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
        raise InputError(
            "--prevalence takes shares above 0 and below 1, such as 0.05 for 5%. The shares of all "
            "classes must add up to 1."
        )
    balance[~named] *= rest / (model.balance[~named].sum() or 1)
    return np.asarray(balance / balance.sum())


def logits_of(model: Model, table: Table, rows: Array | None = None) -> FloatArray:
    """Return the logits, as samples by classes. Their softmax gives the probabilities."""
    return model.intercepts - model.distances(table, rows) / model.temperature


@dataclass(frozen=True)
class Predictions:
    """What a saved model says about some samples.

    Attributes
    ----------
    logits : samples by classes. The probabilities are their softmax.
    decision : logits whose largest entry in each row is the call. They lack the intercepts, and
        obey the threshold if there is one.
    """

    classes: tuple[str, ...]
    logits: FloatArray
    decision: FloatArray

    @classmethod
    def of(
        cls,
        saved: SavedModel,
        table: Table,
        rows: Array | None = None,
        balance: FloatArray | None = None,
    ) -> "Predictions":
        """Predict `rows` (by default all), for a population with this class balance.

        Another balance changes the probabilities by Bayes' rule. It leaves the calls of a model
        with a threshold as they are, because sensitivity and specificity do not depend on it.
        """
        model = saved.model
        logits = logits_of(model, table, rows)
        adjusted = logits if balance is None else logits + np.log(balance / model.balance)
        decision = saved.decision_logits(logits if saved.threshold else adjusted)
        return cls(model.classes, adjusted, decision)

    @property
    def probabilities(self) -> FloatArray:
        """Samples by classes."""
        return np.asarray(softmax(self.logits, axis=1))

    @property
    def calls(self) -> Array:
        """The number of the class that is called for each sample."""
        return np.asarray(self.decision.argmax(axis=1))

    def rows(self, no_call: Sequence[str]) -> list[dict[str, Any]]:
        """Return each sample's class and probabilities, which are empty if it gets no call."""
        keys = ["predicted", *(f"p_{name}" for name in self.classes)]
        return [
            dict.fromkeys(keys, "")
            if reason
            else dict(zip(keys, [self.classes[call], *shares], strict=True))
            for call, shares, reason in zip(
                self.calls, self.probabilities.tolist(), no_call, strict=True
            )
        ]


def reasons_for_no_call(model: Model, table: Table, rows: Array | None = None) -> list[str]:
    """Return why each sample cannot be predicted, or an empty text if it can."""
    own = table.take(rows, model.preprocessing.inputs)
    if not model.features:  # It guesses, and is scored for that.
        return [""] * len(own.values)
    nothing: Any = np.isnan(raw_values(model, own)).all(axis=1)
    reasons = [_NO_MARKER * int(each) for each in nothing]
    for step in model.preprocessing.steps:
        found = step.no_call(own, model.features)
        reasons = [first or second for first, second in zip(reasons, found, strict=True)]
    if own.paired and not own.is_complete:  # A difference needs the partner's value too.
        lost: Any = is_missing(model, own).all(axis=1)
        reasons = [
            reason or _NO_MARKER * int(each) for reason, each in zip(reasons, lost, strict=True)
        ]
    return [reason and f"{NO_CALL}: {reason}" for reason in reasons]


def flags(saved: SavedModel, table: Table, predictions: Predictions) -> list[str]:
    """Return each sample's flags, which say why its prediction may be unreliable."""
    model, ranked = saved.model, np.sort(softmax(predictions.decision, axis=1), axis=1)
    close = ranked[:, -1] - ranked[:, -2] < CLOSE
    values = unclipped(model, table)
    far = saved.training.is_far(
        np.where(np.isnan(values), model.preprocessing.transform(table), values)
    )
    # A gap in a feature of the size factor changes every normalised value of the sample.
    patchy = set(saved.training.patchy)
    inputs = np.array([name for name in size_factor_inputs(model) if name not in patchy], object)
    lacking = np.isnan(table.block(None, table.positions_of(inputs.tolist())))
    texts = []
    for row, absent in enumerate(is_missing(model, table)):
        found = [TOO_CLOSE] * int(close[row]) + [FAR] * int(far[row])
        found += [f"{MISSING} {model.features[j]}" for j in np.flatnonzero(absent)]
        if lacking[row].any():
            found.append(f"{LACKING} {listed(inputs[lacking[row]], 5)}")
        texts.append("; ".join(found))
    return texts


def count_flags(texts: Sequence[str]) -> dict[str, int]:
    """Return how many samples have each kind of flag, by the words for that kind."""
    kinds = {TOO_CLOSE: TOO_CLOSE, FAR: FAR, NO_CALL: NO_CALL}
    kinds[f"{MISSING} "] = "with a missing marker"
    kinds[LACKING] = "with a gap in the size factor"
    return {
        words: sum(f"; {start}" in f"; {text}" for text in texts) for start, words in kinds.items()
    }


def evidence(model: Model, table: Table, winners: Array, runners_up: Array) -> FloatArray:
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


def explanations(model: Model, table: Table, predictions: Predictions) -> list[dict[str, Any]]:
    """Return, for each sample, the runner-up class and the markers that most favour the winner."""
    winners, runners_up = np.argsort(-predictions.decision, axis=1, kind="stable").T[:2]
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


# The model's log odds as an equation in the table's own units.
# With two classes and one prototype each, the squares in the two distances cancel. The log odds are
# then linear in the preprocessed values, and each preprocessing step can be written out.


def _at_boundary(model: Model, number: int) -> float:
    """Return class `number`'s log odds where both prototypes are equally near."""
    return float(model.intercepts[number] - model.intercepts[1 - number])


def _terms(model: Model, number: int) -> tuple[float, list[Term], float]:
    """Return the intercept and the terms of class `number`'s log odds, and their total magnitude.

    The magnitude decides how many digits the printed equation needs.
    """
    scaler, levels = model.preprocessing.scaler, model.preprocessing.levels
    own, other = model.prototypes[number], model.prototypes[1 - number]
    slopes = 2 * (own - other) @ model.omega / model.temperature / scaler.scale
    intercept = float((other @ other - own @ own) / model.temperature - slopes @ scaler.mean)
    intercept += _at_boundary(model, number)
    magnitude = abs(intercept) + float(np.abs(slopes) @ (np.abs(scaler.mean) + 5 * scaler.scale))
    terms = []
    for position, name in enumerate(model.features):
        columns, reference = np.flatnonzero(scaler.column_to_feature == position), 0.0
        if name not in levels:
            (j,) = columns
            terms.append(Term(name, f"[{name}]", slopes[j], scaler.fill[j], scaler.low[j]))
            continue
        # Where the levels' indicators add up to one, the first level is the reference.
        if np.isclose(scaler.fill[columns].sum(), 1):
            reference, columns = slopes[columns[0]], columns[1:]
            intercept += reference
        for j in columns:
            indicator = f"[{name} = {levels[name][scaler.level[j]]}]"
            terms.append(Term(name, indicator, slopes[j] - reference, scaler.fill[j]))
    return intercept, terms, magnitude


def equation_of(saved: SavedModel) -> dict[str, Any] | None:
    """Return the equation as `summary.json` holds it, or None if the model has none.

    It has none unless it has two classes and one prototype for each.
    `lines` is the equation as it is printed, with enough digits to give the log odds to about
    0.001. It is for the positive class, or else for the second.
    """
    model = saved.model
    if len(model.prototypes) != 2:
        return None
    number = 1 if saved.positive is None else model.classes.index(saved.positive)
    intercept, terms, magnitude = _terms(model, number)
    form = f".{min(17, 4 + ceil(log10(max(magnitude, 1))))}g"
    for step in model.preprocessing.steps:
        levels = model.preprocessing.levels
        terms = [term if term.feature in levels else step.written(term, form) for term in terms]
    threshold = saved.threshold.log_odds if saved.threshold else _at_boundary(model, number)
    name = model.classes[number]
    called, risk = as_class(name), as_probability(float(expit(threshold)))
    shown = intercept if abs(intercept) > 1e-6 else 0  # In a paired model it is only rounding.
    lines = [f"log odds of {called} = {shown:{form}}"]
    for term in terms:
        sign = "-" if term.coefficient < 0 else "+"
        lines.append(f"  {sign} {abs(term.coefficient):{form}} × {term.written(form)}")
    lines += [line for step in model.preprocessing.steps for line in step.legend(form)]
    lines.append(
        f"Call {called} if the log odds are above {threshold:{form}}. "
        f"That is a probability above {risk}."
    )
    cut_off = None
    if len(terms) == 1 and not model.preprocessing.levels:
        (term,) = terms
        if (value := term.solve(threshold - intercept)) is not None:
            side = "above" if term.coefficient > 0 else "below"
            cut_off = {"feature": term.feature, "value": value, "side": side}
            lines.append(f"Cut-off: call {called} if {term.quantity} is {side} {value:{form}}.")
    return {
        "class": name,
        "intercept": intercept,
        "terms": [
            {
                "feature": term.feature,
                "term": term.written(form),
                "coefficient": float(term.coefficient),
                "if_missing": float(term.missing),
                "if_below_detection": term.below_detection and float(term.below_detection),
            }
            for term in terms
        ],
        "threshold": threshold,
        "cut_off": cut_off,
        "number_format": form,
        "lines": lines,
    }


def coefficient_of(equation: dict[str, Any], feature: str) -> tuple[float | None, str | None]:
    """Return a feature's coefficient and what it multiplies, unless the feature has several."""
    terms = [term for term in equation["terms"] if term["feature"] == feature]
    return (terms[0]["coefficient"], terms[0]["term"]) if len(terms) == 1 else (None, None)


def needed_columns(model: Model) -> str:
    """Say which columns prediction needs."""
    panel = f"the panel's {counted(len(model.features), 'column')}"
    reasons = []
    for step in normalisations(model.preprocessing.steps):
        if step.method == "references":
            reasons.append(
                f"{listed(step.reference, 20)}, by which each sample is divided (--references)"
            )
        else:
            factor = "total" if step.method == "total" else "median ratio"
            reasons.append(
                f"{counted(len(step.reference), 'feature')}, because each sample is divided by its "
                f"{factor} over them (--normalize {step.method}; --references would need fewer)"
            )
    if not reasons:
        return f"Prediction needs only {panel}."
    return f"Prediction needs {panel}, and {', and '.join(reasons)}."
