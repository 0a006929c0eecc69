"""How scores, thresholds and designs are worded, in the terminal and on every page."""

from collections.abc import Iterable, Mapping
from math import ceil
from typing import Any

from sgmlvq import __version__
from sgmlvq.config.run import Settings
from sgmlvq.names import as_class, as_probability, counted

#: The scores that are written as percentages.
_SHARES = ("balanced_accuracy", "sensitivity", "specificity", "ppv", "npv", "ordered")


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


def decision_in_words(decision: Mapping[str, Any]) -> str:
    """Give a decision on the design with its reason, and with the flag that overrides it."""
    flags = " or ".join(decision["flags"])
    ending = (
        f"{flags} overrides this." if decision["value"] else f"A run stops until it has {flags}."
    )
    return f"{decision['reason']} {ending}"


def threshold_in_words(point: Mapping[str, Any], positive: str | None) -> str:
    """Say what a threshold was set for, and which samples it calls positive."""
    shown = as_probability(point["probability"])
    return (
        f"The threshold was set for a {point['measure']} of {100 * point['target']:g}%: the model "
        f"calls {as_class(positive)} where its probability, at the training class balance, is "
        f"above {shown}."
    )


def cutoff_in_words(cutoff: Mapping[str, float], positive: str | None) -> str:
    """Say at which probabilities the nearest prototype makes its calls."""
    shown = {name: as_probability(value) for name, value in cutoff.items()}
    if len(shown) == 2:
        name = positive or min(cutoff, key=cutoff.__getitem__)
        rule = f"{as_class(name)} where its probability is above {shown[name]}"
    elif len(set(shown.values())) > 1:
        each = ", ".join(f"{as_class(name)} {value}" for name, value in shown.items())
        rule = f"the class whose probability is the largest multiple of its cut-off ({each})"
    else:
        rule = "the likeliest class"
    return f"The model calls the class of the nearest prototype. That is {rule}."


def threshold_method(summary: Mapping[str, Any]) -> list[str]:
    """Return the sentence of the report's methods on how a call is made."""
    if not (point := summary["operating_point"]):
        return [cutoff_in_words(summary["cutoff"], summary["positive"])]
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
        share, interval = written(summary, measure)
        return [
            f"The held-out {measure} of {share} ({interval}) is clearly below the "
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


def with_interval(scores: Mapping[str, Any], key: str, digits: int = 2, null: float = 0) -> str:
    """Return a score and its interval. One that excludes `null` gets the digits to show that."""
    low, high = scores[f"{key}_interval"]
    gap = max(low - null, null - high)
    while gap > 1e-9 and round(gap, digits) == 0:
        digits += 1
    return f"{scores[key]:z.{digits}f} ({low:z.{digits}f} to {high:z.{digits}f})"


def _percentage(share: float) -> str:
    """Format a share with as many decimals as keep it from rounding to 0% or 100%."""
    decimals, gap = 1 if share < 0.095 else 0, 100 * min(share, 1 - share)
    while gap > 1e-7 and round(gap, decimals) == 0:
        decimals += 1
    return f"{share:.{decimals}%}"


def shares(by_class: Mapping[str, float]) -> str:
    """Return a percentage for each class."""
    return ", ".join(f"{as_class(name)}: {_percentage(by_class[name])}" for name in by_class)


def share_called(summary: Mapping[str, Any]) -> str:
    """Give the share of the held-out samples that got a call, unless all did."""
    if summary["called"] == 1:
        return ""
    return f"{_percentage(summary['called'])} of the samples got a call, and only those are scored."


def scores_in_words(scores: Mapping[str, Any], positive: str | None) -> list[str]:
    """Return the scores that the samples allow, each with its interval."""
    lines, across = [], scores.get("across_batches")
    named = {"mcc": "MCC", "balanced_accuracy": "balanced accuracy", "auc": "AUC"}

    def main(own: Mapping[str, Any]) -> str:
        return ", ".join(f"{named[key]} {with_interval(own, key)}" for key in named)

    if "mcc" in scores:
        lines.append(main(scores) + ", all within batches" * bool(across) + ".")
    if rates := [key for key in ("sensitivity", "specificity") if key in scores]:
        both = ", ".join(f"{key} {with_interval(scores, key)}" for key in rates)
        lines.append(f"For {as_class(positive)}: {both}.")
    if across and "mcc" in across:
        lines.append(f"Across batches, where recognising the batch earns credit: {main(across)}.")
    elif "mcc_within_batches" in scores:
        lines.append(f"Within batches: MCC {with_interval(scores, 'mcc_within_batches')}.")
    return lines
