"""How a table of scores names and writes each one."""

from collections.abc import Mapping
from typing import Any

from sgmlvq.evaluation.clinical_words import written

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
