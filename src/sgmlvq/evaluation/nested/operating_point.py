"""A study's operating point: each fit's threshold, and what it achieved on held-out samples."""

from dataclasses import replace
from typing import Any

from sgmlvq.evaluation.clinical import calibration_scores, event_class, predictive_values
from sgmlvq.evaluation.nested.outcome import Outcome
from sgmlvq.prediction.equation import equation_of


def clinical_findings(outcome: Outcome) -> dict[str, Any]:
    """Return the summary's keys for calibration, predictive values and the operating point."""
    held, saved, bootstrap = outcome.held_out(), outcome.final.saved, outcome.bootstrap
    event = event_class(saved.model.classes, saved.positive)
    found = calibration_scores(held, bootstrap, event)
    if saved.positive is not None and event is not None:
        prevalence = outcome.settings.study(outcome.name).prevalence
        found |= predictive_values(held, bootstrap, event, prevalence)
    found["operating_point"] = None
    if saved.threshold:
        mcc = bootstrap.scores(replace(held, predicted=None), with_auc=False)["mcc"]
        found["operating_point"] = saved.threshold.to_summary() | {"mcc_without_threshold": mcc}
    return found


def model_findings(outcome: Outcome) -> dict[str, Any]:
    """Return the summary's keys for the final model's equation and the columns that it needs."""
    saved = outcome.final.saved
    return {"equation": equation_of(saved), "inputs": list(saved.model.preprocessing.inputs)}
