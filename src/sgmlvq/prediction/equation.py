"""The model's log odds as an equation in the table's own units.

With two classes and one prototype each, the squares in the two distances cancel. The log odds are
then linear in the preprocessed values, and each preprocessing step can be written out.
"""

from dataclasses import dataclass, replace
from math import ceil, exp, inf, log, log10
from typing import Any

import numpy as np

from sgmlvq.model.frozen import Model
from sgmlvq.names import as_class, counted, listed
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.preprocessing.log import Log
from sgmlvq.preprocessing.normalise import MEDIAN_RATIO, Normalise
from sgmlvq.preprocessing.winsorise import Winsorise

#: The preprocessing steps that `_measurement` can write out.
_STEPS = (Normalise, Log, Winsorise)
#: A size factor from more features than this refers to a list of them.
_MOST_NAMED = 12


@dataclass(frozen=True)
class _Term:
    """A coefficient times a quantity, to which an offset, limits and a logarithm apply in turn.

    `missing` and `below_detection` are what the coefficient multiplies in those cases.
    """

    feature: str
    quantity: str
    coefficient: float
    missing: float
    below_detection: float | None = None
    offset: float = 0.0
    lower: float = -inf
    upper: float = inf
    logged: bool = False

    def written(self, form: str) -> str:
        """Return what the coefficient multiplies, with numbers in this format."""
        text = self.quantity + f" + {self.offset:{form}}" * bool(self.offset)
        if self.lower > -inf:
            text = f"max({text}, {self.lower:{form}})"
        if self.upper < inf:
            text = f"min({text}, {self.upper:{form}})"
        if self.logged:
            return f"ln({text})"
        return f"({text})" if self.offset and not text.endswith(")") else text

    def solve(self, product: float) -> float | None:
        """Return the quantity at which the term equals `product`, if it ever does."""
        with np.errstate(all="ignore"):
            value = np.float64(product) / self.coefficient
            value = np.exp(value) if self.logged else value
        return float(value - self.offset) if self.lower < value < self.upper else None


def _measurement(model: Model, column: int, coefficient: float) -> _Term:
    """Follow one measurement through the preprocessing steps."""
    scaler = model.preprocessing.scaler
    name = model.features[scaler.column_to_feature[column]]
    term = _Term(name, f"[{name}]", coefficient, scaler.fill[column], scaler.low[column])
    for step in model.preprocessing.steps:
        if isinstance(step, Normalise):
            if name not in step.unscaled:
                term = replace(term, quantity=f"[{name}] / S", offset=step.pseudo_count)
        elif isinstance(step, Log):
            if name in step.floors:
                term = replace(term, logged=True, lower=step.floors[name])
        elif isinstance(step, Winsorise):
            lower, upper = (
                exp(bound) if term.logged and bound is not None else bound
                for bound in step.bounds.get(name, (None, None))
            )
            term = replace(term, lower=max(term.lower, -inf if lower is None else lower))
            term = replace(term, upper=inf if upper is None else upper)
    return replace(term, below_detection=log(term.lower)) if term.logged else term


def _terms(model: Model, number: int) -> tuple[float, list[_Term], float]:
    """Return the intercept and the terms of class `number`'s log odds, and their total magnitude.

    The magnitude decides how many digits the printed equation needs.
    """
    scaler, levels = model.preprocessing.scaler, model.preprocessing.levels
    own, other = model.prototypes[number], model.prototypes[1 - number]
    slopes = 2 * (own - other) @ model.omega / model.temperature / scaler.scale
    intercept = float((other @ other - own @ own) / model.temperature - slopes @ scaler.mean)
    magnitude = abs(intercept) + float(np.abs(slopes) @ (np.abs(scaler.mean) + 5 * scaler.scale))
    terms = []
    for position, name in enumerate(model.features):
        columns, reference = np.flatnonzero(scaler.column_to_feature == position), 0.0
        if name not in levels:
            terms.append(_measurement(model, columns[0], slopes[columns[0]]))
            continue
        # Where the levels' indicators add up to one, the first level is the reference.
        if np.isclose(scaler.fill[columns].sum(), 1):
            reference, columns = slopes[columns[0]], columns[1:]
            intercept += reference
        for j in columns:
            indicator = f"[{name} = {levels[name][scaler.level[j]]}]"
            terms.append(_Term(name, indicator, slopes[j] - reference, scaler.fill[j]))
    return intercept, terms, magnitude


def _size_factor(step: Normalise, form: str) -> str:
    count = len(step.reference)
    names = [f"[{name}]" for name in step.reference]
    if step.method == "references":
        return names[0] if count == 1 else f"({' × '.join(names)})^(1/{count})"
    if step.method == "total":
        total = " + ".join(names) if count <= _MOST_NAMED else f"sum of the {count} listed features"
        return f"({total}) / {sum(step.reference.values()):{form}}"
    return f"{MEDIAN_RATIO} over the {count} listed features, ignoring zeros"


def equation_of(saved: SavedModel) -> dict[str, Any] | None:
    """Return the equation as `summary.json` holds it, or None if the model has none.

    It has none if it is not linear, or if one of its preprocessing steps cannot be written out.
    `lines` is the equation as it is printed, with enough digits to give the log odds to about
    0.001. It is for the positive class, or else for the second.
    """
    model = saved.model
    writable = all(isinstance(step, _STEPS) for step in model.preprocessing.steps)
    if len(model.prototypes) != 2 or not writable:
        return None
    number = 1 if saved.positive is None else model.classes.index(saved.positive)
    intercept, terms, magnitude = _terms(model, number)
    form = f".{min(17, 4 + ceil(log10(max(magnitude, 1))))}g"
    name, threshold = model.classes[number], saved.threshold.log_odds if saved.threshold else 0.0
    called = as_class(name)
    lines = [f"log odds of {called} = {intercept:{form}}"]
    for term in terms:
        sign = "-" if term.coefficient < 0 else "+"
        lines.append(f"  {sign} {abs(term.coefficient):{form}} × {term.written(form)}")
    if step := normalisation_of(model):
        lines.append(f"where S = {_size_factor(step, form)}")
    lines.append(f"Call {called} if the log odds are above {threshold:{form}}.")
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


def normalisation_of(model: Model) -> Normalise | None:
    """Return the step that divides each sample by a size factor, if the model has one."""
    return next((step for step in model.preprocessing.steps if isinstance(step, Normalise)), None)


def needed_columns(model: Model) -> str:
    """Return a sentence that says which columns prediction needs."""
    panel, step = f"the panel's {counted(len(model.features), 'column')}", normalisation_of(model)
    if step is None:
        return f"Prediction needs only {panel}."
    if step.method == "references":
        return (
            f"Prediction needs {panel} and {listed(step.reference, 20)}, by which each sample is "
            "divided (--references)."
        )
    factor = "total" if step.method == "total" else "median ratio"
    return (
        f"Prediction needs {counted(len(model.preprocessing.inputs), 'column')}, not only the "
        f"panel, because each sample is divided by its {factor} over "
        f"{counted(len(step.reference), 'feature')} (--normalize {step.method}). To need fewer "
        "columns, train with --references A,B instead."
    )
