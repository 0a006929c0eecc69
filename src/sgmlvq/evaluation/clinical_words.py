"""The operating point, predictive values and calibration in words, for studies and new cohorts."""

from collections.abc import Callable, Mapping
from math import ceil
from typing import Any

#: The terminal shows an equation of up to this many terms. The report shows any.
_MOST_TERMS = 8


def percentage(share: float) -> str:
    """Return a share as a percentage, with enough digits to tell it from 0% and from 100%."""
    gap = min(share, 1 - share)
    return f"{share:.{0 if gap <= 0 or gap >= 0.095 else 1 if gap >= 0.0095 else 2}%}"


def _with_interval(
    scores: Mapping[str, Any], names: Mapping[str, str], write: Callable[[float], str]
) -> str:
    return ", ".join(
        "{} {} ({} to {})".format(name, *map(write, [scores[key], *scores[f"{key}_interval"]]))
        for key, name in names.items()
        if key in scores
    )


def threshold_in_words(point: Mapping[str, Any], positive: str | None) -> str:
    """Say what a threshold was set for, and which samples it calls positive."""
    probability = point["probability"]
    shown = f"{probability:.3g}" if probability < 0.99 else f"1 - {1 - probability:.2g}"
    return (
        f"The threshold was set for a {point['measure']} of {100 * point['target']:g}%: the model "
        f"calls {positive} where its probability, at the training class balance, is above {shown}."
    )


def threshold_method(summary: Mapping[str, Any]) -> list[str]:
    """Return a sentence for the report's methods, if the study has a threshold."""
    if not (point := summary.get("operating_point")):
        return []
    return [
        f"The decision threshold was set for a {point['measure']} of {100 * point['target']:g}% on "
        "the out-of-fold predictions of the inner cross-validation."
    ]


def calibration_in_words(scores: Mapping[str, Any]) -> str:
    """Return the Brier score, and the calibration slope and intercept if `scores` has them."""
    names = {key: key.replace("_", " ") for key in ("calibration_slope", "calibration_intercept")}
    brier = _with_interval(scores, {"brier": "Brier score"}, "{:.3f}".format)
    others = _with_interval(scores, names, "{:z.2f}".format)
    return f"{brier}{others and ', '}{others}{brier and '.'}"


def clinical_lines(scores: Mapping[str, Any]) -> list[str]:
    """Return the predictive values and the calibration, as far as `scores` has them."""
    values = _with_interval(scores, {"ppv": "PPV", "npv": "NPV"}, percentage)
    predictive = values and f"At a prevalence of {100 * scores['prevalence']:.3g}%: {values}."
    return [line for line in (predictive, calibration_in_words(scores)) if line]


def study_lines(summary: Mapping[str, Any]) -> list[str]:
    """Return the verdict's lines on the operating point, if the study has a positive class."""
    lines = clinical_lines(summary) if summary["positive"] else []
    if point := summary.get("operating_point"):
        lines.insert(
            0,
            f"{threshold_in_words(point, summary['positive'])} The scores above are at each "
            "fold's own threshold. The baselines have none, so they are compared with our MCC "
            f"without it, {point['mcc_without_threshold']:z.2f}.",
        )
    return lines


def model_lines(summary: Mapping[str, Any]) -> list[str]:
    """Return the verdict's lines on the final model: its equation, and the columns it needs."""
    lines, equation = [], summary.get("equation")
    if equation and len(equation["terms"]) <= _MOST_TERMS:
        lines = ["The model, where [x] is the value in the column x:"]
        lines += [f"  {line}" for line in equation["lines"]]
    if (needed := len(summary.get("inputs", ()))) > len(summary["panel"]):
        lines.append(
            f"Prediction needs {needed:,} columns: the panel, and those that normalise a sample. "
            "summary.json lists them under `inputs`."
        )
    return lines


def threshold_warnings(summary: Mapping[str, Any]) -> list[str]:
    """Warn if a study cannot reach, or did not reach, the operating point that was asked for."""
    if not (point := summary.get("operating_point")):
        return []
    measure, target, cases = (
        point["measure"],
        point["target"],
        summary["classes"][summary["positive"]],
    )
    count = cases if measure == "sensitivity" else summary["samples"] - cases
    # The most extreme of n samples gives an expected share of n / (n + 1).
    if count < (needed := ceil(round(target / (1 - target), 6))):
        kind = "positive" if measure == "sensitivity" else "negative"
        return [
            f"A threshold for a {measure} of {100 * target:g}% needs at least {needed:,} {kind} "
            f"samples, and there are {count:,}. Expect the held-out {measure} instead."
        ]
    if summary[f"{measure}_interval"][1] < target:
        return [
            f"The held-out {measure} of {percentage(summary[measure])} is clearly below the "
            f"{100 * target:g}% that the threshold was set for."
        ]
    return []
