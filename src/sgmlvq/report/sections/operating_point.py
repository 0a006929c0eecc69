"""The test in use: its operating point, predictive values, and net benefit."""

from collections.abc import Iterator, Mapping
from typing import Any

from scipy.special import logit

from sgmlvq.report.canvas import NARROW
from sgmlvq.report.charts import clinical
from sgmlvq.report.section import Chart, Results, Section
from sgmlvq.report.words import SCORES, cells, threshold_in_words
from sgmlvq.stats.intervals import HeldOut


def clinical_charts(
    held: HeldOut, scores: Mapping[str, Any], assumed: float | None
) -> Iterator[Chart]:
    """Yield the precision-recall curve and the decision curve, at the prevalence in `scores`.

    The probabilities are first moved to that prevalence from the `assumed` one, if it is given.
    """
    number, prevalence = held.classes.index(scores["positive"]), scores["prevalence"]
    happened = held.pooled(held.labels == number)
    log_odds = held.pooled(held.ranking[:, :, number])
    if assumed is not None:
        log_odds = log_odds + logit(prevalence) - logit(assumed)
    point = (scores["sensitivity"], scores["ppv"]) if "ppv" in scores else None
    yield Chart(
        "precision_recall",
        "Precision-recall curve",
        "The share of positive calls that are right, as more of the positive samples are detected. "
        "The dot marks the model's calls, and the dotted line is the prevalence.",
        (NARROW, 3),
        lambda f: clinical.precision_recall(f.subplots(), log_odds, happened, prevalence, point),
    )
    yield Chart(
        "decision_curve",
        "Decision curve",
        "The net benefit of acting on everyone whose predicted risk reaches a threshold. The model "
        "helps where its curve lies above acting on all and on none.",
        (NARROW, 3),
        lambda f: clinical.decision_curve(f.subplots(), log_odds, happened, prevalence),
    )


def _stated(results: Results) -> bool:
    return results.study.options.prevalence is not None


def _charts(results: Results) -> Iterator[Chart]:
    summary = results.summary
    assumed = summary["class_balance"][summary["positive"] or ""]
    return clinical_charts(results.study.held_out(), summary, assumed)


def _values(results: Results) -> dict[str, Any]:
    summary, point = results.summary, results.summary["operating_point"]
    keys = [key for key in ("sensitivity", "specificity", "ppv", "npv") if key in summary]
    return {
        "rows": [(SCORES[key], cells(summary, key)) for key in keys],
        "threshold": point and threshold_in_words(point, summary["positive"]),
        "stated": _stated(results),
    }


SECTION = Section[Results](
    "operating-point",
    "As a test",
    "study/operating_point.html",
    lambda results: results.summary["signal"] and "prevalence" in results.summary,
    _charts,
    _values,
)
