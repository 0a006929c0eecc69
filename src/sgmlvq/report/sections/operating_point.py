"""The test in use: its operating point, predictive values, and net benefit."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.special import logit

from sgmlvq.evaluation.clinical_words import threshold_in_words
from sgmlvq.evaluation.intervals import HeldOut
from sgmlvq.report.canvas import NARROW
from sgmlvq.report.charts import clinical
from sgmlvq.report.scores import SCORES, cells
from sgmlvq.report.section import Chart, Results, Section

_TEMPLATE = """
<h2>How does it do as a test for <bdi>{{ summary.positive }}</bdi>?</h2>
<p>
  {% if summary.operating_point %}
  {{ threshold }} Each fold set its own threshold in the same way, from out-of-fold predictions of
  its training samples. The table shows what those thresholds achieved on held-out samples. The
  baselines and the curve by size use no threshold; without it, the MCC is
  {{ summary.operating_point.mcc_without_threshold|two }}.
  {% else %}
  The model predicts the most probable class. To set another operating point, run again with
  <code>--specificity</code> or <code>--sensitivity</code>.
  {% endif %}
</p>
<table class="compact typical">
  <thead><tr>
    <th>On held-out samples</th>{{ parts.cells(["Estimate", "95% interval"], "th") }}
  </tr></thead>
  {{ parts.rows(rows) }}
</table>
<p class="how">
  The predictive values and both curves are for a prevalence of
  {{ "%.3g"|format(100 * summary.prevalence) }}%,
  {% if stated %}as stated.{% else %}
  that of this study. If the test will be used where it differs, give <code>--prevalence</code>.
  {% endif %}
</p>
<div class="pair">{{ charts.values()|join }}</div>
"""


def clinical_charts(
    held: HeldOut, scores: Mapping[str, Any], assumed: float | None
) -> Iterator[Chart]:
    """Yield the precision-recall curve and the decision curve, at the prevalence in `scores`.

    The probabilities are first moved to that prevalence from the `assumed` one, if it is given.
    """
    number, prevalence = held.classes.index(scores["positive"]), scores["prevalence"]
    happened = np.tile(held.labels == number, len(held.ranking))
    log_odds = held.ranking[:, :, number].ravel()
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
    return results.outcome.settings.study(results.outcome.name).prevalence is not None


def _charts(results: Results) -> Iterator[Chart]:
    summary = results.summary
    assumed = summary["class_balance"][summary["positive"] or ""]
    return clinical_charts(results.outcome.held_out(), summary, assumed)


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
    _TEMPLATE,
    lambda results: results.summary["signal"] and "prevalence" in results.summary,
    _charts,
    _values,
)
