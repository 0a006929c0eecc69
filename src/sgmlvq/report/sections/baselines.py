"""The paired comparison of our panels with each baseline."""

from sgmlvq.evaluation.baselines import title_of
from sgmlvq.report.section import Results, Section

_TEMPLATE = """
<h2>Comparison with other methods</h2>
<p class="how">
  All methods were scored on the same folds, and those that select features got as many as we did in
  each fold. A difference is ours minus the baseline's, with a paired 95% interval. Only an interval
  that excludes zero shows that one method is better.
  {% if summary.operating_point %}
  The baselines have no threshold, so our MCC is compared without ours.
  {% endif %}
</p>
<table class="compact">
  <thead><tr>
    <th>Baseline</th>{{ parts.cells(["MCC", "Our lead in MCC", "AUC", "Our lead in AUC"], "th") }}
  </tr></thead>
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
