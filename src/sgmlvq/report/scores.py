"""How a table of scores names and writes each one."""

from collections.abc import Mapping
from typing import Any

from sgmlvq.evaluation.clinical_words import percentage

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
_SHARES = ("balanced_accuracy", "sensitivity", "specificity", "ppv", "npv")


def written(scores: Mapping[str, Any], key: str) -> list[str]:
    """Return a score and its interval as two cells, or a dash if there is no such score."""
    if key not in scores:
        return ["–", ""]
    value, low, high = (
        percentage(number) if key in _SHARES else f"{number:z.{3 if key == 'brier' else 2}f}"
        for number in (scores[key], *scores[f"{key}_interval"])
    )
    return [value, f"{low} to {high}"]
