"""The paired comparison of our panels with each baseline."""

from sgmlvq.evaluation.baselines import title_of
from sgmlvq.report.section import Results, Section

_TEMPLATE = """
<h2>Comparison with other methods</h2>
<p class="how">
  All methods were scored on the same folds. A baseline that selects features got as many as sparse
  GMLVQ did in that fold. A difference is the score of sparse GMLVQ minus the baseline's, with a
  paired 95% interval. Only an interval that excludes zero shows that one method is better.
  {% if summary.operating_point %}
  The baselines predict the most probable class, so sparse GMLVQ is compared without its threshold.
  {% endif %}
</p>
<table class="compact">
  <thead><tr>
    <th>Method</th>
    {{ parts.cells(["MCC", "Difference in MCC", "AUC", "Difference in AUC"], "th") }}
  </tr></thead>
  {% set point = summary.operating_point %}
  <tr class="total"><th>sparse GMLVQ</th>{{ parts.cells([
    (point.mcc_without_threshold if point else summary.mcc)|two, "", summary.auc|two, "",
  ]) }}</tr>
  {% for name, scores in summary.comparisons.items() %}
  <tr><th>{{ title_of(name) }}</th>{{ parts.cells([
    scores.mcc|two,
    verdict.with_interval(scores, "mcc_difference", 3),
    scores.auc|two,
    verdict.with_interval(scores, "auc_difference", 3),
  ]) }}</tr>
  {% endfor %}
</table>
"""

SECTION = Section[Results](
    "baselines",
    "Baselines",
    _TEMPLATE,
    applies=lambda results: results.summary["comparisons"],
    values=lambda results: {"title_of": title_of},
)
