"""How scores, thresholds and designs are worded, in the terminal and on every page."""

from collections.abc import Iterable, Mapping
from math import ceil
from typing import Any

from sgmlvq import __version__
from sgmlvq.config.run import Settings
from sgmlvq.names import as_class, counted

#: The terminal shows an equation of up to this many terms. The report shows any.
_MOST_TERMS = 8
#: The scores that are written as percentages.
_SHARES = ("balanced_accuracy", "sensitivity", "specificity", "ppv", "npv")


def written(scores: Mapping[str, Any], key: str) -> tuple[str, str]:
    """Return a score and its 95% interval. A share near 0% or 100% gets a further digit."""
    numbers, form = [scores[key], *scores[f"{key}_interval"]], ".3f" if key == "brier" else "z.2f"
    if key in _SHARES:
        form = ".2%" if 0 < min(scores[key], 1 - scores[key]) < 0.01 else ".1%"
    value, low, high = (format(number, form) for number in numbers)
    return value, f"{low} to {high}"


def _sentence(scores: Mapping[str, Any], names: Mapping[str, str]) -> str:
    found = [
        "{} {} ({})".format(names[key], *written(scores, key)) for key in names if key in scores
    ]
    return ", ".join(found) + "." * bool(found)


def threshold_in_words(point: Mapping[str, Any], positive: str | None) -> str:
    """Say what a threshold was set for, and which samples it calls positive."""
    probability = point["probability"]
    shown = f"{probability:.3g}" if probability < 0.99 else f"1 - {1 - probability:.2g}"
    return (
        f"The threshold was set for a {point['measure']} of {100 * point['target']:g}%: the model "
        f"calls {as_class(positive)} where its probability, at the training class balance, is "
        f"above {shown}."
    )


def threshold_method(summary: Mapping[str, Any]) -> list[str]:
    """Return a sentence for the report's methods, if the study has a threshold."""
    if not (point := summary["operating_point"]):
        return []
    return [
        f"The decision threshold was set for a {point['measure']} of {100 * point['target']:g}% on "
        "the out-of-fold predictions of the inner cross-validation."
    ]


def calibration_in_words(scores: Mapping[str, Any]) -> str:
    """Return the Brier score, and the calibration slope and intercept if `scores` has them."""
    names = {key: key.replace("_", " ") for key in ("calibration_slope", "calibration_intercept")}
    return _sentence(scores, {"brier": "Brier score", **names})


def clinical_lines(scores: Mapping[str, Any]) -> list[str]:
    """Return the predictive values and the calibration, as far as `scores` has them."""
    values = _sentence(scores, {"ppv": "PPV", "npv": "NPV"})
    predictive = values and f"At a prevalence of {100 * scores['prevalence']:.3g}%: {values}"
    return [line for line in (predictive, calibration_in_words(scores)) if line]


def study_lines(summary: Mapping[str, Any]) -> list[str]:
    """Return the verdict's lines on the operating point, if the study has a positive class."""
    lines = clinical_lines(summary) if summary["positive"] else []
    if point := summary["operating_point"]:
        lines.insert(
            0,
            f"{threshold_in_words(point, summary['positive'])} The scores above are at each "
            f"fold's own threshold. Without one, MCC is {point['mcc_without_threshold']:z.2f}, and "
            "that is the figure to compare with other methods and sizes.",
        )
    return lines


def model_lines(summary: Mapping[str, Any]) -> list[str]:
    """Return the verdict's lines on the final model: its equation, and the columns it needs."""
    lines, equation = [], summary["equation"]
    if equation and len(equation["terms"]) <= _MOST_TERMS:
        lines = ["The model, where [x] is the value in the column x:"]
        lines += [f"  {line}" for line in equation["lines"]]
    if (needed := len(summary["inputs"])) > len(summary["panel"]):
        lines.append(
            f"Prediction needs {needed:,} columns: the panel, and those that normalise a sample. "
            "The report lists them, and so does summary.json under `inputs`."
        )
    return lines


def threshold_warnings(summary: Mapping[str, Any]) -> list[str]:
    """Warn if a study cannot reach, or did not reach, the operating point that was asked for."""
    if not (point := summary["operating_point"]):
        return []
    measure, target = point["measure"], point["target"]
    cases = summary["classes"][summary["positive"]]
    count = cases if measure == "sensitivity" else summary["samples"] - cases
    # The most extreme of n samples gives an expected share of n / (n + 1).
    if count < (needed := ceil(round(target / (1 - target), 6))):
        kind = "positive" if measure == "sensitivity" else "negative"
        return [
            f"A threshold for a {measure} of {100 * target:g}% needs at least {needed:,} {kind} "
            f"samples, and there are {count:,}. Expect the {measure} that was measured on "
            "held-out samples, not the target."
        ]
    if summary[f"{measure}_interval"][1] < target:
        return [
            f"The held-out {measure} of {summary[measure]:.1%} is clearly below the "
            f"{100 * target:g}% that the threshold was set for."
        ]
    return []


#: The scores' names, in the order of a table.
SCORES = {
    "auc": "AUC",
    "mcc": "MCC",
    "mcc_within_batches": "MCC within batches",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
}


def cells(scores: Mapping[str, Any], key: str) -> tuple[str, str]:
    """Return a score and its interval, or a dash if there is no such score."""
    return written(scores, key) if key in scores else ("–", "")


CITATION = (
    "M. Kaden, J. Voigt, S. Saralajew and T. Villmann. Enforcing Feature Sparseness while "
    "Preserving Reliable Classification for Prototype-Based Models."
)
METHOD = (
    "sparse generalized matrix learning vector quantization (sparse GMLVQ; Kaden et al.), as "
    f"implemented in sgmlvq {__version__}"
)


def design(settings: Settings) -> str:
    """Describe the cross-validation."""
    repeats = counted(settings.n_repeats, "repeat")
    return f"{repeats} of stratified {settings.folds}-fold cross-validation (seed {settings.seed})"


def prototypes(counts: int | Iterable[int]) -> str:
    """Say how many prototypes each class has."""
    each = [counts] if isinstance(counts, int) else list(counts)
    if min(each) == max(each):
        return f"{counted(each[0], 'prototype')} per class"
    return f"{min(each)} to {max(each)} prototypes per class"


def by_name(values: Mapping[str, float], most: int = 8) -> str:
    """List the first few names with their values."""
    shown = ", ".join(f"{name} {value:g}" for name, value in list(values.items())[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")
